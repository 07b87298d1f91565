package scaffold

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestAPluginRequiresItsSDK(t *testing.T) {
	const repository, folder = "optzoo @ git+https://" + module, "#subdirectory=sdk/python\n"
	const commit = "v0.0.0-20260102030405-0123456789ab"
	for _, c := range []struct {
		sdk                 SDK
		goMod, requirements string
	}{
		{SDK{}, "tool " + module + "/cmd/bench\n", repository + folder},
		{SDK{Version: "v1.2.3"}, "require " + module + " v1.2.3\n", repository + "@v1.2.3" + folder},
		{SDK{Version: commit}, "require " + module + " " + commit, repository + "@0123456789ab" + folder},
		{SDK{Checkout: "/my zoo#1"}, `=> "/my zoo#1"`, "optzoo @ file:///my%20zoo%231/sdk/python\n"},
	} {
		for language, want := range map[string]string{"go": c.goMod, "python": c.requirements} {
			files, err := Plugin{Name: "mine", Language: language, SDK: c.sdk}.render()
			if got := string(files["go.mod"]) + string(files["requirements.txt"]); err != nil || !strings.Contains(got, want) {
				t.Errorf("%s on %v: %v\n%s\nlacks %q", language, c.sdk, err, got, want)
			}
		}
		tidies := slices.Contains(Plugin{Language: "go", SDK: c.sdk}.Commands(), "go mod tidy")
		if tidies != (c.sdk.Checkout == "") {
			t.Errorf("on %v, whether it needs go mod tidy is %v", c.sdk, tidies)
		}
	}
}

func TestACheckoutIsFoundFromItsSDKs(t *testing.T) {
	root, err := filepath.Abs("../../../..")
	if err != nil {
		t.Fatal(err)
	}
	for _, inside := range []string{"", "sdk", "sdk/python/"} {
		if sdk, err := Local("../../../../" + inside); err != nil || sdk.Checkout != root {
			t.Errorf("from %q: %v, %v", inside, sdk, err)
		}
	}
}

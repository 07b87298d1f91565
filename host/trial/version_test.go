package trial

import (
	"runtime/debug"
	"testing"
)

func TestStampedVersions(t *testing.T) {
	const revision, pseudo = "0123456789abcdef0123456789abcdef01234567", "v0.0.0-20260102030405-0123456789ab"
	for _, c := range []struct{ release, module, revision, modified, want string }{
		{"", pseudo, revision, "false", "commit 0123456789ab"},
		{"", pseudo + "+dirty", revision, "true", "commit 0123456789ab, modified"},
		{"", "v1.2.0+dirty", revision, "true", "v1.2.0, commit 0123456789ab, modified"},
		{"v1.3.0", pseudo, revision, "false", "v1.3.0, commit 0123456789ab"},
		{"v1.3.0", "(devel)", "", "", "v1.3.0"},
		{"", pseudo, "", "", pseudo},
		{"", "(devel)", "", "", ""},
	} {
		build := &debug.BuildInfo{
			Main:     debug.Module{Version: c.module},
			Settings: []debug.BuildSetting{{Key: "vcs.revision", Value: c.revision}, {Key: "vcs.modified", Value: c.modified}},
		}
		if got := stampedVersion(c.release, build); got != c.want {
			t.Errorf("%+v gave %q", c, got)
		}
	}
}

package interpreter

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestOnlyAScriptForAnyPythonGetsTheChosenOne(t *testing.T) {
	script := filepath.Join(t.TempDir(), "plugin")
	for _, c := range []struct {
		chosen, content string
		want            []string
	}{
		{"/env/python", "#!/usr/bin/env python3\nimport optzoo\n", []string{"/env/python", script, "x"}},
		{"/env/python", "#! /usr/bin/env python\r\n", []string{"/env/python", script, "x"}},
		{"/env/python", "#!/usr/bin/env python3.11\n", []string{script, "x"}},
		{"/env/python", "#!/other/bin/python3\n", []string{script, "x"}},
		{"/env/python", "\x7fELF", []string{script, "x"}},
		{"", "#!/usr/bin/env python3\n", []string{script, "x"}},
	} {
		t.Setenv(Variable, c.chosen)
		if err := os.WriteFile(script, []byte(c.content), 0o777); err != nil {
			t.Fatal(err)
		}
		if got := Command(script, "x").Args; !slices.Equal(got, c.want) {
			t.Errorf("%q with %q runs as %q, want %q", c.content, c.chosen, got, c.want)
		}
	}
}

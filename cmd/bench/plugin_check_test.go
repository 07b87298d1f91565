package main

import (
	"strings"
	"testing"
)

// The verdict on each kind of flaw is tested in host/plugin/check.
func TestPluginCheckPrintsVerdictsAndAdvice(t *testing.T) {
	t.Parallel()
	for fault, want := range map[string]struct {
		code  int
		lines []string
	}{
		"":      {0, []string{"ok    handshake", "ok    odd: resume", "skip  outsider: resume", "19 of 20 checks passed", "--opt odd --opt adam"}},
		"panic": {1, []string{"FAIL  odd: descent", "| panic: the odd plugin's last words", "To fix: "}},
	} {
		d := newDesk(t, nil).with("ODD_FAULT=" + fault)
		output := d.start("plugin", "check", strings.TrimPrefix(d.oddFlag(), "--plugin=")).exits(want.code).stdout.String()
		for _, line := range want.lines {
			if !strings.Contains(output, line) {
				t.Errorf("with the fault %q, there is no %q in:\n%s", fault, line, output)
			}
		}
	}
	newDesk(t, nil).start("plugin", "check", "missing").exits(2)
}

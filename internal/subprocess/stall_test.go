//go:build unix

package subprocess

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// The race that stall.go guards against strikes once in tens of thousands of starts. This builds a
// program on a runtime that lingers at the place, where it strikes once in a few.
func TestWaitingForAChildNeverFreezesTheHost(t *testing.T) {
	if os.Getenv("OPTZOO_TEST_SLOW") == "" {
		t.Skip("it builds the runtime anew; set OPTZOO_TEST_SLOW=1")
	}
	dir := t.TempDir()
	launcher := filepath.Join(dir, "launcher")
	goCommand(t, "build", "-overlay="+lingeringRuntime(t, dir), "-o", launcher, "./testdata/launcher")

	// A freeze lasts a minute.
	ctx, cancel := context.WithTimeout(t.Context(), 55*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, launcher)
	cmd.Env = append(os.Environ(), "GOMAXPROCS=2") // the race takes two
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("the launcher froze or failed: %v\n%s", err, output)
	}
}

// lingeringRuntime returns the path of an overlay, in which a locked thread pauses on its way into a system call.
func lingeringRuntime(t *testing.T, dir string) string {
	const entry = "if gp.bubble != nil || !gp.atomicstatus.CompareAndSwap(_Grunning, _Gsyscall) {"
	original := filepath.Join(goCommand(t, "env", "GOROOT"), "src", "runtime", "proc.go")
	if strings.HasPrefix(original, goCommand(t, "env", "GOMODCACHE")) {
		t.Skip("no overlay may change a toolchain that was downloaded")
	}
	source, err := os.ReadFile(original)
	if err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(string(source), entry) {
		t.Skip("this Go enters system calls in another way than 1.26 and 1.27; see whether stall.go is still needed")
	}
	patched, overlay := filepath.Join(dir, "proc.go"), filepath.Join(dir, "overlay.json")
	replacements, err := json.Marshal(map[string]any{"Replace": map[string]string{original: patched}})
	if err != nil {
		t.Fatal(err)
	}
	for path, text := range map[string]string{
		patched: strings.Replace(string(source), entry, "if gp.m.lockedExt > 0 { usleep(200) }\n"+entry, 1),
		overlay: string(replacements),
	} {
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return overlay
}

func goCommand(t *testing.T, args ...string) string {
	output, err := exec.CommandContext(t.Context(), "go", args...).CombinedOutput()
	if err != nil {
		t.Fatalf("go %v: %v\n%s", args, err, output)
	}
	return strings.TrimSpace(string(output))
}

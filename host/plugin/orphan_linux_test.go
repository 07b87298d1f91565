package plugin_test

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/optzoo/optzoo/host/engine/native"
	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/sdk"
)

func init() {
	register("spins", func(*sdk.Step) {
		fmt.Fprintln(os.Stderr, os.Getpid())
		select {}
	})
	roles["host"] = func() {
		ctx := context.Background()
		problem, err := smallProblem(ctx)
		if err != nil {
			panic(err)
		}
		session, err := plugin.Start(ctx, &plugin.Optimizer{Name: "spins", Source: role("tests")},
			plugin.Config{Problem: problem, Engine: native.Provider{}.Open, Steps: 1})
		if err == nil {
			_, err = session.Run(ctx, 1)
		}
		panic(err)
	}
}

func TestNothingOutlivesAKilledHost(t *testing.T) {
	temporary := t.TempDir()
	host := exec.Command(os.Args[0], "role", "host")
	host.Env = append(os.Environ(), "PLUGIN_UNIX_SOCKET_DIR="+temporary, "TMPDIR="+temporary, "OPTZOO_PLUGIN_LOG=1")
	stderr, err := host.StderrPipe()
	if err == nil {
		err = host.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	var pid int
	if _, err := fmt.Fscan(bufio.NewReader(stderr), &pid); err != nil {
		t.Fatal(err)
	}
	_ = host.Process.Kill()
	_ = host.Wait()

	for deadline := time.Now().Add(20 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		// A zombie is dead: it only waits for a container's init to notice.
		if stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid)); err != nil || strings.Contains(string(stat), ") Z ") {
			break
		}
		if time.Now().After(deadline) {
			t.Fatal("the plugin is still running")
		}
	}
	if left, _ := os.ReadDir(temporary); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

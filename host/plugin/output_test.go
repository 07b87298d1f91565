package plugin_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/sdk"
)

// noise has lines that go-plugin takes for its log or its handshake, one too long for its reader, and no last newline.
var noise = strings.Join([]string{
	`{"@timestamp": 1.5}`, `{"@level": 1, "@message": []}`, "epoch|loss|lr|time|eta", "1|2|3|4|5",
	strings.Repeat("x", 200_000), "\x00\xff", "loading 1",
}, "\n")

// The SDK replaces os.Stdout and os.Stderr, which code in C would not notice.
var realStdout, realStderr = os.Stdout, os.Stderr

func makeNoise() {
	for _, stream := range []*os.File{realStdout, realStderr, os.Stdout, os.Stderr} {
		fmt.Fprint(stream, noise)
	}
}

func init() {
	register("noisy", func(*sdk.Step) { makeNoise() })
	register("garish", func(*sdk.Step) {
		fmt.Fprint(os.Stderr, "\x1b[31mred\x1b[0m\r\x1b\a\u009b\tend\n")
		os.Exit(1)
	})
	register("breeds", func(*sdk.Step) {
		child := exec.Command(os.Args[0], "role", "sleeper")
		child.Stdout, child.Stderr = realStdout, realStderr
		mustSucceed(child.Start())
		os.Exit(3)
	})
	roles["sleeper"] = func() { time.Sleep(time.Minute) }
	roles["noisy"] = func() {
		makeNoise()
		roles["tests"]()
		fmt.Fprint(realStdout, noise)
	}
	roles["gusher"] = func() {
		for {
			fmt.Print(noise)
		}
	}
}

func TestAPluginMayPrintAnythingAtAnyTime(t *testing.T) {
	session, err := tryStart(t, &plugin.Optimizer{Name: "noisy", Source: role("noisy")}, plugin.Config{})
	if err != nil {
		t.Fatal(err)
	}
	progress, err := session.Run(t.Context(), 3)
	if err := errors.Join(err, session.Close()); err != nil || progress.Steps != 3 {
		t.Errorf("after %d steps, got error %v", progress.Steps, err)
	}
}

func TestAFloodBeforeTheHandshakeIsCutShort(t *testing.T) {
	if _, err := plugin.Describe(t.Context(), role("gusher")); err == nil || !strings.Contains(err.Error(), "flooded") {
		t.Errorf("got error %v", err)
	}
}

func TestLastWordsCannotSteerTheTerminal(t *testing.T) {
	_, err := start(t, "garish", plugin.Config{}).Run(t.Context(), 1)
	if crash, ok := errors.AsType[*plugin.Crash](err); !ok || crash.Stderr != "red\tend\n" {
		t.Errorf("got %#v", err)
	}
}

func TestAChildThatHoldsTheOutputIsNotWaitedFor(t *testing.T) {
	_, err := start(t, "breeds", plugin.Config{}).Run(t.Context(), 1)
	if _, ok := errors.AsType[*plugin.Crash](err); !ok {
		t.Errorf("got error %v", err)
	}
}

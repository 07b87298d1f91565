package plugin_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/sdk"
)

var kept sdk.Tensor

var misbehaviours = map[string]struct {
	step          stepper
	cause, stderr string
}{
	"panics": {func(*sdk.Step) { panic("out of ideas") }, "exit status 2", "panic: out of ideas"},
	"exits": {func(*sdk.Step) {
		fmt.Fprintln(os.Stderr, "farewell")
		os.Exit(3)
	}, "exit status 3", "farewell"},
	"hangs": {func(*sdk.Step) { time.Sleep(time.Hour) }, "it hung", ""},
	"floods-stderr": {func(*sdk.Step) {
		for {
			fmt.Fprintln(os.Stderr, strings.Repeat("spam ", 2000))
		}
	}, "flooded", "spam"},
	"floods-stdout": {func(*sdk.Step) {
		for {
			fmt.Println(strings.Repeat("eggs ", 2000))
		}
	}, "flooded", "eggs"},
	"misfits": {func(s *sdk.Step) { s.Params().Set(s.Zeros(2, 2)) }, "exit status 2", "a 2×2 tensor doesn't fit"},
	"hoards": {func(s *sdk.Step) {
		if s.T == 0 {
			kept = s.Gradient()
		}
		s.Params().Set(kept)
	}, "exit status 2", "used after its step or scope ended"},
	"reads-in-a-loop": {func(s *sdk.Step) { s.Repeat(2, func() { s.Scalar(1).Read() }) }, "exit status 2", "can't be used inside Repeat"},
	"bad-size":        {func(s *sdk.Step) { s.Zeros(-1, 1) }, "OP_TENSOR in step 0: the number of rows is -1", ""},
	"bad-shape":       {func(s *sdk.Step) { s.Batch().LossAt(s.Params()) }, "the output is 10×1, and must be 8×1", ""},
}

func init() {
	for name, bad := range misbehaviours {
		register(name, bad.step)
	}
}

func TestMisbehaviourIsACrashWithItsCause(t *testing.T) {
	for name, want := range misbehaviours {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var config plugin.Config
			if name == "hangs" {
				config.Patience = time.Second
			}
			_, err := start(t, name, config).Run(t.Context(), 2)
			crash, ok := errors.AsType[*plugin.Crash](err)
			if !ok {
				t.Fatalf("got error %v, want a crash", err)
			}
			if !strings.Contains(crash.Error(), want.cause) || !strings.Contains(crash.Stderr, want.stderr) || len(crash.Stderr) > 8<<10 {
				t.Errorf("got %q with output %.300q; want %q with %q", crash, crash.Stderr, want.cause, want.stderr)
			}
		})
	}
}

package plugin_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/sdk"
)

// counter keeps a count in its blob, and answers with weights of its own.
type counter struct {
	stepper
	calls   byte
	answer  sdk.Tensor
	refuses bool
}

func (o *counter) Setup(s *sdk.Setup) {
	o.answer = s.StateLike("answer", s.Params())
	s.EvaluateAt(o.answer)
	if o.refuses {
		s.Refuse("it is not in the mood")
	}
}

func (o *counter) Step(*sdk.Step) {
	o.calls++
	o.answer.Assign(o.answer.Plus(int(o.calls)))
}

func (o *counter) MarshalBinary() ([]byte, error) { return []byte{o.calls}, nil }

func (o *counter) UnmarshalBinary(blob []byte) error {
	o.calls = blob[0]
	return nil
}

func init() {
	optimizers["counter"] = func() sdk.Optimizer { return new(counter) }
	optimizers["refuser"] = func() sdk.Optimizer { return &counter{refuses: true} }
	register("ascent", func(s *sdk.Step) { s.Params().Assign(s.Params().Plus(s.Gradient().Times(10))) })
	register("glutton", func(s *sdk.Step) { s.Zeros(1<<20, 1<<20) })
	register("hungry", func(s *sdk.Step) { s.Zeros(1<<10, 1<<10) })
	register("endless", func(s *sdk.Step) {
		s.Repeat(1e6, func() { s.Repeat(1e6, func() { s.Gradient() }) })
	})
	register("long-winded", func(s *sdk.Step) {
		for range 100_000 {
			s.Params().Assign(s.Params().Plus(1))
		}
	})
}

func TestResumeReturnsStateAndBlob(t *testing.T) {
	first := start(t, "counter", plugin.Config{})
	if _, err := first.Run(t.Context(), 3); err != nil {
		t.Fatal(err)
	}
	var snapshot bytes.Buffer
	if err := errors.Join(first.Save(&snapshot), first.Close()); err != nil {
		t.Fatal(err)
	}

	second := start(t, "counter", plugin.Config{})
	if err := second.Restore(&snapshot); err != nil {
		t.Fatal(err)
	}
	if _, err := second.Run(t.Context(), 2); err != nil {
		t.Fatal(err)
	}
	if m := second.Machine(); m.Step() != 5 || m.Evaluated()[0] != 1+2+3+4+5 {
		t.Errorf("at step %d the answer is %v", m.Step(), m.Evaluated()[0])
	}
}

func TestDivergenceEndsTheGrant(t *testing.T) {
	session := start(t, "ascent", plugin.Config{})
	progress, err := session.Run(t.Context(), 1e6)
	if err != nil || !progress.Diverged || progress.Steps > 10 {
		t.Errorf("error %v, and progress %+v", err, progress)
	}
	if err := session.Close(); err != nil {
		t.Errorf("closing a plugin that is running ahead: %v", err)
	}
}

func TestAStepMaySpanLists(t *testing.T) {
	zeros := func(params, _ []float32) error {
		clear(params)
		return nil
	}
	session := start(t, "long-winded", plugin.Config{Init: zeros})
	if _, err := session.Run(t.Context(), 1); err != nil {
		t.Fatal(err)
	}
	if params := session.Machine().Params(); slices.Min(params) != 100_000 || slices.Max(params) != 100_000 {
		t.Errorf("the parameters are %v", params)
	}
}

func TestDeadlineEndsALongStep(t *testing.T) {
	session := start(t, "endless", plugin.Config{})
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := session.Run(ctx, 1); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got error %v", err)
	}
}

func TestNotApplicableGivesItsReason(t *testing.T) {
	_, refused := tryStart(t, &plugin.Optimizer{Name: "refuser", Source: role("tests")}, plugin.Config{})
	_, greedy := start(t, "glutton", plugin.Config{}).Run(t.Context(), 1)
	for want, err := range map[string]error{"not in the mood": refused, "needs at least 4194304 MiB": greedy} {
		if _, ok := errors.AsType[*plugin.NotApplicable](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want n/a with %q", err, want)
		}
	}
}

func TestTooSmallAShareOfMemoryIsAFailure(t *testing.T) {
	_, model := tryStart(t, &plugin.Optimizer{Name: "counter", Source: role("tests")}, plugin.Config{MemoryLimit: 64})
	_, step := start(t, "hungry", plugin.Config{MemoryLimit: 1 << 20}).Run(t.Context(), 1)
	for _, err := range []error{model, step} {
		if _, ok := errors.AsType[*plugin.NotApplicable](err); ok || err == nil || !strings.Contains(err.Error(), "fewer --jobs") {
			t.Errorf("got error %v", err)
		}
	}
}

func TestLongTemporaryFolderStillLeavesRoomForTheSocket(t *testing.T) {
	long := filepath.Join(t.TempDir(), strings.Repeat("x", 120))
	if err := os.Mkdir(long, 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("TMPDIR", long)
	if _, err := start(t, "counter", plugin.Config{}).Run(t.Context(), 1); err != nil {
		t.Error(err)
	}
}

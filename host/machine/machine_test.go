package machine_test

import (
	"bytes"
	"errors"
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/host/engine/native/kernel"
	"github.com/optzoo/optzoo/host/machine"
	"github.com/optzoo/optzoo/host/machine/journal"
	"github.com/optzoo/optzoo/sdk/proto"
)

func tinyMachine(t *testing.T, precision string) *player {
	return newMachine(t, testProblem(t, precision), 2, 1<<20)
}

func TestSteadyStepAllocatesNothing(t *testing.T) {
	m := tinyMachine(t, "float32")
	setup, oneStep := momentum()
	mustPlay(t, m, setup)
	if allocations := testing.AllocsPerRun(20, func() { mustPlay(t, m, oneStep) }); allocations != 0 {
		t.Errorf("a step allocates %v times", allocations)
	}
}

func TestProgressAndMemoryCountTheWork(t *testing.T) {
	m := tinyMachine(t, "float32")
	setup, oneStep := momentum()
	mustPlay(t, m, setup)
	mustPlay(t, m, oneStep)
	got := m.Progress()
	if got.Steps != 1 || got.Gradients != 1 || got.MeanLoss <= 0 || got.Curves["b"] != got.MeanLoss {
		t.Errorf("progress is %+v", got)
	}
	if kept, scratch := m.Memory(); kept != 4*modelSize || scratch < 4*modelSize {
		t.Errorf("kept %d bytes and scratch %d", kept, scratch)
	}
}

func TestSnapshotResumesBitForBit(t *testing.T) {
	setup, oneStep := momentum()
	unbroken, resumed := tinyMachine(t, "float32"), tinyMachine(t, "float32")
	mustPlay(t, unbroken, setup)
	mustPlay(t, resumed, setup)
	mustPlay(t, unbroken, oneStep)

	var snapshot bytes.Buffer
	if err := unbroken.Save(&snapshot, []byte("blob")); err != nil {
		t.Fatal(err)
	}
	whole := slices.Clone(snapshot.Bytes())
	if blob, err := resumed.Restore(&snapshot); err != nil || string(blob) != "blob" {
		t.Fatalf("Restore gave %q, %v", blob, err)
	}
	mustPlay(t, unbroken, oneStep)
	mustPlay(t, resumed, oneStep)
	if !slices.Equal(unbroken.Params(), resumed.Params()) || !reflect.DeepEqual(untimed(unbroken), untimed(resumed)) || resumed.Step() != 2 {
		t.Error("the resumed trial differs from the unbroken one")
	}

	if _, err := resumed.Restore(bytes.NewReader(whole[:len(whole)-1])); err == nil {
		t.Error("a cut-off snapshot was accepted")
	}
	other := tinyMachine(t, "float32")
	mustPlay(t, other, list(op(proto.Op_OP_STATE, 1, modelSize, 1, 0)))
	if _, err := other.Restore(bytes.NewReader(whole)); err == nil {
		t.Error("state was restored under another name")
	}
}

func TestASnapshotMayLackAScalarButNoTensor(t *testing.T) {
	velocity := op(proto.Op_OP_STATE, 0, modelSize, 1, 0)
	saver := tinyMachine(t, "float32")
	mustPlay(t, saver, list(velocity))
	var snapshot bytes.Buffer
	if err := saver.Save(&snapshot, nil); err != nil {
		t.Fatal(err)
	}
	restore := func(state ...command) error {
		m := tinyMachine(t, "float32")
		mustPlay(t, m, list(state...))
		_, err := m.Restore(bytes.NewReader(snapshot.Bytes()))
		return err
	}
	if err := restore(velocity, op(proto.Op_OP_STATE_SCALAR, 1)); err != nil {
		t.Errorf("with one more scalar: %v", err)
	}
	if restore(velocity, op(proto.Op_OP_STATE, 1, 1, 1, 0)) == nil {
		t.Error("a tensor was left without its saved value")
	}
	if restore() == nil {
		t.Error("a saved tensor was dropped")
	}
}

func TestSixteenBitsRoundAllButMasters(t *testing.T) {
	m := tinyMachine(t, "bfloat16")
	mustPlay(t, m, list(op(proto.Op_OP_STATE, 0, 1, 1, 0), op(proto.Op_OP_STATE, 1, 1, 1, 1)))
	m.Grant(1)
	sums := list(op(proto.Op_OP_STEP), op(proto.Op_OP_FILL, 2, two), op(proto.Op_OP_SQRT, 2, 2), op(proto.Op_OP_COPY, 1, 2),
		op(proto.Op_OP_COPY, 0, 2), op(proto.Op_OP_SUM, 1), op(proto.Op_OP_SUM, 2))
	if err := m.Execute(sums); err != nil {
		t.Fatal(err)
	}
	answer, err := m.Read([]int64{3, 4})
	if got := answer.GetValues(); err != nil || got[0].GetScalar() != 1.4140625 || float32(got[1].GetScalar()) != math.Sqrt2 || m.Params()[0] != 1.4140625 {
		t.Errorf("state and master are %v, a parameter is %v, and the error %v", got, m.Params()[0], err)
	}
}

func TestDivergenceStopsTheList(t *testing.T) {
	for name, weight := range map[string]float32{"not finite": float32(math.NaN()), "a million times the first": 1e4} {
		m := tinyMachine(t, "float32")
		setup, oneStep := momentum()
		mustPlay(t, m, setup)
		mustPlay(t, m, oneStep)
		kernel.Fill(m.Params(), weight)
		m.Grant(1)
		if err := m.Execute(oneStep); err != nil || !m.Progress().Diverged || m.Step() != 1 {
			t.Errorf("%s: error %v and progress %+v", name, err, m.Progress())
		}
	}
}

func TestShortageIsKnownBeforeAnyStateIsMade(t *testing.T) {
	m := tinyMachine(t, "float32")
	before := m.ArenaBytes()
	err := play(m, list(op(proto.Op_OP_STATE, 0, 10, 10, 0), op(proto.Op_OP_STATE, 1, 1<<30, 1<<30, 0)))
	if _, ok := errors.AsType[*engine.Shortage](err); !ok || m.ArenaBytes() != before {
		t.Errorf("error %v, with %d bytes of state made", err, m.ArenaBytes()-before)
	}
}

func TestInterruptEndsALongStep(t *testing.T) {
	m := tinyMachine(t, "float32")
	mustPlay(t, m, list())
	repeat, end := op(proto.Op_OP_REPEAT, zero), op(proto.Op_OP_END)
	endless := step(repeat, repeat, repeat, end, end, end)
	endless.Constants[0] = proto.MaxRepeats
	go m.Interrupt()
	if err := play(m, endless); !errors.Is(err, machine.ErrInterrupted) {
		t.Errorf("got error %v", err)
	}
}

func untimed(m *player) journal.Progress {
	progress := m.Progress()
	progress.Elapsed = 0
	return progress
}

package machine_test

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/host/engine/native"
	"github.com/optzoo/optzoo/sdk/proto"
)

// distant is the native engine as a device would be: no number comes back until it is waited for.
type distant struct {
	engine.Engine
	waits   int
	arrived []float64
	lacking proto.Need
}

func (d *distant) Wait() {
	d.waits++
	d.Engine.Wait()
	d.arrived = append(d.arrived, d.Engine.Watched()...)
}

func (d *distant) Watched() (arrived []float64) {
	arrived, d.arrived = d.arrived, nil
	return arrived
}

func (d *distant) Read(x engine.Scalar) float64 { d.waits++; return d.Engine.Read(x) }

func (d *distant) Load(t engine.Tensor) []float32 { d.waits++; return d.Engine.Load(t) }

func (d *distant) Map(t engine.Tensor) []float32 { d.waits++; return d.Engine.Map(t) }

func (d *distant) Lacks(need proto.Need) string {
	if need == d.lacking {
		return "this model has none"
	}
	return ""
}

func distantMachine(t *testing.T) (*player, *distant) {
	d := new(distant)
	return newMachine(t, testProblem(t, "float32"), 1, 1<<16, func(config engine.Config) (_ engine.Engine, err error) {
		d.Engine, err = native.Provider{}.Open(config)
		return d, err
	}), d
}

func runSteps(t *testing.T, m *player, oneStep *proto.Commands, steps int) {
	m.Grant(steps)
	for range steps {
		if err := m.Execute(oneStep); err != nil {
			t.Fatal(err)
		}
	}
	if err := m.Finish(); err != nil {
		t.Fatal(err)
	}
}

func TestAGrantWaitsForTheEngineOnlyAtItsEndAndAtBranchesOnData(t *testing.T) {
	m, d := distantMachine(t)
	setup, oneStep := momentum()
	mustPlay(t, m, setup)
	d.waits = 0
	runSteps(t, m, oneStep, 10)
	runSteps(t, m, step(op(proto.Op_OP_REPEAT, two), op(proto.Op_OP_SUM, 0), op(proto.Op_OP_END)), 10)
	if d.waits != 2 {
		t.Errorf("two grants waited %d times", d.waits)
	}
	if runSteps(t, m, step(op(proto.Op_OP_SUM, 0), op(proto.Op_OP_IF, 2), op(proto.Op_OP_END)), 1); d.waits <= 3 {
		t.Error("a branch on data did not wait")
	}
}

func TestADivergenceThatIsHeardOfLateIsToldAsItHappened(t *testing.T) {
	setup, oneStep := momentum()
	oneStep.Constants[3] = 3 // a rate that is far too high
	late, _ := distantMachine(t)
	prompt := tinyMachine(t, "float32")
	for _, m := range []*player{late, prompt} {
		mustPlay(t, m, setup)
		runSteps(t, m, oneStep, 50)
	}
	if want := untimed(prompt); !want.Diverged || want.Steps == 0 || late.Step() != 50 || !reflect.DeepEqual(untimed(late), want) {
		t.Errorf("after step %d the progress is %+v, want %+v", late.Step(), untimed(late), want)
	}
}

func TestEveryNeedIsCheckedInAdvanceAndAtItsUse(t *testing.T) {
	for need, use := range map[proto.Need]command{
		proto.Need_NEED_DISCREPANCY:      op(proto.Op_OP_DISCREPANCY, 1, 3, proto.None),
		proto.Need_NEED_LAYER_STATISTICS: op(proto.Op_OP_BACKWARD, 2, 3, proto.None, proto.None, 1),
		proto.Need_NEED_GAUSS_NEWTON:     op(proto.Op_OP_JVP, 2, 5, proto.None, 3),
		proto.Need_NEED_STAGES:           op(proto.Op_OP_FORWARD, 0, 0, 1, 6, proto.None, 7),
	} {
		m, d := distantMachine(t)
		d.lacking = need
		mustPlay(t, m, list())
		operands := append(gradient(1), op(proto.Op_OP_VIEW, 0, 0, 9, 1, 1, 1), op(proto.Op_OP_TENSOR, batchRows, 3))
		for _, err := range []error{m.Declare([]proto.Need{need}), play(m, step(append(operands, use)...))} {
			if _, ok := errors.AsType[*engine.Unmet](err); !ok || !strings.Contains(err.Error(), "this model has none") {
				t.Errorf("%v: got the error %v", need, err)
			}
		}
	}
}

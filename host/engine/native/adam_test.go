package native_test

import (
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/host/engine/native"
	"github.com/optzoo/optzoo/host/engine/native/kernel"
	"github.com/optzoo/optzoo/host/machine/rig"
	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/plugins/sgd"
	"github.com/optzoo/optzoo/sdk"
	"github.com/optzoo/optzoo/sdk/proto"
)

// TestMain makes this binary the sgd plugin too.
func TestMain(m *testing.M) {
	if slices.Equal(os.Args[1:], []string{"sgd"}) {
		sdk.Serve(sgd.Plugin)
		return
	}
	m.Run()
}

func TestTheBundledAdamRunsAsOneKernel(t *testing.T) {
	source := plugin.Source{Path: os.Args[0], Args: []string{"sgd"}, Bundled: true}
	optimizers, err := plugin.Describe(t.Context(), source)
	if err != nil {
		t.Fatal(err)
	}
	pool := kernel.NewPool(2)
	defer pool.Close()
	for name, want := range map[string]bool{"adam": true, "adamw": true, "sgdm": false} {
		var opened engine.Engine
		open := func(config rig.Config, shared []float32) (_ engine.Engine, err error) {
			opened, err = rig.Native(config, shared)
			return opened, err
		}
		optimizer := optimizers[slices.IndexFunc(optimizers, func(o *plugin.Optimizer) bool { return o.Name == name })]
		session, err := plugin.Start(t.Context(), optimizer, plugin.Config{Problem: wideProblem(t), Pool: pool, Engine: open, Steps: 2})
		if err != nil {
			t.Fatal(err)
		}
		if _, err := session.Run(t.Context(), 2); err != nil || native.FusedAdam(opened) != want {
			t.Errorf("%s: fused is %v, want %v (error %v)", name, native.FusedAdam(opened), want, err)
		}
		_ = session.Close()
	}
}

// A place names a tensor of an update.
type place string

type command struct {
	op       proto.Op
	operands [4]place // the destination first
	a, b     float64
}

// adam is the commands that run as one kernel. No two of its numbers are alike.
var adam = [5]command{
	{proto.Op_OP_COMBINE, [4]place{"mean", "mean", "gradient"}, 0.9, 0.2},
	{proto.Op_OP_MUL_ADD, [4]place{"square", "gradient", "gradient", "square"}, 0.3, 0.8},
	{proto.Op_OP_AFFINE, [4]place{"gradient", "mean"}, 3, 0.1},
	{proto.Op_OP_DIV_SQRT, [4]place{"gradient", "gradient", "square"}, 2, 0.5},
	{proto.Op_OP_COMBINE, [4]place{"params", "params", "gradient"}, 0.99, -0.001},
}

// running runs commands. If it releases the gradient, it fills its place,
// which would otherwise hold whatever did or did not reach memory.
func running(commands [5]command, releases bool) update {
	return func(e engine.Engine, params, gradient, state engine.Tensor) {
		withGaps := beyond(state, 1)
		withGaps.RowStride = 2
		at := map[place]engine.Tensor{
			"params": params, "gradient": gradient, "mean": state, "square": beyond(state, 1),
			"spare": beyond(state, 2), "one element": part(beyond(state, 2), 7, 1), "with gaps": withGaps,
		}
		for _, c := range commands {
			in := [3]engine.Tensor{at[c.operands[1]], at[c.operands[2]], at[c.operands[3]]}
			e.Elementwise(c.op, at[c.operands[0]], in, [2]engine.Number{{Constant: c.a}, {Constant: c.b}})
		}
		if releases {
			e.Release(gradient.Offset)
			combine(e, e.Allocate(gradient.Rows, 1, false), 2, params, state)
		}
	}
}

// renamed is Adam with one tensor in the place of another throughout.
func renamed(from, to place) [5]command {
	changed := adam
	for i, c := range changed {
		for j, operand := range c.operands {
			if operand == from {
				changed[i].operands[j] = to
			}
		}
	}
	return changed
}

// rootless scales the square by 0, for commands that may leave it negative: NaNs would hide any difference.
func rootless(commands [5]command) [5]command {
	commands[3].a = 0
	return commands
}

func TestAdamsUpdateAndAllThatDiffersFromItInOneWay(t *testing.T) {
	steps := 0
	updates := map[string]update{
		"itself":                  running(adam, true),
		"with its direction kept": running(adam, false),
		"at the first step alone": func(e engine.Engine, params, gradient, state engine.Tensor) {
			steps++
			running(adam, steps%2 == 1)(e, params, gradient, state)
		},
	}
	add := func(changed [5]command) { updates[fmt.Sprint(changed)] = running(changed, true) }
	add(renamed("square", "with gaps"))
	for _, from := range []place{"mean", "square", "params"} {
		for _, to := range []place{"gradient", "mean", "square"} {
			add(rootless(renamed(from, to)))
		}
	}
	for i, c := range adam {
		changed := adam
		changed[i].op = [...]proto.Op{proto.Op_OP_MAX, proto.Op_OP_MUL, proto.Op_OP_ABS, proto.Op_OP_MUL, proto.Op_OP_MIN}[i]
		add(changed)
		for j, operand := range c.operands {
			for _, other := range []place{"gradient", "spare", "one element"} {
				if operand != "" && other != operand && (j > 0 || other != "one element") {
					changed = adam
					changed[i].operands[j] = other
					if operand == "square" && other == "gradient" {
						changed = rootless(changed)
					}
					add(changed)
				}
			}
		}
	}
	checkUpdates(t, updates)
}

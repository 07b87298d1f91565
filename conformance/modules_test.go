package conformance

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/host/engine/torch/torchtest"
	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/host/plugin/check"
	"github.com/optzoo/optzoo/host/task"
	"github.com/optzoo/optzoo/host/task/data"
	"github.com/optzoo/optzoo/host/task/weights"
)

// usersModule is a trial on a task of testdata/modules.
func usersModule(t *testing.T, name string, steps int) plugin.Config {
	provider := torchtest.Provider(t)
	found := must(task.Find(filepath.Join("../testdata/modules", name+".toml")))
	return plugin.Config{Problem: must(provider.Load(t.Context(), found, data.Source{Offline: true})), Engine: provider.Open, Steps: steps}
}

func TestEveryOptimizerTrainsAPyTorchModule(t *testing.T) {
	const steps = 12
	for _, name := range []string{"tangle", "pictorial"} {
		config := usersModule(t, name, steps)
		for _, optimizer := range bundled() {
			t.Run(name+"/"+optimizer.Name, func(t *testing.T) {
				t.Parallel()
				session, err := tryStart(t, cmp.Or(brief[optimizer.Name], optimizer.Name), config)
				if refusal, ok := errors.AsType[*plugin.NotApplicable](err); ok && name == "tangle" {
					if !strings.Contains(refusal.Reason, "chain of stages, and Tangle is no plain nn.Sequential") {
						t.Error(refusal)
					}
					return
				} else if err != nil {
					t.Fatal(err)
				}
				// One set of statistics serves both, so that only the weights make the difference.
				m := session.Machine()
				first := slices.Clone(m.Evaluated())
				advance(t, session, steps)
				last, buffers := slices.Clone(m.Evaluated()), slices.Clone(must(m.EvaluatedBuffers(t.Context())))
				before, _ := m.Engine.At(engine.Weights{Params: first, Buffers: buffers}).Score("train", engine.Examples{Count: 12})
				if after, _ := m.Engine.At(engine.Weights{Params: last, Buffers: buffers}).Score("train", engine.Examples{Count: 12}); !(after < before) {
					t.Errorf("the loss went from %g to %g", before, after)
				}
			})
		}
	}
}

func TestAPyTorchModuleHasTheRightBlocks(t *testing.T) {
	var got []string
	model := usersModule(t, "tangle", 0).Problem.Layout()
	for _, b := range model.Blocks {
		if !b.Vector {
			got = append(got, fmt.Sprintf("%s %v %d×%d ×%d %t", b.Name, b.Role, b.Rows, b.Cols, b.Positions, b.Opaque))
		}
	}
	want := []string{
		"position embedding 5×8 ×1 false", "head embedding 7×8 ×1 false", "unused hidden 2×3 ×1 true",
		"lstm.weight_ih_l0 hidden 32×8 ×1 true", "lstm.weight_hh_l0 hidden 32×8 ×1 true", "twice hidden 8×9 ×10 false",
		"attention.self_attn.in_proj_weight hidden 24×9 ×5 false", "attention.self_attn.out_proj hidden 8×9 ×5 false",
		"attention.linear1 hidden 16×9 ×5 false", "attention.linear2 hidden 8×17 ×5 false",
	}
	if !slices.Equal(got, want) || model.Aliases["table.weight"] != "head.weight" || model.Context != 5 {
		t.Errorf("the blocks are\n%s\nand the aliases %v", strings.Join(got, "\n"), model.Aliases)
	}
}

func TestAPyTorchModuleResumesWithTheSameBits(t *testing.T) {
	config := usersModule(t, "tangle", 14)
	for _, optimizer := range bundled() {
		if slices.Contains([]string{"adam", "kfac", "apo-precond"}, optimizer.Name) {
			unbroken := must(check.Train(t.Context(), optimizer, config))
			resumed := must(check.Train(t.Context(), optimizer, config, 7))
			if !slices.Equal(resumed.Last, unbroken.Last) || !slices.Equal(resumed.Buffers, unbroken.Buffers) {
				t.Errorf("%s ended elsewhere", optimizer.Name)
			}
		}
	}
}

func TestAPyTorchSequentialTrainsAsItsLayersDo(t *testing.T) {
	const name, steps = "conv-batchnorm", 3
	module := usersModule(t, "twin", steps)
	layers := plugin.Config{Problem: must(must(task.Find(filepath.Join(casesFolder, name+".toml"))).Load(t.Context(), data.Source{})), Steps: steps}
	if got, want := module.Problem.Layout(), layers.Problem.Layout(); !slices.Equal(got.Blocks, want.Blocks) || !slices.Equal(got.Stages, want.Stages) {
		t.Fatalf("the layout is %+v, want %+v", got, want)
	}
	// One for each kind of oracle.
	for _, optimizer := range []string{"sgdm", "kfac:fisher=empirical", "moreau", "hessian-free:iters=3", "apo-lr:interval=1"} {
		var moves [][]float64
		for _, config := range []plugin.Config{module, layers} {
			config.Init = func(params, buffers []float32) error {
				return weights.Load(firstWeights(name), config.Problem.Layout(), params, buffers)
			}
			session := start(t, optimizer, config)
			advance(t, session, steps-1)
			moves = append(moves, nextUpdate(t, session))
			_ = session.Close()
		}
		checkClose(t, optimizer, moves[0], moves[1], 2e-3)
	}
}

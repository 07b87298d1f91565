package conformance

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/optzoo/optzoo/host/engine/native/kernel"
	"github.com/optzoo/optzoo/host/engine/native/nn"
	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/host/task"
	"github.com/optzoo/optzoo/host/task/data"
	"github.com/optzoo/optzoo/internal/spec"
)

func tinyTransformer(t *testing.T) *task.Problem {
	found := must(task.Find(filepath.Join(casesFolder, "text.toml")))
	layers := []string{"embedding:out=8", "transformer:heads=2,dropout=0.1", "layernorm", "linear:out=auto"}
	return must(must(found.With(task.Overrides{Layers: layers})).Load(t.Context(), data.Source{Offline: true}))
}

func trainingLoss(problem *task.Problem, params []float32) float64 {
	var all data.Batch
	problem.Train.Read(0, problem.Train.Len(), &all)
	program, pool := nn.Compile(problem.Model), kernel.NewPool(1)
	output := program.NewPass(pool, 0, len(program.Stages), all.Rows).Forward(params, all.Inputs, all.Rows, nn.Mode{Eval: true})
	return program.NewCriterion(pool, problem.Loss).Value(output, all.Targets, nil)
}

// Each of these moves every weight on its own, so that decay shows only where it acts.
func TestWeightDecayCanKeepToTheMatrices(t *testing.T) {
	problem := tinyTransformer(t)
	isMatrix := make([]bool, problem.Model.Size)
	for _, block := range problem.Model.Blocks {
		for i := range block.Rows * block.Cols {
			isMatrix[block.Offset+i] = block.Affine() && (!block.Bias || i%block.Cols < block.Cols-1)
		}
	}
	for _, text := range []string{"sgd:lr=0.1", "adamw", "lion", "schedule-free-adamw", "shampoo", "soap", "moreau", "scion", "psgd-kron"} {
		t.Run(text, func(t *testing.T) {
			t.Parallel()
			after := func(decay, on string) []float64 {
				steps := map[string]int{"soap": 1}[text] + 1 // its first only finds the bases
				settings := must(spec.Parse(text)).With(map[string]string{"weight_decay": decay, "weight_decay_on": on})
				return advance(t, start(t, settings.String(), plugin.Config{Problem: problem, Steps: steps}), steps)
			}
			none, all := after("0", "all"), after("50", "all")
			want := slices.Clone(none)
			for i := range want {
				if isMatrix[i] {
					want[i] = all[i]
				}
			}
			checkClose(t, "θ", after("50", "matrices"), want, 1e-6)
			if min(relativeError(none, want), relativeError(all, want)) < 1e-4 {
				t.Error("the decay is too weak to show")
			}
		})
	}
}

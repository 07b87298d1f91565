package board

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	"github.com/optzoo/optzoo/host/suite"
	"github.com/optzoo/optzoo/host/task"
	"github.com/optzoo/optzoo/host/task/recipe"
	"github.com/optzoo/optzoo/internal/usage"
)

// Workload is a task as a board runs it.
type Workload struct {
	suite.Task
	Variant *task.Task
	// recipe is the task's and the suite's, merged.
	recipe recipe.Recipe
}

func newWorkload(s *suite.Suite, listed suite.Task) (*Workload, error) {
	if listed.Only != "" || listed.Sweep != nil || listed.Batches != nil || listed.Epochs > 0 || listed.TimeBudget.Duration > 0 || listed.Baseline != s.Baseline {
		return nil, usage.Errorf("a workload can't have only, sweep, batches, epochs, time_budget or a baseline of its own")
	}
	found, err := task.Find(listed.Source)
	if err != nil {
		return nil, err
	}
	if listed.Steps = cmp.Or(listed.Steps, found.Steps); listed.Steps < 2 {
		return nil, usage.Errorf("a workload needs at least 2 steps")
	}
	variant, err := found.With(listed.Overrides())
	return &Workload{Task: listed, Variant: variant, recipe: recipe.Merge(found.Recipe, s.Recipe, listed.Recipe)}, err
}

// definition hashes what is frozen. Unlike a trial's key, it needs no data.
func (w *Workload) definition() string {
	t, data := w.Variant, w.Variant.Data
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode([]any{ // a task's numbers are finite, and so they encode
		w.Steps, w.Metric, w.recipe.Lines(), t.Layers, t.Loss.String(), t.Batch, t.Precision.String(), t.Perturb, t.EvalRows,
		data.Dataset, data.Context, data.Input, data.Target, data.Drop, data.Standardize, data.Shuffle, data.Augment, data.Reconstruct,
		data.Validation.Fraction, data.Validation.Rows, data.Test.Fraction, data.Test.Rows,
	})
	return hex.EncodeToString(hash.Sum(nil)[:8])
}

package suite

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"

	"github.com/optzoo/optzoo/host/task/recipe"
)

// Own is what the suite gives one row on a task, beside the recipe. What it fixes is not searched.
func (t Task) Own(row Row) recipe.Recipe {
	return recipe.Merge(
		recipe.Recipe{Search: row.Search}, recipe.Recipe{Search: t.Search[row.Label]},
		recipe.Recipe{Fixed: row.Parsed.Settings}, recipe.Recipe{Fixed: t.Settings[row.Label]},
	)
}

// Terms hashes all that the suite's file says of how a row runs on a task, whether or not it lists either.
// A row that is kept from an earlier run belongs in today's table only while this stays the same.
func (s *Suite) Terms(task, label string) string {
	t, row := Task{TimeBudget: s.TimeBudget}, Row{Label: label}
	if i := slices.Index(s.TaskNames(), task); i >= 0 {
		t = s.Tasks[i]
	}
	if i := slices.Index(s.Labels(), label); i >= 0 {
		row = s.Rows[i]
	}
	terms := []any{
		recipe.Merge(s.Recipe, t.Recipe, t.Own(row)).Lines(), row.Parsed.Name, row.Tune, row.Precision,
		t.Steps, t.FullSteps, t.Epochs, t.TimeBudget, t.Batch, t.Layers, t.Precision, t.Perturb, t.Metric, t.MinTuningSteps,
		s.TuningShare, s.Points, s.FullPoints, s.Probe,
	}
	if row.Rerun != nil && row.LengthTrials != nil { // so that rows without it keep their terms
		terms = append(terms, *row.LengthTrials)
	}
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(terms) // a suite's numbers are finite, and so they encode
	return hex.EncodeToString(hash.Sum(nil)[:8])
}

package store

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/optzoo/optzoo/host/suite"
	"github.com/optzoo/optzoo/internal/spec"
)

// readManifest reads the manifest of any release, and gives it today's form. No other code knows of earlier forms.
// What an earlier release did not record, and nothing else implies, stays zero: see Differ.
func (f Folder) readManifest() (*Manifest, error) {
	manifest, err := readRecord[Manifest](f.ManifestPath())
	if err != nil {
		return nil, err
	}
	for _, task := range manifest.Tasks {
		if manifest.Tuner == "" { // the first release, which had no Row.Given either
			task.migrateGiven(manifest.Command)
		}
		// Row by row, since a later release may have kept an earlier one's rows beside its own.
		for i := range task.Rows {
			task.migrateTuning(&task.Rows[i])
		}
	}
	manifest.Tuner = cmp.Or(manifest.Tuner, suite.Halton)
	return manifest, nil
}

// Differ compares two values of a field that a manifest may lack: Task.Batch, Task.Problem or Row.Terms.
// A value that was not recorded differs from none.
func Differ[T comparable](a, b T) bool {
	var unknown T
	return a != b && a != unknown && b != unknown
}

// migrateGiven sets Given in the rows that the command's --opt flags changed, so that no claim is judged on them.
func (t Task) migrateGiven(command []string) {
	for i, word := range command {
		if opt, joined := strings.CutPrefix(word, "--opt="); joined || i > 0 && command[i-1] == "--opt" {
			t.markGiven(opt)
		}
	}
}

func (t Task) markGiven(opt string) {
	picked, err := spec.Parse(opt)
	if err != nil || len(picked.Settings) == 0 {
		return
	}
	_, given, _ := strings.Cut(picked.String(), ":")
	for _, picks := range []func(Row) bool{
		func(row Row) bool { return row.Label == picked.String() },
		func(row Row) bool { return row.Label == picked.Name },
		func(row Row) bool { return row.Optimizer == picked.Name && strings.HasSuffix(row.Label, ":"+given) },
		func(row Row) bool { return row.Optimizer == picked.Name },
	} {
		for i, row := range t.Rows {
			if picks(row) {
				t.Rows[i].Given = given
			}
		}
		if slices.ContainsFunc(t.Rows, picks) {
			return
		}
	}
}

// retired holds the fields of a Row that only earlier releases wrote.
type retired struct {
	// Finalists are the points that the first version of suite.Refine tried from several seeds, the best first.
	Finalists []struct {
		Trials []int `json:"trials"`
		// Score is the mean of the trials, or nil if one failed.
		Score *float64 `json:"score,omitempty"`
	} `json:"finalists,omitempty"`
}

func (t Task) migrateTuning(row *Row) {
	if row.Budget == (Length{}) { // the first release, which marked no Dimension either
		row.Budget.Steps = len(row.Tuning) * cmp.Or(t.TuningSteps, t.Steps)
		for i := range row.Space {
			if row.Space[i].Name == "lr" {
				row.Space[i].Rate = true
			}
		}
	}
	worst := math.Inf(1)
	if t.Metric.HigherIsBetter() {
		worst = -worst
	}
	for _, finalist := range row.Finalists {
		row.Ranking = append(row.Ranking, *cmp.Or(finalist.Score, &worst))
	}
}

package board

import (
	"maps"
	"slices"

	"github.com/optzoo/optzoo/host/study"
	"github.com/optzoo/optzoo/host/suite"
	"github.com/optzoo/optzoo/host/task/recipe"
	"github.com/optzoo/optzoo/internal/spec"
)

// Track is the rules by which an entry gets its hyperparameters.
type Track string

// The tracks.
const (
	// Tuned gives an optimizer the suite's budget on each workload.
	Tuned Track = "tuned"
	// Defaults tunes nothing, and gives it nothing for one workload alone but the recipe's fixed settings.
	Defaults Track = "defaults"

	reference Track = "reference"
)

// Tracks lists those that an optimizer can enter.
func Tracks() []Track { return []Track{Tuned, Defaults} }

// budget is a track's tuning budget, in full runs. For the reference it is the least.
func (b *Board) budget(track Track) int {
	const referenceDepth = 3
	return b.Suite.Trials * map[Track]int{Tuned: 1, Defaults: 0, reference: referenceDepth}[track]
}

// Enter gives the suite, and sets the options, with which the options' optimizers enter a track.
// One that the suite lists keeps its row's settings and ranges. The baseline doesn't: those are the reference's.
func (b *Board) Enter(track Track, options *study.Options) *suite.Suite {
	options.Tasks, options.Trials, options.NoShipped = b.workloadNames(), new(b.budget(track)), true
	entered := *b.Suite
	entered.Claims, entered.Published = nil, nil
	entered.Tasks = slices.Clone(entered.Tasks)
	baseline := b.baseline().Label
	for i := range entered.Tasks {
		task := &entered.Tasks[i]
		task.Settings, task.Search = maps.Clone(task.Settings), maps.Clone(task.Search)
		delete(task.Settings, baseline)
		delete(task.Search, baseline)
		if track == Defaults {
			task.Settings = nil
		}
	}
	entered.Rows = nil
	for _, row := range b.Suite.Rows {
		named := slices.ContainsFunc(options.Optimizers, func(text string) bool {
			wanted, _ := spec.Parse(text) // the study reports a fault
			return wanted.Name == row.Label
		})
		if named && row.Rerun == nil && row.Label != baseline {
			row.Tasks = nil
			entered.Rows = append(entered.Rows, row)
		}
	}
	return &entered
}

// Own gives the settings and ranges that the suite has for this entry alone, on a workload. The reference's are not tracked.
func (b *Board) Own(e *Entry, workload string) (own recipe.Recipe) {
	entered := b.Enter(e.Track, &study.Options{Optimizers: []string{e.Name}})
	if len(entered.Rows) == 0 {
		return own
	}
	own = entered.Tasks[slices.Index(entered.TaskNames(), workload)].Own(entered.Rows[0])
	if e.Track == Defaults {
		own.Search = nil
	}
	return own
}

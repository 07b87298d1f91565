package regress

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/optzoo/optzoo/host/report/analysis"
	"github.com/optzoo/optzoo/host/report/stats"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/internal/usage"
)

// warnings gathers equal messages about many rows into one.
type warnings struct{ analysis.Groups }

func (w *warnings) add(message string, rows ...string) { w.Groups = w.With(message, rows...) }

func (w *warnings) differ(what string, before, after any, rows ...string) {
	if before != after {
		w.add(fmt.Sprintf("the runs differ in %s: %v, then %v", what, before, after), rows...)
	}
}

func (w *warnings) list() []string {
	const named = 3
	var lines []string
	for _, group := range w.Groups {
		if len(group.Names) > 0 {
			group.Value += " (" + usage.List(group.Names, named) + ")"
		}
		lines = append(lines, group.Value)
	}
	return lines
}

func (c *Comparison) findWarnings(before, after *analysis.Study) []string {
	var w warnings
	w.differ("machine", machines(before), machines(after))
	w.differ("suite", before.Run.Suite, after.Run.Suite)
	w.differ("--full", before.Run.Full, after.Run.Full)
	w.differ("threads", before.Run.Threads, after.Run.Threads)
	w.differ("seeds", before.Run.Seeds, after.Run.Seeds)
	w.differ("tuning trials", before.Run.Trials, after.Run.Trials)
	w.differ("studies", max(before.Run.Studies, 1), max(after.Run.Studies, 1))
	if before.Run.Trials > 0 && after.Run.Trials > 0 {
		w.differ("tuner", before.Run.Tuner, after.Run.Tuner)
	}
	for _, run := range []*store.Run{before.Run, after.Run} {
		if !run.Complete || run.Missing+len(run.Damaged) > 0 {
			w.add(run.Dir + " is incomplete; running its suite again into it fills it in")
		}
	}
	if c.Timings && (before.Contended() || after.Contended()) {
		w.add("timings are contended; take them with --jobs 1")
	}
	for _, change := range c.Changes {
		if change.Outcome == Removed {
			w.add("the new run lacks rows of the old", change.name())
		}
		if change.Outcome == Inconclusive {
			w.add(fmt.Sprintf("results changed, but no change is significant with under %d seeds in common", stats.EnoughSeeds), change.name())
		}
		if change.Old != nil && change.New != nil && len(change.Old.Results) > 0 && len(change.New.Results) > 0 {
			w.compareSettings(change)
			if c.Timings && change.Old.Results[0].Key.Watch != change.New.Results[0].Key.Watch {
				w.add("only one of the runs was watched, which can slow its steps", change.name())
			}
		}
	}
	return w.list()
}

func (w *warnings) compareSettings(change Change) {
	before, after := change.Old.Results[0].Key, change.New.Results[0].Key
	w.differ("steps", before.Steps, after.Steps, change.name())
	w.differ("the time budget, in seconds", change.Old.Task.TimeBudget, change.New.Task.TimeBudget, change.name())
	w.differ("metric", change.Old.Task.Metric, change.New.Task.Metric, change.name())
	w.differ("optimizer", before.Optimizer, after.Optimizer, change.name())
	if before.Problem != after.Problem {
		w.add("the runs differ in the task's definition or data", change.name())
	}
	names := slices.Concat(slices.Collect(maps.Keys(before.Settings)), slices.Collect(maps.Keys(after.Settings)))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if change.Outcome == SameBits && (before.Settings[name] == "" || after.Settings[name] == "") {
			continue // a hyperparameter has come or gone, and changed nothing
		}
		w.differ("the setting "+name, cmp.Or(before.Settings[name], "unset"), cmp.Or(after.Settings[name], "unset"), change.name())
	}
}

// machines leaves out the version of bench, which is expected to differ.
func machines(study *analysis.Study) string {
	var names []string
	for _, m := range study.Machines() {
		names = append(names, fmt.Sprintf("%s (%s, %s/%s, %s)", m.Processor(), m.Kernels(), m.OS, m.Arch, m.Go))
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), " and ")
}

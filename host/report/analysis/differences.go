package analysis

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite"
)

// traits are what the runs in one report should have in common.
var traits = []struct {
	name string
	of   func(*store.Run) string
}{
	{"machine", func(run *store.Run) string {
		return ofResults(run, func(result *store.Result) string {
			m := result.Machine
			return fmt.Sprintf("%s (%s, %s/%s)", m.Processor(), m.Kernels(), m.OS, m.Arch)
		})
	}},
	{"the version of the host's arithmetic", func(run *store.Run) string {
		return ofResults(run, func(result *store.Result) string { return fmt.Sprint(result.Key.HostNumerics) })
	}},
	{"threads", func(run *store.Run) string { return fmt.Sprint(run.Threads) }},
	{"seeds", func(run *store.Run) string { return fmt.Sprint(run.Seeds) }},
	{"tuning", tuningOf},
}

// differences names each trait in which the runs are not all alike.
func differences(runs []*store.Run) []string {
	var found []string
	for _, trait := range traits {
		var values, each []string
		for _, run := range runs {
			if value := trait.of(run); value != "" {
				values, each = appendNew(values, value), append(each, value+" in "+run.Dir)
			}
		}
		if len(values) > 1 {
			found = append(found, fmt.Sprintf("The folders differ in %s: %s.", trait.name, strings.Join(each, "; ")))
		}
	}
	return found
}

// Mixtures names what differs among the trials of one folder, to which several runs may have added rows.
func Mixtures(run *store.Run) []string {
	var found []string
	note := func(name string, of func(*store.Result) string) {
		if values := distinct(run, of); len(values) > 1 {
			found = append(found, fmt.Sprintf("The rows of %s differ in %s: %s.", run.Dir, name, strings.Join(values, " and ")))
		}
	}
	note("threads", func(result *store.Result) string {
		if result.Key.Phase == store.Tuning { // which may have fewer, as it is not timed
			return ""
		}
		return fmt.Sprint(result.Key.Threads)
	})
	note("the version of the host's arithmetic", func(result *store.Result) string { return fmt.Sprint(result.Key.HostNumerics) })
	note("their engine", func(result *store.Result) string { return cmp.Or(result.Key.Engine, "native") })
	return found
}

// ofResults lists the values that a run's results have. It is empty if there are no results.
func ofResults(run *store.Run, describe func(*store.Result) string) string {
	return strings.Join(distinct(run, describe), " and ")
}

func distinct(run *store.Run, describe func(*store.Result) string) []string {
	var values []string
	for trial := range run.AllTrials() {
		if trial.Result != nil {
			values = appendNew(values, describe(trial.Result))
		}
	}
	slices.Sort(values)
	return slices.DeleteFunc(values, func(value string) bool { return value == "" })
}

func tuningOf(run *store.Run) string {
	if run.Trials == 0 {
		return "none"
	}
	tuner := string(run.Tuner)
	if run.Tuner == suite.Refine {
		tuner += fmt.Sprintf(" (version %d)", run.TunerVersion)
	}
	if run.Studies > 0 {
		tuner = fmt.Sprintf("%d studies by %s", run.Studies, tuner)
	}
	return fmt.Sprintf("%s with %.3g final trials' worth", tuner, TuningBudget(run))
}

// TuningBudget is what a run gives each of its tuned rows, counted in final trials.
func TuningBudget(run *store.Run) float64 {
	for _, task := range run.Tasks {
		for _, row := range task.Rows {
			if len(row.Tuning) > 0 {
				return inFinalTrials(row.Budget, &task) / row.Rerun.Stretch()
			}
		}
	}
	return 0
}

package study

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite"
	"github.com/optzoo/optzoo/internal/usage"
)

// mostNamed is how many rows a note lists.
const mostNamed = 4

// joiner adds to a study's rows those of the folder's manifest that were run on the same terms.
type joiner struct {
	*Study
	own, earlier *store.Manifest
	// kept counts the earlier rows that stay, and unfinished is true if one of them has trials to come.
	kept       int
	unfinished bool
	// left names the rows that can't stay, by the reason.
	left map[string][]string
	// unchecked names the rows that stay although their terms are not recorded.
	unchecked []string
}

// join gives the manifest that the folder is to have, in place of an earlier one, which may be nil.
func (s *Study) join(own store.Manifest, earlier *store.Manifest) (joined store.Manifest, notes []error) {
	j := &joiner{Study: s, own: &own, earlier: cmp.Or(earlier, &store.Manifest{}), left: map[string][]string{}}
	joined = own
	joined.Tasks = slices.Clone(own.Tasks)
	for _, old := range j.earlier.Tasks {
		if i := slices.IndexFunc(s.tables, func(t *table) bool { return t.Name == old.Name }); i >= 0 {
			joined.Tasks[i] = j.joinRows(s.tables[i], old)
		} else if old.Rows = j.keep(old, nil); len(old.Rows) > 0 {
			old.Baseline = baseline(old.Rows, old.Baseline)
			joined.Tasks = append(joined.Tasks, old)
		}
	}
	if j.kept > 0 {
		inSuiteOrder(joined.Tasks, s.suite.TaskNames(), func(t store.Task) string { return t.SuiteName() })
	}
	joined.Complete = joined.Complete && !j.unfinished
	joined.Claims, notes = selectClaims(s.suite.Claims, joined.Tasks)
	for _, reason := range slices.Sorted(maps.Keys(j.left)) {
		notes = append(notes, fmt.Errorf("this run differs in %s from the folder's earlier one, so its report leaves out %s; their trials stay stored",
			reason, usage.List(j.left[reason], mostNamed)))
	}
	if j.unchecked != nil {
		notes = append(notes, fmt.Errorf("the report keeps %s from an earlier release, which did not record the suite's settings; "+
			"if those have changed, run these rows again", usage.List(j.unchecked, mostNamed)))
	}
	return joined, notes
}

func (j *joiner) joinRows(own *table, old store.Task) store.Task {
	joined, kept := own.record(), j.keep(old, own)
	if len(kept) == 0 {
		return joined
	}
	joined.Rows = append(kept, joined.Rows...)
	inSuiteOrder(joined.Rows, j.suite.Labels(), store.Row.SuiteLabel)
	labelRows(joined.Rows)
	joined.Baseline = baseline(joined.Rows, own.entry.Baseline)
	return joined
}

// keep gives the rows of an earlier table that stay, with their results. Own is the study's table of that name, or nil.
func (j *joiner) keep(old store.Task, own *table) (kept []store.Row) {
	if old.Listed && !slices.Contains(j.suite.TaskNames(), old.SuiteName()) {
		return nil
	}
	for _, row := range old.Rows {
		redone := own != nil && slices.ContainsFunc(own.cells, func(c *cell) bool { return c.row.Pick() == row.Pick() })
		if redone || (row.Listed && !j.lists(row.SuiteLabel(), old.SuiteName())) {
			continue
		}
		reason := cmp.Or(j.runDifference(), j.tableDifference(old, own))
		if reason == "" {
			j.options.Folder.ReadResults(&row)
			reason = trialDifference(row, own)
		}
		if reason == "" && store.Differ(row.Terms, j.suite.Terms(old.SuiteName(), row.SuiteLabel())) {
			reason = "what its suite file says"
		}
		if reason != "" {
			j.left[reason] = append(j.left[reason], row.Label+" on "+old.Name)
			continue
		}
		if row.Terms == "" {
			j.unchecked = append(j.unchecked, row.Label+" on "+old.Name)
		}
		if row.Command == nil {
			row.Command = j.earlier.Command
		}
		pending := len(row.Final) == 0 || slices.ContainsFunc(row.Final, func(t store.Trial) bool { return t.Result == nil })
		j.unfinished = j.unfinished || (pending && row.NotApplicable == "")
		j.kept++
		kept = append(kept, row)
	}
	return kept
}

func (j *joiner) lists(label, task string) bool {
	return slices.ContainsFunc(j.suite.Rows, func(row suite.Row) bool { return row.Label == label && row.Runs(task) })
}

// runDifference names what keeps any row of the earlier run from standing beside this one's, or is empty.
func (j *joiner) runDifference() string {
	switch old, own := j.earlier, j.own; {
	case old.Suite != own.Suite:
		return "its suite"
	case old.Full != own.Full:
		return "--full"
	case old.Seeds != own.Seeds:
		return "its seeds"
	case old.Trials != own.Trials:
		return "its tuning trials"
	case old.Studies != own.Studies:
		return "its studies"
	case own.Trials > 0 && (old.Tuner != own.Tuner || old.TunerVersion != own.TunerVersion || old.TuningSeed != own.TuningSeed):
		return "its tuner or tuning seed"
	}
	return ""
}

func (j *joiner) tableDifference(old store.Task, own *table) string {
	switch {
	case own == nil && slices.ContainsFunc(j.tables, func(t *table) bool { return t.entry.Name == old.SuiteName() }):
		return "the values that it sweeps"
	case own == nil:
	case old.Steps != own.Steps || old.TuningSteps != own.TuningSteps || old.TimeBudget != own.TimeBudget:
		return "its length"
	case old.Metric != own.Metric:
		return "its metric"
	case store.Differ(old.Problem, own.Problem):
		return "its task or data"
	case !slices.Equal(old.Recipe, own.Recipe):
		return "its recipe"
	}
	return ""
}

// trialDifference compares a row's own results with the table: they record more than the manifest does.
func trialDifference(row store.Row, own *table) string {
	trials := slices.Concat(row.Final, row.Tuning)
	i := slices.IndexFunc(trials, func(t store.Trial) bool { return t.Result != nil })
	if own == nil || i < 0 {
		return ""
	}
	old := trials[i].Result.Key
	for _, c := range own.cells {
		switch {
		case old.Problem != own.fingerprint(row.Precision) || old.Probe != c.template.trial.Key().Probe:
			return "its task or data"
		case c.row.Rerun.Stretch() == row.Rerun.Stretch() && c.row.Budget != row.Budget && min(c.row.Budget.Seconds, row.Budget.Seconds) > 0:
			return "its tuning budget"
		case exceeds(row, c.template.Limits.TimeLimit):
			return "its time limit"
		}
	}
	return ""
}

// exceeds reports whether an earlier row would have ended otherwise under this time limit.
func exceeds(row store.Row, limit time.Duration) bool {
	return slices.ContainsFunc(row.Final, func(t store.Trial) bool {
		if t.Result == nil || t.Result.TimeLimit == limit.Seconds() {
			return false
		}
		return t.Result.Status == store.Timeout || limit > 0 && t.Result.Seconds > limit.Seconds()
	})
}

// inSuiteOrder sorts items as the suite lists their names. Those that it doesn't list come last.
func inSuiteOrder[T any](items []T, names []string, name func(T) string) {
	fromEnd := map[string]int{}
	for i, name := range names {
		fromEnd[name] = len(names) - i
	}
	slices.SortStableFunc(items, func(a, b T) int { return cmp.Compare(fromEnd[name(b)], fromEnd[name(a)]) })
}

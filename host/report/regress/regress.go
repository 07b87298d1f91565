// Package regress compares two runs row by row, and finds what got worse.
//
// Six seeds can't carry a correction for hundreds of tests, so chance is kept
// out another way: a row whose bits are the same has not changed and is not
// tested, and timings, which always vary, count only on request.
package regress

import (
	"cmp"
	"maps"
	"slices"

	"github.com/optzoo/optzoo/host/report/analysis"
	"github.com/optzoo/optzoo/host/report/figure"
	"github.com/optzoo/optzoo/host/report/stats"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite/metric"
	"github.com/optzoo/optzoo/internal/usage"
)

// Options say what counts as a regression.
type Options struct {
	// Threshold is the fraction by which a row may get worse.
	Threshold float64
	// Timings makes the time per step count too.
	Timings bool
}

// Outcome is what became of a row. The order is that of the table, gravest first.
type Outcome int

// The outcomes. Those up to Slower fail the comparison.
const (
	NewFailure Outcome = iota
	Incomplete
	Regression
	Slower
	Tolerated
	Improved
	Inconclusive
	Unchanged
	Added
	Removed
	SameBits
)

func (o Outcome) String() string {
	return [...]string{
		"new failure", "results missing", "regression", "slower", "worse within the threshold",
		"improved", "too few seeds", "no significant change", "only in new", "only in old", "same bits",
	}[o]
}

// Fails reports whether the outcome should stop a change from being merged.
func (o Outcome) Fails() bool { return o <= Slower }

// Change is one optimizer on one task, in both runs.
type Change struct {
	Task, Label string
	Metric      metric.Metric
	// Old or New is nil if only the other run has the row.
	Old, New *analysis.Row
	Outcome  Outcome
	// Detail explains a new failure.
	Detail string
	// Worsening is the relative growth of the loss, or of the error rate for an
	// accuracy, paired by seed. Its N is 0 if the bits are the same.
	Worsening stats.Summary
	// Time is nil unless both rows have timings.
	Time *stats.Shift
}

// Comparison is the changes between two runs, gravest first.
type Comparison struct {
	Options
	OldDir, NewDir string
	Changes        []Change
	// Warnings name the differences in machine and settings, which may explain a change.
	Warnings []string
}

// Compare matches the rows of two runs by task and optimizer. Runs without a row in common are a usage error.
func Compare(oldRun, newRun *store.Run, options Options) (*Comparison, error) {
	before, after := analysis.New(oldRun), analysis.New(newRun)
	c := &Comparison{Options: options, OldDir: oldRun.Dir, NewDir: newRun.Dir, Changes: match(before, after)}
	if !slices.ContainsFunc(c.Changes, func(change Change) bool { return change.Old != nil && change.New != nil }) {
		return nil, usage.Errorf("%s (suite %q) and %s (suite %q) have no task and optimizer in common",
			oldRun.Dir, oldRun.Suite, newRun.Dir, newRun.Suite)
	}
	for i := range c.Changes {
		c.Changes[i].judge(options)
	}
	c.Warnings = c.findWarnings(before, after)
	slices.SortStableFunc(c.Changes, func(a, b Change) int { return cmp.Compare(a.Outcome, b.Outcome) })
	return c, nil
}

// Failing counts the changes that fail the comparison.
func (c *Comparison) Failing() int {
	count := 0
	for _, change := range c.Changes {
		if change.Outcome.Fails() {
			count++
		}
	}
	return count
}

func match(before, after *analysis.Study) []Change {
	find := func(study *analysis.Study, task, label string) *analysis.Row {
		if found := study.Task(task); found != nil {
			return found.Row(label)
		}
		return nil
	}
	var changes []Change
	for _, study := range []*analysis.Study{after, before} {
		for _, task := range study.Tasks {
			for _, row := range task.Rows {
				change := Change{Task: task.Name, Label: row.Label, Metric: task.Metric}
				change.Old, change.New = find(before, task.Name, row.Label), find(after, task.Name, row.Label)
				if study == after || change.New == nil {
					changes = append(changes, change)
				}
			}
		}
	}
	return changes
}

func (c *Change) judge(options Options) {
	if c.New == nil {
		c.Outcome = Removed
		return
	}
	c.Outcome = Added
	if c.Old != nil {
		c.Outcome = c.judgeScore(options.Threshold)
		if shift, ok := c.New.TimeAgainst(c.Old); ok {
			c.Time = &shift
		}
	}
	if options.Timings && c.Time != nil && c.Time.Sign() > 0 && c.Time.Change > options.Threshold {
		c.Outcome = min(c.Outcome, Slower)
	}
	if c.New.NotApplicable == "" && (c.New.Missing > 0 || len(c.New.Results) == 0) {
		c.Outcome = Incomplete
	}
	if c.Detail = c.newFailure(); c.Detail != "" {
		c.Outcome = NewFailure
	}
}

func (c *Change) judgeScore(threshold float64) Outcome {
	if c.sameBits() {
		return SameBits
	}
	if len(c.Old.Results) == 0 {
		return Added
	}
	c.Worsening = c.worsening(c.Old, c.New)
	if !maps.Equal(c.Old.Settings, c.New.Settings) { // or else both missed the best settings by the same
		c.Worsening = analysis.WithTuningNoise(c.Old, c.New, c.worsening)
	}
	switch {
	case !c.Worsening.Enough():
		return Inconclusive
	case c.Worsening.Sign() < 0:
		return Improved
	case c.Worsening.Sign() == 0:
		return Unchanged
	case c.Worsening.Median > threshold:
		return Regression
	}
	return Tolerated
}

func (c *Change) worsening(old, now *analysis.Row) stats.Summary {
	return stats.Paired(c.badness(old), c.badness(now), func(before, after float64) float64 {
		if now.Task.Tied(c.Metric, before, after) {
			return 0
		}
		return stats.Relative(before, after)
	})
}

// badness is the loss, or one less the accuracy: a fall from 98% to 96% is small, but doubles the errors.
func (c *Change) badness(row *analysis.Row) stats.Sample {
	sample := row.Sample(c.Metric)
	if c.Metric.IsAccuracy() {
		for seed, accuracy := range sample {
			sample[seed] = 1 - accuracy
		}
	}
	return sample
}

// sameBits reports whether the seeds that both runs have ended alike, in weights and in score.
func (c *Change) sameBits() bool {
	old := bySeed(c.Old)
	shared := c.Old.NotApplicable != "" && c.New.NotApplicable != ""
	for _, now := range c.New.Results {
		then := old[now.Key.Seed]
		if then == nil {
			continue
		}
		shared = true
		if then.Status != now.Status || then.Weights != now.Weights || then.Final[c.Metric] != now.Final[c.Metric] {
			return false
		}
	}
	return shared
}

// newFailure describes the first failure that the old run did not have. A seed
// that the old run lacks is excused only if the row was failing already.
func (c *Change) newFailure() string {
	if c.New.NotApplicable != "" && c.Old != nil && c.Old.NotApplicable == "" {
		return "no longer applies: " + c.New.NotApplicable
	}
	old := bySeed(c.Old)
	for _, now := range c.New.Results {
		known := c.Old != nil && c.Old.Failures() > 0
		if then := old[now.Key.Seed]; then != nil {
			// A crash is a fault of the code, which an earlier divergence does not excuse.
			known = then.Status == now.Status || then.Status != store.OK && now.Status != store.Crashed
		}
		if now.Status != store.OK && !known {
			return figure.Failure(now)
		}
	}
	return ""
}

func bySeed(row *analysis.Row) map[uint64]*store.Result {
	results := map[uint64]*store.Result{}
	if row != nil {
		for _, result := range row.Results {
			results[result.Key.Seed] = result
		}
	}
	return results
}

func (c *Change) name() string { return c.Task + "/" + c.Label }

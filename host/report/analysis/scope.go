package analysis

import (
	"cmp"
	"math"
	"slices"

	"github.com/optzoo/optzoo/host/suite"
)

// Coverage sets what a check rests on beside what its claim's scope asks for. It is zero for a claim without one.
type Coverage struct {
	// Outside is true of a task that the scope does not name.
	Outside bool
	// OtherBatch is true of a run at another batch size than the suite's.
	OtherBatch bool
	// OtherPrecision is the run's, if it is not the suite's.
	OtherPrecision string
	// Absent names a row that was not run, and Untuned one that is untuned while the other is not.
	Absent, Untuned string
	// Steps is the length of the shorter row's trials, and Tuning the budget of the less tuned one, in final trials.
	Steps, NeededSteps   int
	Tuning, NeededTuning float64
}

// Short reports whether the trials were too short to test the claim.
func (c Coverage) Short() bool { return c.Steps < c.NeededSteps }

// Undertuned reports whether a row had too little tuning to test the claim.
func (c Coverage) Undertuned() bool { return c.Tuning < c.NeededTuning*(1-1e-9) }

// Counts reports whether the check is a test of the claim.
func (c Coverage) Counts() bool {
	return !c.Outside && !c.OtherBatch && c.OtherPrecision == "" && c.Absent == "" && c.Untuned == "" && !c.Short() && !c.Undertuned()
}

func (c *Check) cover(claim suite.Claim, task *Task) {
	scope := claim.Scope
	if scope == nil {
		return
	}
	coverage := Coverage{
		Outside: !slices.Contains(scope.Tasks, task.SuiteName()), OtherBatch: task.OtherBatch, OtherPrecision: task.OtherPrecision, Untuned: c.Untuned,
		NeededSteps: cmp.Or(scope.Steps, task.FullSteps), NeededTuning: scope.Tuning,
	}
	steps, tuning := math.Inf(1), math.Inf(1)
	for _, label := range c.labels() {
		row := task.rowUnder(claim, label)
		if row == nil {
			coverage.Absent = label
		} else if row.NotApplicable == "" {
			tuning = min(tuning, row.TuningBudget())
			if taken := row.StepsTaken(); taken.N > 0 {
				steps = min(steps, taken.Median)
			}
		}
	}
	// Where no row has a length or a budget, they fall short of nothing.
	coverage.Steps, coverage.Tuning = int(min(steps, float64(coverage.NeededSteps))), min(tuning, scope.Tuning)
	c.Coverage = coverage
}

// outlook gathers the verdicts on a scope's cases twice: were all that the run leaves unknown to hold, and were it to fail.
type outlook struct{ best, worst map[Verdict]int }

func newOutlook() outlook { return outlook{map[Verdict]int{}, map[Verdict]int{}} }

// add takes the checks of one case, and returns the verdict on it.
func (o outlook) add(checks []Check) Verdict {
	parts := newOutlook()
	for _, check := range checks {
		if check.Coverage.Counts() {
			parts.count(check.Verdict, check.Verdict)
		} else {
			parts.countUnknown()
		}
	}
	o.count(quantify(suite.All, parts.best), quantify(suite.All, parts.worst))
	return parts.verdict(suite.All)
}

func (o outlook) count(best, worst Verdict) {
	o.best[best]++
	o.worst[worst]++
}

func (o outlook) countUnknown() { o.count(Holds, Fails) }

// verdict is NotTested if what is unknown could change it.
func (o outlook) verdict(on suite.Quantifier) Verdict {
	if best := quantify(on, o.best); best == quantify(on, o.worst) {
		return best
	}
	return NotTested
}

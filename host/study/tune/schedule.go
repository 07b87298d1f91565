package tune

import (
	"math"

	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite"
)

// rungs are the lengths of trial short of the longest, each with its part of the budget. Both are shares.
// These and the other constants of suite.Refine were set on the development problems of peer/tuners.
var rungs = []struct{ length, budget float64 }{{1. / 8, 0.1}, {1. / 4, 0.12}, {1. / 2, 0.26}}

const (
	// leastRuns is the fewest of its longest trials that a budget is to be worth. A smaller one shortens them.
	leastRuns = 5
	// mostTrialsPerRun bounds the trials that the rungs make of each of those.
	mostTrialsPerRun = 5
	// Screening has at most so many rounds, each of so many trials, of this share of the longest.
	screenRounds, screenSeeds, screenLength = 4, 8, 1. / 16
)

// longest is the length of the last trials of suite.Refine.
func (p Plan) longest() store.Length {
	budget := p.Budget()
	longest := p.part(p.Final, min(ratio(budget, p.Final)/leastRuns, 1))
	longest.Steps = min(longest.Steps, budget.Steps)
	return longest
}

// UsualTrials is about how many trials a search takes.
func (p Plan) UsualTrials(space Space) int {
	if p.Tuner != suite.Refine {
		return len(p.Sample(space))
	}
	top := p.longest()
	budget := ratio(p.Budget(), top)
	trials, left := 0, budget
	for _, rung := range rungs {
		each := ratio(p.part(top, rung.length), top)
		count := min(int(math.Round(rung.budget*budget/each)), space.mostAtARung())
		trials, left = trials+count, left-float64(count)*each
	}
	return trials + int(math.Round(left))
}

// mostAtARung is enough short trials to find the good part of the space. More would only fit their own length better.
func (s Space) mostAtARung() int { return 4 * (len(s) + 1) }

// part is a share of a length, but no less than MinSteps, which counts for nothing where lengths are in seconds.
func (p Plan) part(whole store.Length, share float64) store.Length {
	steps := max(floor(share*float64(whole.Steps)), p.MinSteps, 1)
	return store.Length{Steps: min(steps, whole.Steps), Seconds: share * whole.Seconds}
}

func ratio(a, b store.Length) float64 {
	if b.Seconds > 0 {
		return a.Seconds / b.Seconds
	}
	return float64(a.Steps) / float64(max(b.Steps, 1))
}

// floor forgives the rounding of a quotient that should be whole.
func floor(x float64) int { return int(math.Floor(x + 1e-9)) }

package tune

import (
	"math"

	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite"
)

// confirmingBudget is the least budget, in final trials, with which suite.Refine confirms. Two
// finalists from two seeds then take half of it; with less, they cost more than they gain.
const confirmingBudget = 8

// searchShares are the lengths of the trials of each round before the confirming one, as shares of a final trial.
var searchShares = []float64{1. / 16, 1. / 8, 1. / 4, 1. / 2}

// schedule divides the budget of suite.Refine. It is the same for every row.
type schedule struct {
	// search holds the rounds that explore and refine, each with the most trials that it can afford.
	search           []store.Round
	finalists, seeds int
	// screenSeeds is how many of the shortest trials the finalists, and one reserve, must first survive.
	screenSeeds int
}

func (s schedule) screened() int { return s.finalists + 1 }

// Explores is the number of points in the first round.
func (p Plan) Explores() int {
	if p.Tuner != suite.Refine {
		return p.Trials
	}
	return p.schedule().search[0].Count
}

// schedule gives a third of the budget to the finalists and an eighth to screening them, and the rest in
// equal parts to as many rounds as can each afford two trials. If not even two can, one round has suite.Halton's trials.
func (p Plan) schedule() schedule {
	var s schedule
	left := p.inFinals(p.Budget())
	if floor(left) >= confirmingBudget {
		trials := max(4, floor(left/3))
		s.seeds = floor(math.Sqrt(float64(trials)))
		s.finalists = trials / s.seeds
		screening := float64(s.screened()) * p.inFinals(p.part(searchShares[0]))
		s.screenSeeds = floor(left / 8 / screening)
		left -= float64(s.finalists*s.seeds) + float64(s.screenSeeds)*screening
	}
	for rounds := len(searchShares); rounds >= 2; rounds-- {
		s.search = nil
		for _, share := range searchShares[:rounds] {
			each := p.part(share)
			s.search = append(s.search, store.Round{Stage: store.Refine, Count: floor(left / float64(rounds) / p.inFinals(each)), Each: each})
		}
		if s.search[rounds-1].Count >= 2 {
			s.search[0].Stage = store.Explore
			return s
		}
	}
	only := store.Round{Stage: store.Explore, Count: p.Trials, Each: p.Short()}
	if least := p.leastSteps(); only.Each.Steps < least && p.Trials > 0 {
		only.Count, only.Each.Steps = max(1, p.Budget().Steps/least), least
	}
	return schedule{search: []store.Round{only}}
}

// part is a share of a final trial.
func (p Plan) part(share float64) store.Length {
	return store.Length{Steps: max(int(share*float64(p.Final.Steps)), p.leastSteps()), Seconds: share * p.Final.Seconds}
}

// leastSteps is the length of the shortest trial. MinSteps counts for nothing where the budget is in seconds.
func (p Plan) leastSteps() int {
	if p.Final.Seconds > 0 {
		return min(p.Final.Steps, 1)
	}
	return min(p.Final.Steps, max(p.MinSteps, 1))
}

// inFinals measures a length in final trials.
func (p Plan) inFinals(length store.Length) float64 {
	if p.Final.Seconds > 0 {
		return length.Seconds / p.Final.Seconds
	}
	return float64(length.Steps) / float64(p.Final.Steps)
}

// floor forgives the rounding of a quotient that should be whole.
func floor(x float64) int { return int(x * (1 + 1e-12)) }

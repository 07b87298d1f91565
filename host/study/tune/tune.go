// Package tune chooses the settings that a row tries, and the winner among them. It runs nothing,
// and a round depends only on the results of those before it, so where and in what order trials
// run can't change the winner.
package tune

import (
	"cmp"
	"math"
	"slices"

	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite"
)

// Tuner tunes one row.
type Tuner interface {
	// Next adds a round of trials to row.Tuning, whose results the caller fills in.
	// When there is none left, it sets the row's winner, and more is false.
	Next(row *store.Row) (round store.Round, more bool)
}

// Plan is what all the rows of a task are given.
type Plan struct {
	Tuner suite.Tuner
	Seed  int
	// Metric chooses the winner.
	Metric suite.Metric
	// The budget is Trials times the Share of a Final trial.
	Trials int
	Share  float64
	Final  store.Length
	// MinSteps lengthens the short trials of suite.Refine, at most to a Final one.
	MinSteps int
}

// New returns the plan's tuner for a space.
func (p Plan) New(space Space) Tuner {
	if p.Tuner == suite.Refine {
		return newRefiner(p, space)
	}
	return halton{p, space}
}

// Short is the length of a trial of suite.Halton.
func (p Plan) Short() store.Length {
	return store.Length{Steps: int(math.Ceil(p.Share * float64(p.Final.Steps))), Seconds: p.Share * p.Final.Seconds}
}

// Budget is the most that a row may spend.
func (p Plan) Budget() store.Length {
	short := p.Short()
	return store.Length{Steps: p.Trials * short.Steps, Seconds: float64(p.Trials) * short.Seconds}
}

// MostTrials bounds the number of one row's tuning trials.
func (p Plan) MostTrials() int {
	if p.Tuner != suite.Refine {
		return p.Trials
	}
	s := p.schedule()
	count := s.finalists*s.seeds + s.screened()*s.screenSeeds
	for _, round := range s.search {
		count += round.Count
	}
	return count
}

// Sample gives the trials of suite.Halton. They lie all over the space, and so also serve to check it before anything runs.
func (p Plan) Sample(space Space) (trials []store.Trial) {
	if len(space) == 0 || p.Trials == 0 {
		return nil
	}
	for _, point := range space.spread(p.Trials, p.Seed) {
		trials = append(trials, space.trial(point, p.trialSeed(0)))
	}
	return trials
}

// trialSeed is the nth seed of a tuning seed's trials. None is that of a final trial, nor another tuning seed's.
func (p Plan) trialSeed(n int) uint64 {
	const spacing = 10 * suite.MaxSeeds
	if p.Seed == 0 && n == 0 {
		return 0
	}
	return uint64(p.Seed+1)*spacing + uint64(n)
}

// halton tries points that are spread evenly over the space, in one round.
type halton struct {
	Plan
	space Space
}

func (h halton) Next(row *store.Row) (round store.Round, more bool) {
	if len(row.Tuning) > 0 {
		if ranked := rank(row.Tuning, h.Metric); len(ranked) > 0 {
			crown(row, ranked[0])
		}
		return round, false
	}
	row.Tuning = h.Sample(h.space)
	return store.Round{Stage: store.Explore, Count: len(row.Tuning), Each: h.Short()}, true
}

func endedWell(trial store.Trial) bool { return trial.Result != nil && trial.Result.Status == store.OK }

// rank gives the indexes of the trials that ended well, the best first.
func rank(trials []store.Trial, metric suite.Metric) []int {
	var ranked []int
	for i, trial := range trials {
		if endedWell(trial) {
			ranked = append(ranked, i)
		}
	}
	slices.SortStableFunc(ranked, func(a, b int) int {
		return compareScores(trials[a].Result.Final, trials[b].Result.Final, metric)
	})
	return ranked
}

// compareScores is negative if a is the better. Accuracies tie often, and then the loss on the same data decides.
func compareScores(a, b map[suite.Metric]float64, metric suite.Metric) int {
	order := cmp.Compare(a[metric], b[metric])
	if metric.HigherIsBetter() {
		order = -order
	}
	loss := metric.Split().Loss()
	return cmp.Or(order, cmp.Compare(a[loss], b[loss]))
}

func crown(row *store.Row, winner int) {
	row.Winner, row.Edges = &winner, edges(row.Space, row.Tuning, winner)
}

// edges marks the dimensions in which better values may lie outside the range:
// the winner is near an end, or no trial went further that way.
func edges(space []store.Dimension, trials []store.Trial, best int) []store.Edge {
	var marks []store.Edge
	for _, d := range space {
		if d.Choice || len(d.Values) == 1 {
			continue
		}
		value := trials[best].Point[d.Name]
		share := shareOf(d, value)
		high := share > 0.5
		further := slices.ContainsFunc(trials, func(other store.Trial) bool {
			return other.Point[d.Name] != value && (other.Point[d.Name] > value) == high
		})
		if !further || (d.Values == nil && min(share, 1-share) < edgeShare) {
			marks = append(marks, store.Edge{Name: d.Name, High: high})
		}
	}
	return marks
}

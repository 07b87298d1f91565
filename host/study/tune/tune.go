// Package tune chooses the settings that a row tries, and the winner among them. It runs nothing,
// and a round depends only on the results of those before it, so where and in what order trials
// run can't change the winner.
package tune

import (
	"math"

	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite"
	"github.com/optzoo/optzoo/host/suite/metric"
)

// Plan is what all the rows of a task are given.
type Plan struct {
	Tuner suite.Tuner
	Seed  int
	// Metric chooses the winner.
	Metric metric.Metric
	// The budget is Trials times the Share of a Final trial.
	Trials int
	Share  float64
	Final  store.Length
	// MinSteps lengthens the short trials of suite.Refine, at most to a Final one.
	MinSteps int
}

// Version changes whenever the plan's tuner would choose other trials from the same results.
func (p Plan) Version() int {
	if p.Tuner == suite.Refine {
		return 1
	}
	return 0
}

// Study gives the plan of the nth repeat of the tuning. No repeat shares a seed with another, whatever their tuning seeds.
func (p Plan) Study(n int) Plan {
	p.Seed += n * (suite.MaxTuningSeed + 1)
	return p
}

// Short is the length of a trial of suite.Halton.
func (p Plan) Short() store.Length {
	return store.Length{Steps: int(math.Ceil(p.Share * float64(p.Final.Steps))), Seconds: p.Share * p.Final.Seconds}
}

// Budget is the most that a search may spend.
func (p Plan) Budget() store.Length {
	short := p.Short()
	return store.Length{Steps: p.Trials * short.Steps, Seconds: float64(p.Trials) * short.Seconds}
}

// MostTrials bounds the number of a search's trials.
func (p Plan) MostTrials() int {
	if p.Tuner != suite.Refine || p.Trials == 0 {
		return p.Trials
	}
	return int(math.Ceil(mostTrialsPerRun*max(float64(p.Trials)*p.Share, leastRuns))) + screenRounds*screenSeeds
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

// Package surrogate models how a row's score depends on its hyperparameters and on the length of the run, with
// a Gaussian process over its tuning trials. The tuner asks it what to try next. Reports ask it which
// hyperparameters matter, and how much better a perfect search might have done.
package surrogate

import (
	"math"

	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite/metric"
)

// The work of a fit grows as the cube of its trials, so it takes at most so many: to find the kernel, and then to predict.
const mostForKernel, mostForPrediction = 48, 96

// Model is what some tuning trials say of their space.
type Model struct {
	*process
	measure scale
	all     []observation
	// reference is the latest group of the length that is asked about, or the nearest to it.
	// Its best logError and the warp turn f back into a score.
	reference group
	best      float64
	warp      warp
	noiseless bool
}

// Fit models the trials, to answer for runs of one length. It returns nil if none of them ended well.
func Fit(space []store.Dimension, trials []store.Trial, measure metric.Metric, length store.Length, bowl Bowl) *Model {
	m := &Model{measure: scaleOf(trials, measure)}
	m.all = observe(space, trials, m.measure)
	nearest := math.Inf(1)
	for _, o := range m.all {
		if !o.failed() && o.distance(length) <= nearest {
			m.reference, nearest = o.group, o.distance(length)
		}
	}
	if math.IsInf(nearest, 1) {
		return nil
	}
	m.noiseless = repeatsExactly(m.all, trials)
	observations := comparable(m.all, m.reference)
	warp, best := applyWarp(observations)
	m.warp, m.best = warp, best[m.reference]
	m.process = condition(fitKernel(space, bowl, thin(observations, mostForKernel, length)), thin(observations, mostForPrediction, length))
	return m
}

// repeatsExactly reports whether a point ran from two seeds, and ended at the very same weights.
func repeatsExactly(all []observation, trials []store.Trial) bool {
	seedOf := map[[2]string]uint64{}
	for _, o := range all {
		weights := trials[o.trial].Result.Weights
		key := [2]string{o.id, weights}
		if seed, seen := seedOf[key]; seen && weights != "" && seed != o.group.seed {
			return true
		}
		seedOf[key] = o.group.seed
	}
	return false
}

// Noiseless reports whether the seed has been seen to change nothing.
func (m *Model) Noiseless() bool { return m.noiseless }

// Agreement is the correlation between the scores of runs of two lengths.
func (m *Model) Agreement(a, b store.Length) float64 {
	return math.Exp(-m.drift * math.Abs(logLength(a)-logLength(b)))
}

package tune

import (
	"cmp"

	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite/metric"
)

// halton tries points that are spread evenly over the space, in one round. The best score wins.
func (p Plan) halton(s *Search, run func(store.Round) bool) {
	s.Trials = p.Sample(s.space)
	if run(store.Round{Stage: store.Explore, Count: len(s.Trials), Each: p.Short()}) {
		s.Winner = bestScore(s.Trials, p.Metric)
	}
}

// bestScore gives the index of the best trial that ended well, if any did.
func bestScore(trials []store.Trial, measure metric.Metric) (best *int) {
	for i, trial := range trials {
		if endedWell(trial) && (best == nil || compareScores(trial.Result.Final, trials[*best].Result.Final, measure) < 0) {
			best = &i
		}
	}
	return best
}

// compareScores is negative if a is the better. Accuracies tie often, and then the loss on the same data decides.
func compareScores(a, b map[metric.Metric]float64, measure metric.Metric) int {
	order := cmp.Compare(a[measure], b[measure])
	if measure.HigherIsBetter() {
		order = -order
	}
	loss := measure.Split().Loss()
	return cmp.Or(order, cmp.Compare(a[loss], b[loss]))
}

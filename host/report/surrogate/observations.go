package surrogate

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite/metric"
)

// Position is a point of a search space: in each dimension a share of the range, or the place of a choice in its list.
type Position []float64

// PositionOf gives that of a tuning trial.
func PositionOf(space []store.Dimension, trial store.Trial) Position {
	x := make(Position, len(space))
	for i, d := range space {
		if d.Choice {
			x[i] = float64(slices.Index(d.Values, trial.Choices[d.Name]))
		} else {
			x[i] = d.Share(trial.Point[d.Name])
		}
	}
	return x
}

// ID is the same for equal positions.
func (x Position) ID() string { return fmt.Sprint([]float64(x)) }

// input is where the process is observed or asked.
type input struct {
	x Position
	// logLength is the logarithm of the run's steps, or of its seconds under a time budget.
	logLength float64
}

// group is the trials of one length and one seed. Only within a group can scores be compared.
type group struct {
	logLength float64
	seed      uint64
}

// observation is a tuning trial as the model sees it.
type observation struct {
	input
	group group
	// id is that of its Position, and trial its place among those given to Fit.
	id    string
	trial int
	// logError is infinite after a failure, and y is what the process models.
	logError, y float64
}

func (o observation) failed() bool { return math.IsInf(o.logError, 1) }

// distance is how far the trial's length is from another, on a log scale.
func (o observation) distance(length store.Length) float64 {
	return math.Abs(o.logLength - logLength(length))
}

func logLength(length store.Length) float64 {
	return math.Log(cmp.Or(length.Seconds, float64(length.Steps), 1))
}

// observe lists the trials that have a result.
func observe(space []store.Dimension, trials []store.Trial, measure scale) (all []observation) {
	for i, trial := range trials {
		if trial.Result == nil {
			continue
		}
		x, length := PositionOf(space, trial), logLength(trial.Result.Key.Length())
		all = append(all, observation{
			input: input{x, length}, group: group{length, trial.Seed},
			id: x.ID(), trial: i, logError: measure.logError(trial.Result),
		})
	}
	return all
}

const (
	// leastLoss and leastErrorRate keep the logarithm of a perfect score finite, and near that of a good one.
	leastLoss, leastErrorRate = 1e-14, 1e-3
	// Accuracies tie often, and the loss then decides.
	tieBreaker = 1e-4
)

// scale is a metric, as the model sees it.
type scale struct {
	metric.Metric
	// signed says that a loss goes below zero, as a user's own may. It is then taken to be a logarithm already.
	signed bool
}

func scaleOf(trials []store.Trial, measure metric.Metric) scale {
	return scale{measure, slices.ContainsFunc(trials, func(t store.Trial) bool { return t.Result != nil && t.Result.Final[measure] < 0 })}
}

// logError is the logarithm of the loss or of the error rate. Differences of it are free of the task's scale.
func (s scale) logError(result *store.Result) float64 {
	score, scored := result.Final[s.Metric]
	switch {
	case !scored:
		return math.Inf(1)
	case s.IsAccuracy():
		return math.Log(1-score+leastErrorRate) + tieBreaker*math.Log(max(result.Final[s.Split().Loss()], 0)+leastLoss)
	case s.signed:
		return score
	}
	return math.Log(max(score, 0) + leastLoss)
}

// scoreOf is the inverse of logError, but for the breaking of ties.
func (s scale) scoreOf(logError float64) float64 {
	switch {
	case s.IsAccuracy():
		return min(max(1+leastErrorRate-math.Exp(logError), 0), 1)
	case s.signed:
		return logError
	}
	return max(math.Exp(logError)-leastLoss, 0)
}

// comparable leaves out each trial that is alone in its group, unless that is the reference. A failure needs no
// other trial to be judged by, so one in a group that has only failures moves to the reference.
func comparable(all []observation, reference group) (kept []observation) {
	size, sound := map[group]int{}, map[group]bool{}
	for _, o := range all {
		size[o.group]++
		sound[o.group] = sound[o.group] || !o.failed()
	}
	for _, o := range all {
		if !sound[o.group] {
			o.group, o.logLength = reference, reference.logLength
		}
		if o.group == reference || size[o.group] > 1 {
			kept = append(kept, o)
		}
	}
	return kept
}

// thin keeps at most n observations: half are the best of those nearest to a length, and half are spread evenly over the rest.
func thin(observations []observation, n int, length store.Length) []observation {
	if len(observations) <= n {
		return observations
	}
	ranked := slices.SortedStableFunc(slices.Values(observations), func(a, b observation) int {
		return cmp.Or(cmp.Compare(a.distance(length), b.distance(length)), cmp.Compare(a.y, b.y))
	})
	kept, rest := slices.Clone(ranked[:n/2]), ranked[n/2:]
	for i := range n - n/2 {
		kept = append(kept, rest[i*len(rest)/(n-n/2)])
	}
	return kept
}

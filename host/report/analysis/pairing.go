package analysis

import (
	"math"

	"github.com/optzoo/optzoo/host/report/stats"
	"github.com/optzoo/optzoo/host/suite/metric"
	"github.com/optzoo/optzoo/internal/finite"
)

const (
	// epsilon is the gap between 1 and the next float32.
	epsilon = 0x1p-23
	// largestScale bounds what a first loss says of the targets' size: past it, the first weights may be to blame.
	largestScale = 1e4
)

func (t *Task) findFirstLoss() float64 {
	var losses []float64
	for _, result := range t.Results() {
		if history := result.History.Scores[metric.TrainLoss]; len(history) > 0 {
			losses = append(losses, history[0])
		}
	}
	return stats.Summarize(losses).Median
}

// floor is the loss that float32 can't tell from zero: that of outputs which are each off by one
// rounding, where the first loss stands for the square of their size. Other metrics have none.
func (t *Task) floor(measure metric.Metric) float64 {
	if !measure.Is(metric.Score) || measure.IsAccuracy() {
		return 0
	}
	return epsilon * epsilon * min(max(t.firstLoss, 0), largestScale)
}

// Tied reports whether two values of a metric differ by no more than the rounding of float32.
func (t *Task) Tied(measure metric.Metric, a, b float64) bool {
	if !finite.Is(a) || !finite.Is(b) {
		return false
	}
	// It is the residuals that are rounded, and a loss is their square.
	return math.Abs(a-b) <= epsilon*max(math.Abs(a), math.Abs(b)) || math.Abs(math.Sqrt(a)-math.Sqrt(b)) <= math.Sqrt(t.floor(measure))
}

// pairing compares two samples of a metric seed by seed.
type pairing struct {
	task    *Task
	measure metric.Metric
	// ratio asks for the logarithm of the quotient in place of the difference. Both are symmetric about zero.
	ratio bool
	// unordered says that a failure is neither the highest nor the lowest value.
	unordered bool
}

// change is NaN for the ratio of values of opposite signs.
func (p pairing) change(base, other float64) float64 {
	switch floor := p.task.floor(p.measure); {
	case p.task.Tied(p.measure, base, other):
		return 0
	case !p.ratio || !finite.Is(base) || !finite.Is(other):
		return stats.Difference(base, other)
	case floor > 0: // or else a loss would be infinitely worse than one that rounds to zero
		return math.Log(max(other, floor) / max(base, floor))
	}
	return math.Log(other / base)
}

// effect summarizes the change on each seed. A seed on which it can't be
// known, as when both sides failed, widens the interval both ways.
func (p pairing) effect(base, other stats.Sample) stats.Summary {
	assuming := func(unknown float64) stats.Summary {
		return stats.Paired(base, other, func(from, to float64) float64 {
			change := p.change(from, to)
			bothFailed := !finite.Is(from) && !finite.Is(to)
			oneFailed := !finite.Is(from) || !finite.Is(to)
			if bothFailed || oneFailed && p.unordered || math.IsNaN(change) {
				return unknown
			}
			return change
		})
	}
	effect := assuming(0)
	effect.Low, effect.High = assuming(math.Inf(-1)).Low, assuming(math.Inf(1)).High
	return effect
}

// rounded reports whether some seed ties for want of precision, and not because both rows computed the same.
func (p pairing) rounded(base, other stats.Sample) bool {
	for seed, from := range base {
		to, paired := other[seed]
		if paired && p.task.Tied(p.measure, from, to) && (from != to || math.Abs(from) < p.task.floor(p.measure)) {
			return true
		}
	}
	return false
}

package surrogate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// warp maps a gap in logError from the best of a group to y = log(1 + gap/unit), where the unit is the median gap.
// That keeps the small differences among good points from being lost beside the bad ones, whatever the task's scale.
type warp struct {
	unit float64
	// worst is the highest y of a trial that ended well, before squeezing, and at least the knee. A failure counts as that.
	worst float64
}

// A wild score would drown out the rest, so those above the knee are squeezed to end at the ceiling.
const knee, ceiling = 2, 3

// applyWarp sets each y, and returns the best logError of each group.
func applyWarp(observations []observation) (w warp, best map[group]float64) {
	best, sound := map[group]float64{}, 0
	for _, o := range observations {
		if least, known := best[o.group]; !known || o.logError < least {
			best[o.group] = o.logError
		}
	}
	var gaps []float64
	for _, o := range observations {
		if gap := o.logError - best[o.group]; !o.failed() {
			if sound++; gap > 0 {
				gaps = append(gaps, gap)
			}
		}
	}
	const leastUnit, unknownUnit = 1e-9, 0.1
	w = warp{leastUnit, knee}
	if slices.Sort(gaps); len(gaps) > 0 {
		w.unit = max(w.unit, stat.Quantile(0.5, stat.Empirical, gaps, nil))
		w.worst = max(w.worst, math.Log1p(gaps[len(gaps)-1]/w.unit))
	} else if sound <= len(best) { // no two scores could be compared, which is not the same as a tie
		w.unit = unknownUnit
	}
	for i, o := range observations {
		y := min(math.Log1p((o.logError-best[o.group])/w.unit), w.worst)
		observations[i].y = min(y, knee+(y-knee)/w.squeeze())
	}
	return w, best
}

func (w warp) squeeze() float64 { return max((w.worst-knee)/(ceiling-knee), 1) }

// gap is the inverse of the warp, up to a little beyond the worst score.
func (w warp) gap(y float64) float64 {
	return w.unit * math.Expm1(min(max(y, knee+(y-knee)*w.squeeze()), w.worst+1))
}

// slope is that of gap, below the knee.
func (w warp) slope(y float64) float64 { return w.unit * math.Exp(y) }

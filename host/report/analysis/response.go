package analysis

import (
	"slices"
	"strconv"

	"github.com/optzoo/optzoo/host/report/surrogate"
	"github.com/optzoo/optzoo/host/store"
)

// shownStudy is the one that plots show: the first that has a winner.
func (r *Row) shownStudy() int {
	if r.Winner == nil {
		return 0
	}
	return r.Tuning[*r.Winner].Study
}

// Progress gives, after each trial of the row's shown study, the budget spent in final trials, and the best
// score among the points tried by then. Trials differ in length, so each score is the model's, at TunedAt.
func (r *Row) Progress() (spent, best []float64) {
	if r.model() == nil {
		return nil, nil
	}
	direction, total := Direction(r.Task.Metric), 0.0
	leading := direction.Worst()
	for i, trial := range r.Tuning {
		if trial.Study != r.shownStudy() || trial.Result == nil {
			continue
		}
		if score := r.Expected(i); trial.Result.Status == store.OK && direction.Gain(score) > direction.Gain(leading) {
			leading = score
		}
		total += inFinalTrials(trial.Result.Key.Length(), r.Task.Task)
		spent, best = append(spent, total), append(best, leading)
	}
	return spent, best
}

// Expected is the model's score for the point of a tuning trial. The row must have a Response or Progress.
func (r *Row) Expected(trial int) float64 {
	x := surrogate.PositionOf(r.Space, r.Tuning[trial])
	return r.model().Estimates(x, x)[0].Score
}

// Response is the model's score along one of the row's dimensions, with the others held at the winner's values.
// The values of a dimension of choices are their places in its list.
func (r *Row) Response(dimension int) (values []float64, scores []surrogate.Estimate) {
	if r.Winner == nil || r.model() == nil || len(r.Space[dimension].Values) == 1 {
		return nil, nil
	}
	const steps = 32
	d, winner := r.Space[dimension], surrogate.PositionOf(r.Space, r.Tuning[*r.Winner])
	var positions []surrogate.Position
	add := func(coordinate, value float64) {
		x := slices.Clone(winner)
		x[dimension] = coordinate
		positions, values = append(positions, x), append(values, value)
	}
	for place, text := range d.Values {
		if value, _ := strconv.ParseFloat(text, 64); d.Choice {
			add(float64(place), float64(place))
		} else {
			add(d.Share(value), value)
		}
	}
	for step := 0.0; d.Values == nil && step <= steps; step++ {
		add(step/steps, d.Along(step/steps))
	}
	return values, r.model().Estimates(winner, positions...)
}

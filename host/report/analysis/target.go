package analysis

import (
	"math"
	"slices"

	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite/metric"
)

// findGoal is the suite's target, or else the worst final score of a successful seed of the baseline.
// Half of its seeds would miss their own median.
// A seed that ended no better than it began is left out, as it would set a goal that takes no training.
func (t *Task) findGoal() *float64 {
	baseline := t.Row(t.Baseline)
	if t.Target != nil || baseline == nil {
		return t.Target
	}
	var goal *float64
	for _, result := range baseline.Results {
		scores := anchored(result, t.Metric)
		if result.Status != store.OK || len(scores) == 0 {
			continue
		}
		if last := scores[len(scores)-1]; Direction(t.Metric).Gain(last-scores[0]) > 0 {
			goal = t.easier(goal, &last)
		}
	}
	return goal
}

// easier picks the goal that takes less to reach. Either may be nil.
func (t *Task) easier(a, b *float64) *float64 {
	if a == nil || b != nil && Direction(t.Metric).Gain(*b-*a) < 0 {
		return b
	}
	return a
}

// sampled reports whether a history scored other rows than the final score did.
func sampled(result *store.Result, score metric.Metric) bool {
	scores := result.History.Scores[score]
	final, measured := result.Final[score]
	return measured && len(scores) > 0 && scores[len(scores)-1] != final
}

// Sampled reports whether any cost to the target was read from a history that had to be moved to end at its final score.
func (t *Task) Sampled() bool {
	return slices.ContainsFunc(t.Results(), func(result *store.Result) bool { return sampled(result, t.Metric) })
}

// anchored is a score's history, moved so that it ends at the final score. A fixed sample is
// easier or harder than its data set all along: by some points of accuracy, or by a factor of a loss.
func anchored(result *store.Result, score metric.Metric) []float64 {
	scores := result.History.Scores[score]
	if !sampled(result, score) {
		return scores
	}
	last, final := scores[len(scores)-1], result.Final[score]
	moved := make([]float64, len(scores))
	for i, value := range scores {
		if score.IsAccuracy() || last <= 0 || final <= 0 {
			moved[i] = value - last + final
		} else {
			moved[i] = value / last * final
		}
	}
	return moved
}

// costToTarget is the cost up to the step at which the history first crosses the goal.
func (t *Task) costToTarget(result *store.Result, cost metric.Metric) (value float64, ok bool) {
	history, scores := result.History, anchored(result, t.Metric)
	if t.Goal == nil || len(scores) == 0 {
		return 0, false
	}
	after := slices.IndexFunc(scores, func(score float64) bool {
		return Direction(t.Metric).Gain(score-*t.Goal) >= 0 || t.Tied(t.Metric, score, *t.Goal)
	})
	if after < 0 {
		return math.Inf(1), true
	}

	before, part := max(after-1, 0), 1.0
	span := float64(history.Steps[after] - history.Steps[before])
	if span > 0 {
		const slack = 1e-9 // so that a crossing on a whole step isn't rounded up to the next
		part = max(math.Ceil(span*crossing(t.Metric, scores[before], scores[after], *t.Goal)-slack), 1) / span
	}
	switch cost {
	case metric.StepsToTarget:
		return float64(history.Steps[before]) + math.Round(part*span), true
	case metric.GradientsToTarget:
		return between(history.Gradients[before], history.Gradients[after], part), true
	}
	return between(history.Seconds[before], history.Seconds[after], part), true
}

// crossing is how far along from one score to the next the goal lies. As on a plot, a loss runs straight on a log scale.
func crossing(score metric.Metric, from, to, goal float64) float64 {
	if !score.IsAccuracy() && min(from, to, goal) > 0 {
		from, to, goal = math.Log(from), math.Log(to), math.Log(goal)
	}
	return min((goal-from)/(to-from), 1)
}

func between(from, to, part float64) float64 { return to - (1-part)*(to-from) }

// ArrivesUnseen reports whether most seeds passed the target before their first evaluation after
// the start. A curve bends the most there, so interpolation can be far off.
func (r *Row) ArrivesUnseen() bool {
	unseen := 0
	for _, result := range r.Results {
		steps, _ := r.Task.Value(result, metric.StepsToTarget)
		if evaluated := result.History.Steps; len(evaluated) > 1 && steps > 0 && steps < float64(evaluated[1]) {
			unseen++
		}
	}
	return 2*unseen > len(r.Results)
}

package analysis

import (
	"math"

	"github.com/optzoo/optzoo/host/report/stats"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite"
)

// TuningScores gives the score by which each tuning trial was judged, in the
// order drawn: the worst value for a failure, and NaN where there is no result.
func (r *Row) TuningScores() []float64 {
	scores := make([]float64, len(r.Tuning))
	for i, trial := range r.Tuning {
		scores[i] = math.NaN()
		if trial.Result == nil {
			continue
		}
		if score, ok := r.Task.Value(trial.Result, r.Task.Metric.TunedOn()); ok {
			scores[i] = score
		}
	}
	return scores
}

// BestSoFar gives the best of the first 1, 2, … tuning scores.
func (r *Row) BestSoFar() []float64 {
	direction := Direction(r.Task.Metric)
	best := direction.Worst()
	scores := r.TuningScores()
	for i, score := range scores {
		if direction.Gain(score) > direction.Gain(best) {
			best = score
		}
		scores[i] = best
	}
	return scores
}

// StableRate brackets the largest rate that the row bears. Median and Low are
// the largest rate at which a tuning trial lowered the training loss, or zero.
// High is the next larger rate that was tried, or infinite. N counts the trials.
func (r *Row) StableRate() stats.Summary {
	limit := stats.Summary{High: math.Inf(1)}
	var rates []float64
	for _, trial := range r.Tuning {
		if rate, searched := trial.Point["lr"]; searched && trial.Result != nil {
			rates = append(rates, rate)
			if descended(trial.Result) {
				limit.Low = max(limit.Low, rate)
			}
		}
	}
	for _, rate := range rates {
		if rate > limit.Low {
			limit.High = min(limit.High, rate)
		}
	}
	limit.Median, limit.N = limit.Low, len(rates)
	return limit
}

func descended(result *store.Result) bool {
	losses := result.History.Scores[suite.TrainLoss]
	return result.Status == store.OK && len(losses) > 0 && losses[len(losses)-1] < losses[0]
}

// TuningFailures counts the tuning trials that diverged, crashed or ran out of time.
func (r *Row) TuningFailures() int {
	count := 0
	for _, trial := range r.Tuning {
		if trial.Result != nil && trial.Result.Status != store.OK {
			count++
		}
	}
	return count
}

package analysis

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/optzoo/optzoo/host/report/stats"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite/metric"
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

// BestSoFar gives the best of the first 1, 2, … tuning scores. It starts afresh where the length of the trials changes.
func (r *Row) BestSoFar() []float64 {
	direction := Direction(r.Task.Metric)
	best := direction.Worst()
	scores := r.TuningScores()
	for i, score := range scores {
		if i > 0 && r.RoundOf(i).Each != r.RoundOf(i-1).Each {
			best = direction.Worst()
		}
		if direction.Gain(score) > direction.Gain(best) {
			best = score
		}
		scores[i] = best
	}
	return scores
}

// RoundOf finds the round of a tuning trial. It is the zero Round if the tuner has none.
func (r *Row) RoundOf(trial int) store.Round {
	for _, round := range r.Rounds {
		if trial < round.First+round.Count {
			return round
		}
	}
	return store.Round{}
}

// Tuned reports whether the row was given any tuning.
func (r *Row) Tuned() bool { return len(r.Tuning) > 0 }

// TuningBudget is the row's Budget, counted in final trials. It is 0 until the row has a tuning trial.
func (r *Row) TuningBudget() float64 {
	if !r.Tuned() {
		return 0
	}
	return inFinalTrials(r.Budget, r.Task.Task) / r.Rerun.Stretch()
}

// SpentShare is how much of its Budget the row has used.
func (r *Row) SpentShare() float64 {
	if !r.Tuned() {
		return 0
	}
	return share(r.Spent(), r.Budget) / float64(r.Studies())
}

func inFinalTrials(length store.Length, task *store.Task) float64 {
	return share(length, store.Length{Steps: task.Steps, Seconds: task.TimeBudget})
}

func share(part, whole store.Length) float64 {
	if whole.Seconds > 0 {
		return part.Seconds / whole.Seconds
	}
	return float64(part.Steps) / float64(max(whole.Steps, 1))
}

// Contenders gives the winner's score, and then those of the runners-up: the next two trials of its
// length and seed, unless the row has its own Ranking. A failure has the worst value.
func (r *Row) Contenders() (scores []float64) {
	const runnersUp = 2
	direction := Direction(r.Task.Metric)
	if r.Ranking != nil || r.Winner == nil {
		return r.Ranking
	}
	all, winner := r.TuningScores(), *r.Winner
	for i, score := range all {
		if i != winner && !math.IsNaN(score) && r.RoundOf(i).Each == r.RoundOf(winner).Each && r.Tuning[i].Seed == r.Tuning[winner].Seed {
			scores = append(scores, score)
		}
	}
	slices.SortFunc(scores, func(a, b float64) int { return cmp.Compare(direction.Gain(b), direction.Gain(a)) })
	return append([]float64{all[winner]}, scores[:min(len(scores), runnersUp)]...)
}

// StableRate brackets the largest rate that the row bears. Median and Low are
// the largest rate at which a tuning trial lowered the training loss, or zero.
// High is the next larger rate that was tried, or infinite. N counts the trials.
func (r *Row) StableRate() stats.Summary {
	limit := stats.Summary{High: math.Inf(1)}
	var name string
	if i := slices.IndexFunc(r.Space, func(d store.Dimension) bool { return d.Rate }); i >= 0 {
		name = r.Space[i].Name
	}
	var rates []float64
	for _, trial := range r.Tuning {
		if rate, searched := trial.Point[name]; searched && trial.Result != nil {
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
	losses := result.History.Scores[metric.TrainLoss]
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

// Won reports whether a tuning trial ran at the winning point of its study.
func (r *Row) Won(trial int) bool {
	own := r.Tuning[trial]
	return slices.ContainsFunc(r.winningTrials(), func(winner store.Trial) bool {
		return winner.Study == own.Study && maps.Equal(winner.Point, own.Point) && maps.Equal(winner.Choices, own.Choices)
	})
}

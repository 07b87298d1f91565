package analysis

import (
	"maps"
	"math"
	"slices"

	"github.com/optzoo/optzoo/host/report/stats"
	"github.com/optzoo/optzoo/host/report/surrogate"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite/metric"
)

// A tuner misses the best settings by a chance amount, which all of a row's final seeds share. So each
// comparison is made again with one row as perfect tuning might have left it, and its interval takes in both.

// Studies is how many times the row was tuned.
func (r *Row) Studies() int {
	if !r.Tuned() {
		return 0
	}
	return r.Tuning[len(r.Tuning)-1].Study + 1
}

// Winners indexes the winning tuning trial of each study that has one.
func (r *Row) Winners() []int {
	if r.Winner == nil {
		return nil
	}
	return append([]int{*r.Winner}, r.OtherWinners...)
}

// TunedAt is the length of the trials that chose the winner, or else of the last one that has ended.
func (r *Row) TunedAt() store.Length {
	for _, trial := range slices.Backward(slices.Concat(r.Tuning, r.winningTrials())) {
		if trial.Result != nil {
			return trial.Result.Key.Length()
		}
	}
	return store.Length{}
}

func (r *Row) winningTrials() (trials []store.Trial) {
	for _, i := range r.Winners() {
		trials = append(trials, r.Tuning[i])
	}
	return trials
}

// fit models one study, or returns nil. A rerun's model takes in the trials of the row that it repeats, as its tuner's did.
func (r *Row) fit(study int, bowl surrogate.Bowl) *surrogate.Model {
	trials := slices.Clone(r.Tuning)
	if i := slices.IndexFunc(r.Task.Ranked, r.repeats); i >= 0 {
		trials = slices.Concat(r.Task.Ranked[i].Tuning, trials)
	}
	trials = slices.DeleteFunc(trials, func(trial store.Trial) bool { return trial.Study != study })
	return surrogate.Fit(r.Space, trials, r.Task.Metric.TunedOn(), r.TunedAt(), bowl)
}

// TuningNoise is the share of the row's loss, or error rate, that better tuning might take away.
// Studies average it out, and with one for each seed it is all in the seeds' own spread.
func (r *Row) TuningNoise() float64 { return r.tuningNoise() }

func (r *Row) findTuningNoise() float64 {
	if r.Studies() > 1 && r.Studies() >= len(r.Final) {
		return 0
	}
	sum, scores := 0.0, r.TuningScores()
	for _, winner := range r.Winners() {
		perfect := scores[winner] == 0 && !r.Task.Metric.IsAccuracy()
		if model := r.fit(r.Tuning[winner].Study, surrogate.Centred); model != nil && !perfect {
			sum += model.Shortfall(surrogate.PositionOf(r.Space, r.Tuning[winner]))
		}
	}
	n := float64(max(len(r.Winners()), 1))
	return -math.Expm1(-sum / n / math.Sqrt(n))
}

// Ideal is the row with each loss and error rate lower by its TuningNoise.
func (r *Row) Ideal() *Row {
	gain := r.TuningNoise()
	if gain == 0 {
		return r
	}
	improved := func(measure metric.Metric, score float64) float64 {
		if measure.IsAccuracy() {
			return score + gain*(1-score)
		}
		return score - gain*math.Abs(score)
	}
	ideal := *r
	ideal.Results = nil
	for _, found := range r.Results {
		result := *found
		result.Final, result.History.Scores = maps.Clone(found.Final), map[metric.Metric][]float64{}
		for measure, score := range found.Final {
			result.Final[measure] = improved(measure, score)
		}
		for measure, scores := range found.History.Scores {
			for _, score := range scores {
				result.History.Scores[measure] = append(result.History.Scores[measure], improved(measure, score))
			}
		}
		ideal.Results = append(ideal.Results, &result)
	}
	return &ideal
}

// WithTuningNoise is an effect of two rows, with an interval that holds whichever was tuned the worse. The first may be nil.
// Rows that tie on every seed have made the same search with the same method, and so have missed by the same.
func WithTuningNoise(base, other *Row, effect func(base, other *Row) stats.Summary) stats.Summary {
	found := effect(base, other)
	if found.Low == 0 && found.High == 0 {
		return found
	}
	if base != nil {
		found = found.Covering(effect(base.Ideal(), other))
	}
	return found.Covering(effect(base, other.Ideal()))
}

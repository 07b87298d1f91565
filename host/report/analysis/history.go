package analysis

import (
	"math"
	"slices"

	"github.com/optzoo/optzoo/host/report/stats"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite/metric"
)

// mostMoments is about as many points as a plot can show along one curve.
const mostMoments = 200

// Moment is a value over seeds at one evaluation. Seeds that failed earlier are ranked
// last in the median, but Low and High stay among the seeds that are left.
type Moment struct {
	// Step and Seconds are the medians of what it took to get there. Steps differ only under a time budget.
	Step    int
	Seconds float64
	stats.Summary
}

// track is one seed's values along training, each with the index of its evaluation in the history.
type track struct {
	*store.Result
	evaluations []int
	values      []float64
}

// sampleAt is Sample, read at the evaluation nearest to a share of training unless that is 0.
// A trial that fails later has the worst value all the same.
func (r *Row) sampleAt(score metric.Metric, share float64) stats.Sample {
	sample := r.Sample(score)
	for _, result := range r.Results {
		if share == 0 || result.Status != store.OK {
			continue
		}
		delete(sample, result.Key.Seed)
		scores := anchored(result, score)
		if nearest := int(math.Round(share * float64(len(scores)-1))); nearest > 0 && nearest < len(scores)-1 {
			sample[result.Key.Seed] = scores[nearest]
		}
	}
	return sample
}

// FollowScore follows a score over the seeds of one row.
func FollowScore(score metric.Metric, results ...*store.Result) []Moment {
	var tracks []track
	for _, result := range results {
		seed := track{Result: result, values: anchored(result, score)}
		for i := range seed.values {
			seed.evaluations = append(seed.evaluations, i)
		}
		tracks = append(tracks, seed)
	}
	return follow(tracks, Direction(score))
}

// FollowCurve follows a recorded or watched value over the seeds of one row.
func FollowCurve(curveOf func(*store.Result) store.Curve, results ...*store.Result) []Moment {
	var tracks []track
	for _, result := range results {
		seed, curve := track{Result: result}, curveOf(result)
		for i, step := range curve.Steps {
			if evaluation, found := slices.BinarySearch(result.History.Steps, step); found {
				seed.evaluations, seed.values = append(seed.evaluations, evaluation), append(seed.values, curve.Values[i])
			}
		}
		tracks = append(tracks, seed)
	}
	return follow(tracks, stats.Lower)
}

// follow sets the seeds side by side at each evaluation, which is at one share of each one's steps or time.
func follow(tracks []track, direction stats.Direction) []Moment {
	var evaluations []int
	for _, seed := range tracks {
		if len(seed.evaluations) > len(evaluations) {
			evaluations = seed.evaluations
		}
	}
	var moments []Moment
	stride := 1 + len(evaluations)/mostMoments
	for i, evaluation := range evaluations {
		if i%stride == 0 || i == len(evaluations)-1 {
			moments = append(moments, momentAt(evaluation, tracks, direction))
		}
	}
	return moments
}

func momentAt(evaluation int, tracks []track, direction stats.Direction) Moment {
	var values, steps, seconds, failures []float64
	for _, seed := range tracks {
		own := evaluation
		if seed.Status == store.OK {
			own = min(own, len(seed.History.Steps)-1) // slow steps can leave a timed trial with fewer evaluations
		}
		at, found := slices.BinarySearch(seed.evaluations, own)
		if found {
			values = append(values, seed.values[at])
			steps, seconds = append(steps, float64(seed.History.Steps[own])), append(seconds, seed.History.Seconds[own])
		} else if seed.Status != store.OK && at == len(seed.evaluations) {
			failures = append(failures, direction.Worst())
		}
	}
	moment := Moment{Step: int(stats.Summarize(steps).Median), Seconds: stats.Summarize(seconds).Median, Summary: stats.Summarize(values)}
	if failures != nil {
		moment.Median = stats.Summarize(append(values, failures...)).Median
	}
	return moment
}

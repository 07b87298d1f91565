package analysis

import (
	"slices"

	"github.com/optzoo/optzoo/host/report/stats"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite"
)

// mostMoments is about as many points as a plot can show along one curve.
const mostMoments = 200

// Moment is a value over seeds at one step. Seeds that failed earlier are ranked
// last in the median, but Low and High stay among the seeds that are left.
type Moment struct {
	Step    int
	Seconds float64 // the median time taken to get there
	stats.Summary
}

// track is one seed's values along training. It may lack times.
type track struct {
	steps           []int
	values, seconds []float64
	failed          bool
}

// History follows a score along training.
func (r *Row) History(score suite.Metric) []Moment {
	var tracks []track
	for _, result := range r.Results {
		history := result.History
		values := history.Scores[score]
		tracks = append(tracks, track{history.Steps[:len(values)], values, history.Seconds, result.Status != store.OK})
	}
	return follow(tracks, Direction(score))
}

// Curve follows a value that the optimizer recorded.
func (r *Row) Curve(name string) []Moment {
	var tracks []track
	for _, result := range r.Results {
		curve := result.Curves[name]
		tracks = append(tracks, track{steps: curve.Steps, values: curve.Values, failed: result.Status != store.OK})
	}
	return follow(tracks, stats.Lower)
}

func follow(tracks []track, direction stats.Direction) []Moment {
	var steps []int
	for _, seed := range tracks {
		if len(seed.steps) > len(steps) {
			steps = seed.steps
		}
	}
	var moments []Moment
	var values, seconds []float64
	stride := 1 + len(steps)/mostMoments
	for i, step := range steps {
		if i%stride != 0 && i != len(steps)-1 {
			continue
		}
		values, seconds = values[:0], seconds[:0]
		failed := 0
		for _, seed := range tracks {
			at, found := slices.BinarySearch(seed.steps, step)
			if found {
				values = append(values, seed.values[at])
			} else if seed.failed && at == len(seed.steps) {
				failed++
			}
			if found && seed.seconds != nil {
				seconds = append(seconds, seed.seconds[at])
			}
		}
		moment := Moment{Step: step, Seconds: stats.Summarize(seconds).Median, Summary: stats.Summarize(values)}
		if failed > 0 {
			moment.Median = stats.Summarize(append(values, slices.Repeat([]float64{direction.Worst()}, failed)...)).Median
		}
		moments = append(moments, moment)
	}
	return moments
}

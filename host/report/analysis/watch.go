package analysis

import (
	"slices"

	"github.com/optzoo/optzoo/host/report/stats"
	"github.com/optzoo/optzoo/host/store"
)

// WatchedParts lists the parts of the task's model, which are the same in all watched trials. There are none if no trial was watched.
func (t *Task) WatchedParts() []store.Part {
	for _, row := range t.Ranked {
		for _, result := range slices.Concat(row.Results, row.Running) {
			if parts := result.WatchedParts(); len(parts) > 0 {
				return parts
			}
		}
	}
	return nil
}

// Unwatched reports whether the row's trials were not watched, while others on its task were.
func (r *Row) Unwatched() bool {
	return r.Any(func(result *store.Result) bool { return !result.Key.Watch }) && r.Task.WatchedParts() != nil
}

func watchedCurve(result *store.Result, part int, quantity store.Quantity) store.Curve {
	if parts := result.WatchedParts(); part < len(parts) {
		return parts[part].Curves[quantity]
	}
	return store.Curve{}
}

// FollowWatched follows a quantity of one of WatchedParts over the seeds of one row.
func FollowWatched(part int, quantity store.Quantity, results ...*store.Result) []Moment {
	var tracks []track
	for _, result := range results {
		tracks = append(tracks, curveTrack(result, watchedCurve(result, part, quantity)))
	}
	return follow(tracks, stats.Lower)
}

// Typical summarizes, over the seeds that ended well, a quantity's median along training.
func (r *Row) Typical(part int, quantity store.Quantity) stats.Summary {
	var medians []float64
	for _, result := range r.Results {
		if values := watchedCurve(result, part, quantity).Values; len(values) > 0 && result.Status == store.OK {
			medians = append(medians, stats.Summarize(values).Median)
		}
	}
	return stats.Summarize(medians)
}

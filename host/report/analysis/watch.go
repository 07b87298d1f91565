package analysis

import (
	"github.com/optzoo/optzoo/host/report/stats"
	"github.com/optzoo/optzoo/host/store"
)

// WatchedParts lists the parts of the task's model, which are the same in all watched trials. There are none if no trial was watched.
func (t *Task) WatchedParts() []store.Part {
	for _, result := range t.Begun() {
		if parts := result.WatchedParts(); len(parts) > 0 {
			return parts
		}
	}
	return nil
}

// Unwatched reports whether the row's trials were not watched, while others on its task were.
func (r *Row) Unwatched() bool {
	return r.Any(func(result *store.Result) bool { return !result.Key.Watch }) && r.Task.WatchedParts() != nil
}

// WatchedCurve is a quantity of one of WatchedParts. It is empty if the trial was not watched.
func WatchedCurve(result *store.Result, part int, quantity store.Quantity) store.Curve {
	if parts := result.WatchedParts(); part < len(parts) {
		return parts[part].Curves[quantity]
	}
	return store.Curve{}
}

// Typical summarizes, over the seeds that ended well, a quantity's median along training.
func (r *Row) Typical(part int, quantity store.Quantity) stats.Summary {
	var medians []float64
	for _, result := range r.Results {
		if values := WatchedCurve(result, part, quantity).Values; len(values) > 0 && result.Status == store.OK {
			medians = append(medians, stats.Summarize(values).Median)
		}
	}
	return stats.Summarize(medians)
}

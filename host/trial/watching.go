package trial

import (
	"context"
	"slices"
	"strings"

	"github.com/optzoo/optzoo/host/store"
)

func (r *run) watching() bool { return r.Watch && r.Result.Watch.Failure == "" }

// grantWatched is grant, but stops before the last step, so that the watcher can tell that step's update.
func (r *run) grantWatched(ctx context.Context, steps int) error {
	if steps > 1 {
		if err := r.grant(ctx, steps-1); err != nil {
			return err
		}
	}
	r.watcher.BeforeStep(r.session.Machine())
	return r.grant(ctx, 1)
}

// watchPoint measures the last point of the history. If that fails, the trial goes on unwatched, and says so.
func (r *run) watchPoint(ctx context.Context) error {
	result, steps := r.Result, r.Result.History.Steps
	// Under a time budget, one slow step may pass several points.
	if !r.watching() || slices.Index(steps, result.Steps) < len(steps)-1 {
		return nil
	}
	warning, err := r.watcher.Record(ctx, r.session.Machine(), result.Watch)
	if err != nil {
		result.Watch.Failure, _, _ = strings.Cut(err.Error(), "\n")
		warning = "watching it failed, and it trained on unwatched: " + result.Watch.Failure
	}
	if warning != "" && !slices.Contains(result.Warnings, warning) {
		result.Warnings = append(result.Warnings, warning)
	}
	return ctx.Err()
}

func watchFailed(result *store.Result) bool { return result.Watch != nil && result.Watch.Failure != "" }

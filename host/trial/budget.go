package trial

import (
	"bytes"
	"context"
	"fmt"
	"math"
)

// Under a time budget nobody knows how many steps a trial will have, yet schedules are written in
// steps. So the plugin is told a total such that the share of the steps taken is that of the time spent.

const (
	// A grant takes at most this share of the budget, which bounds how far a trial overruns it.
	grantShare = 0.01
	// A plugin that is told the total only as it starts first has its pace measured, for this share of
	// the budget and off the clock. It is started again whenever its schedule has drifted by maxDrift.
	pilotShare = 0.1
	maxDrift   = 0.02
)

// budget is what a run under a time budget knows of its plugin.
type budget struct {
	told  int  // the total that the plugin goes by
	fixed bool // it can't be told another
}

// firstTotal is the number of steps that the plugin is set up for.
func (r *run) firstTotal() int {
	if r.TimeBudget == 0 {
		return r.Steps
	}
	return min(r.Steps, max(1, r.Problem.Task.Steps))
}

// estimate is the number of steps that the budget allows at a pace.
func (r *run) estimate(secondsPerStep float64) int {
	return int(max(1, min(math.Round(r.TimeBudget.Seconds()/secondsPerStep), float64(r.Steps))))
}

// pilot gives a plugin that can't follow a changing total a good first one.
func (r *run) pilot(ctx context.Context) error {
	if r.TimeBudget == 0 || r.session.FollowsTotal() {
		return nil
	}
	if r.fixed = !r.Optimizer.Resumes(); r.Result.Steps > 0 || r.Steps == 0 {
		return nil
	}
	var taken int
	var seconds, pace float64
	for taken < r.told && seconds < pilotShare*r.TimeBudget.Seconds() {
		progress, err := r.take(ctx, min(taken+1, r.told-taken))
		if err != nil {
			return err
		}
		if progress.Diverged {
			break
		}
		// The last grant is half of the pilot, and has none of the first step's costs.
		pace = progress.Elapsed.Seconds() / float64(progress.Steps)
		taken, seconds = taken+progress.Steps, seconds+progress.Elapsed.Seconds()
	}
	if pace == 0 {
		return r.start(ctx, r.told)
	}
	return r.start(ctx, r.estimate(pace))
}

// fitToBudget returns how many of so many steps fit before a point of the history,
// and sees to it that the plugin's total suits them.
func (r *run) fitToBudget(ctx context.Context, point, steps int) (int, error) {
	done, pace, allowed := r.Result.Steps, r.Result.TimePerStep(), r.TimeBudget.Seconds()
	if done == 0 {
		return 1, nil
	}
	left := allowed*float64(point)/float64(r.points()) - r.Result.Seconds
	steps = int(min(float64(steps), math.Round(left/pace), math.Ceil(grantShare*allowed/pace)))
	if steps <= 0 {
		return 0, nil
	}

	switch total := max(r.estimate(pace), done+steps); {
	case r.session.FollowsTotal():
		r.told = total
		r.session.ReviseTotal(total)
	case !r.fixed && (r.drift(total) > maxDrift || done > r.told):
		if err := r.restart(ctx, total); err != nil {
			return 0, err
		}
	}
	return max(0, min(steps, r.told-done)), nil
}

// drift is how far the plugin's schedule is from where it would be with another total.
func (r *run) drift(total int) float64 {
	done := float64(r.Result.Steps)
	return math.Abs(done/float64(r.told) - done/float64(total))
}

// restart resumes the plugin with another total, or with the old one if its state won't fit the new.
func (r *run) restart(ctx context.Context, total int) (err error) {
	var snapshot bytes.Buffer
	if r.fixed = r.session.Save(&snapshot) != nil; r.fixed {
		return nil
	}
	for _, total := range []int{total, r.told} {
		if err = r.start(ctx, total); err == nil {
			err = r.session.Restore(bytes.NewReader(snapshot.Bytes()))
		}
		if r.fixed = r.fixed || err != nil; err == nil {
			break
		}
	}
	return err
}

// noteDrift warns of a schedule that ended well before or after the budget.
func (r *run) noteDrift() {
	const notable = 0.1
	if !r.fixed || r.Result.Steps == 0 {
		return
	}
	if total := r.estimate(r.Result.TimePerStep()); r.drift(total) > notable {
		r.Result.Warnings = append(r.Result.Warnings, fmt.Sprintf(
			"its schedule was laid out for %d steps, and the time budget allowed %d; a plugin built with a newer SDK follows the clock",
			r.told, total))
	}
}

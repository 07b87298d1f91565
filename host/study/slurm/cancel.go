package slurm

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/optzoo/optzoo/internal/interrupt"
)

const (
	// After a signal, an sbatch under way has finishTime to end, and then scancel has cancelTime.
	finishTime = interrupt.HoldLimit / 4
	cancelTime = interrupt.HoldLimit / 2
	// cancelTries allows for a busy controller, and for a signal that hits scancel before it has left our process group.
	cancelTries = 3
	cancelPause = 500 * time.Millisecond
	// cancelWidth is how many calls of scancel run at once. Each takes only one name.
	cancelWidth = 8
)

// scope is which of an array's tasks to cancel.
type scope struct {
	filters []string
	wording string
}

var (
	allTasks     = scope{wording: "Slurm job "}
	waitingTasks = scope{filters: []string{"--state=" + pending}, wording: "the waiting trials of Slurm job "}
)

// cancel takes tasks out of the queue, even after ctx has ended. It says nothing
// until it has, as a message waits for whoever reads it.
func (e *Executor) cancel(ctx context.Context, which scope, arrays ...*array) {
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), cancelTime)
	defer stop()
	failures := make([]error, len(arrays))
	var group errgroup.Group
	group.SetLimit(cancelWidth)
	for i, a := range arrays {
		group.Go(func() error {
			failures[i] = a.cancel(ctx, which)
			return nil
		})
	}
	_ = group.Wait()
	for i, a := range arrays {
		if failures[i] != nil {
			e.Warn(fmt.Errorf("job %s may still be queued: %w", a.name, failures[i]))
		} else {
			e.Note("cancelled " + which.wording + a.name)
		}
	}
}

func (a *array) cancel(ctx context.Context, which scope) error {
	for try := 1; ; try++ {
		_, err := callOn(ctx, a.orders.Clusters, "scancel", append([]string{"--name=" + a.name}, which.filters...)...)
		if err == nil || try == cancelTries || ctx.Err() != nil {
			return err
		}
		time.Sleep(cancelPause)
	}
}

// callToTheEnd is call, but has a while to finish once ctx has ended.
func callToTheEnd(ctx context.Context, name string, args ...string) (string, error) {
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(finishTime, cancel) })()
	return call(longer, name, args...)
}

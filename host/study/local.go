package study

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/optzoo/optzoo/host/machine/sharedmem"
	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/trial"
)

// leastShare of the memory leaves a trial room for a Python process, which nothing else counts.
const leastShare = 1 << 30

// Local is the executor that runs jobs in this process.
type Local struct {
	Folder store.Folder
	// Jobs is how many run side by side.
	Jobs int
	// UntimedJobs, if it is more, is how many do among those whose timings count for nothing.
	// One that its share of the memory can't hold is then run among fewer.
	UntimedJobs int
	Spares      *plugin.Spares
	Warn        func(error)
	// Progress, unless nil, hears how far each running job has come. It is called from several goroutines at once.
	Progress func(job *Job, step int, meanLoss float64)
}

// Execute implements Executor.
func (l Local) Execute(ctx context.Context, jobs []*Job, done func(*Job, Outcome)) (err error) {
	timed := slices.DeleteFunc(slices.Clone(jobs), (*Job).untimed)
	untimed := slices.DeleteFunc(slices.Clone(jobs), func(job *Job) bool { return !job.untimed() })
	// With the longest first, the cores finish at about the same time.
	slices.SortStableFunc(untimed, func(a, b *Job) int { return cmp.Compare(b.seconds, a.seconds) })
	for width := min(l.UntimedJobs, len(untimed), int(sharedmem.Capacity()/leastShare)); width > l.Jobs && err == nil; width /= 2 {
		untimed, err = l.sideBySide(ctx, untimed, width, done)
	}
	if err == nil {
		_, err = l.sideBySide(ctx, slices.Concat(untimed, timed), l.Jobs, done)
	}
	return err
}

// gain is how many times sooner so many jobs like this one end side by side than in turn, if memory allows.
func (l Local) gain(job *Job, jobs, cores int) float64 {
	width := l.Jobs
	if job.untimed() {
		width = max(width, l.UntimedJobs)
	}
	return max(1, min(float64(min(width, jobs)), float64(cores)/float64(job.Plan.Threads)))
}

// sideBySide runs so many jobs at a time. If that is more than Jobs, it returns those that need more memory.
func (l Local) sideBySide(ctx context.Context, jobs []*Job, width int, done func(*Job, Outcome)) (outOfMemory []*Job, err error) {
	var group errgroup.Group
	var oneAtATime sync.Mutex
	group.SetLimit(width)
	sharing := trial.Sharing{Contended: width > 1, MemoryLimit: sharedmem.Capacity() / int64(width), Spares: l.Spares}
	for _, job := range jobs {
		if ctx.Err() != nil {
			break
		}
		if l.Progress != nil {
			job.progress = func(step int, meanLoss float64) { l.Progress(job, step, meanLoss) }
		}
		job.mayWait = width > l.Jobs
		group.Go(func() error {
			outcome, err := job.Run(ctx, l.Folder, sharing, l.Warn)
			if err != nil {
				return err
			}
			oneAtATime.Lock()
			defer oneAtATime.Unlock()
			if outcome.outOfMemory {
				outOfMemory = append(outOfMemory, job)
			} else {
				done(job, outcome)
			}
			return nil
		})
	}
	err = cmp.Or(group.Wait(), ctx.Err())
	return outOfMemory, err
}

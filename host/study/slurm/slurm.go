// Package slurm runs a study's trials as Slurm job arrays, over a result folder that all nodes share.
package slurm

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/optzoo/optzoo/host/study"
)

// commandTime bounds the calls that Ctrl-C must not cut short.
const commandTime = time.Minute

// Executor is a study.Executor.
type Executor struct {
	Site
	// Bench is the path of this program on the nodes.
	Bench string
	// Partition, Time and Flags go to sbatch as they are.
	Partition, Time string
	Flags           []string
	Threads         int
	// Throttle is the most tasks of an array that run at once, or 0 for no limit.
	Throttle int
	// Note hears of jobs as they are submitted, attached to and cancelled, and Warn of faults that pass.
	Note func(string)
	Warn func(error)
}

// Remote implements study.Executor.
func (*Executor) Remote() bool { return true }

// Execute implements study.Executor. It attaches to the jobs that an earlier run
// left in the queue, submits the rest, and cancels them all if ctx ends.
func (e *Executor) Execute(ctx context.Context, jobs []*study.Job, done func(*study.Job, study.Outcome)) error {
	config, err := readConfig(ctx)
	if err != nil {
		return err
	}
	w := &watch{config: config, folder: e.Folder, done: done, warn: e.Warn}
	unqueued, err := e.attach(ctx, w, jobs)
	if err == nil {
		err = e.submit(ctx, w, unqueued)
	}
	if err == nil {
		err = w.wait(ctx)
	}
	if ctx.Err() != nil {
		e.cancel(ctx, w.arrays)
		return ctx.Err()
	}
	if err != nil && len(w.tasks) > 0 {
		return fmt.Errorf("%w\n%d trials stay in the queue; the same command attaches to them", err, len(w.tasks))
	}
	return err
}

// attach watches the jobs that are still queued or running, and returns the others.
// It clears away the folders of arrays that have ended.
func (e *Executor) attach(ctx context.Context, w *watch, jobs []*study.Job) ([]*study.Job, error) {
	arrays, err := e.earlierArrays()
	if err != nil {
		return nil, err
	}
	states, err := readQueue(ctx, arrays)
	if err != nil {
		return nil, err
	}
	unqueued := map[string]*study.Job{}
	for _, job := range jobs {
		unqueued[job.Work] = job
	}
	for _, a := range arrays {
		ended, attached := true, 0
		for index, queued := range a.orders.Jobs {
			if _, alive := states.state(place{a.name, index}); !alive {
				continue
			}
			ended = false
			if job := unqueued[queued.Work]; job != nil {
				w.add(job, a, index)
				delete(unqueued, job.Work)
				attached++
			}
		}
		if ended {
			_ = os.RemoveAll(a.dir) // it holds only orders and logs
		} else if attached > 0 {
			e.Note(fmt.Sprintf("attached to %d trials of Slurm job %s", attached, a.name))
		}
	}
	return slices.DeleteFunc(slices.Clone(jobs), func(job *study.Job) bool { return unqueued[job.Work] == nil }), nil
}

func (e *Executor) earlierArrays() ([]*array, error) {
	entries, err := os.ReadDir(e.Folder.Path(arraysDir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var arrays []*array
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), namePrefix) {
			continue
		}
		a, err := openArray(e.Folder.Path(arraysDir, entry.Name()))
		if err == nil {
			arrays = append(arrays, a)
		} else if !errors.Is(err, fs.ErrNotExist) { // without orders, it was never submitted
			e.Warn(fmt.Errorf("%w; its trials are submitted again", err))
		}
	}
	return arrays, nil
}

// submit puts jobs in the queue, in arrays as large as the cluster allows.
func (e *Executor) submit(ctx context.Context, w *watch, jobs []*study.Job) error {
	// Tasks may share a node with each other and with strangers, unless the node is theirs alone.
	contended := !slices.Contains(e.Flags, "--exclusive")
	for chunk := range slices.Chunk(jobs, w.config.arrayLimit) {
		if err := ctx.Err(); err != nil {
			return err
		}
		a, err := createArray(orders{Version: version, Site: e.Site, Contended: contended, Jobs: chunk})
		if err != nil {
			return err
		}
		w.arrays = append(w.arrays, a) // even a failed sbatch may have queued it
		id, err := callToTheEnd(ctx, "sbatch", e.arguments(a)...)
		if err != nil {
			return err
		}
		for index, job := range chunk {
			w.add(job, a, index)
		}
		e.Note(fmt.Sprintf("submitted %d trials as Slurm job %s (%s)", len(chunk), strings.TrimSpace(id), a.name))
	}
	return nil
}

// arguments puts the user's flags after those that they may replace, and before those that they may not.
func (e *Executor) arguments(a *array) []string {
	args := []string{"--ntasks=1", "--cpus-per-task=" + strconv.Itoa(e.Threads), "--output=/dev/null"}
	if e.Partition != "" {
		args = append(args, "--partition="+e.Partition)
	}
	if e.Time != "" {
		args = append(args, "--time="+e.Time)
	}
	indexes := fmt.Sprintf("0-%d", len(a.orders.Jobs)-1)
	if e.Throttle > 0 {
		indexes += "%" + strconv.Itoa(e.Throttle)
	}
	ours := []string{"--parsable", "--job-name=" + a.name, "--array=" + indexes, filepath.Join(a.dir, scriptFile), e.Bench, a.dir}
	return slices.Concat(args, e.Flags, ours)
}

func (e *Executor) cancel(ctx context.Context, arrays []*array) {
	for _, a := range arrays {
		if _, err := callToTheEnd(ctx, "scancel", "--name="+a.name); err != nil {
			e.Warn(fmt.Errorf("job %s may still be queued: %w", a.name, err))
		} else {
			e.Note("cancelled Slurm job " + a.name)
		}
	}
}

// callToTheEnd is call, but goes on after ctx has ended.
func callToTheEnd(ctx context.Context, name string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), commandTime)
	defer cancel()
	return call(ctx, name, args...)
}

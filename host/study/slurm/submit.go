package slurm

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

var (
	// queueLimits matches what sbatch prints at a limit on queued jobs: MaxSubmitJobs and
	// GrpSubmitJobs in their several forms, or the controller's MaxJobCount.
	queueLimits = regexp.MustCompile(`\b(Assoc|QOS|Max)\w*SubmitJob\w+|job queue full|temporarily unable to accept job`)
	// userLimits are those that count only the user's own jobs.
	userLimits = []string{"AssocMaxSubmitJobLimit", "QOSMaxSubmitJobPerUserLimit"}
)

// refusal records the last time that a limit left no room for even one task.
type refusal struct {
	at time.Time
	// queued is how many tasks the round had then.
	queued int
	// alone is set if the user's queue was empty just afterwards.
	alone bool
}

// feed submits as many jobs as there is room for. How many that is follows from the partition, QOS, account and
// user, and from jobs that aren't ours, so it lets sbatch say: an array that is refused is halved.
func (r *round) feed(ctx context.Context) error {
	largest := min(r.config.arrayLimit, cmp.Or(r.ArraySize, r.config.arrayLimit))
	size := largest
	if !r.refused.at.IsZero() {
		freed := r.refused.queued - len(r.tasks)
		if freed <= 0 && len(r.tasks) > 0 && time.Since(r.refused.at) < lastPause {
			return nil
		}
		size = max(freed, 1)
	}
	for halved := false; len(r.unqueued) > 0; {
		if err := ctx.Err(); err != nil {
			return err
		}
		size = min(size, largest, len(r.unqueued))
		limit, err := r.submit(ctx, size)
		switch {
		case err != nil:
			return err
		case limit != "" && size == 1:
			return r.awaitRoom(ctx, limit)
		case limit != "":
			size, halved = size/2, true
		case !halved:
			size *= 2 // other jobs may have made room too
		}
	}
	return nil
}

// awaitRoom lets the unqueued jobs wait, unless the limit refuses a user who has nothing in the queue.
func (r *round) awaitRoom(ctx context.Context, limit string) error {
	alone := false
	if len(r.tasks) == 0 && slices.Contains(userLimits, limit) {
		jobs, err := callOn(ctx, r.clusters(), "squeue", "--noheader", "--all", "--format=%i", "--user="+strconv.Itoa(os.Getuid()))
		alone = err == nil && strings.TrimSpace(jobs) == ""
	}
	// One refusal proves nothing: the last job may have ended between sbatch and squeue.
	if alone && r.refused.alone {
		return fmt.Errorf("sbatch takes no job at all, though you have none in the queue (%s); try another account or QOS", limit)
	}
	r.refused = refusal{at: time.Now(), queued: len(r.tasks), alone: alone}
	r.noteWait(limit, fmt.Sprintf("Slurm takes no more jobs for now (%s); %d trials follow as there is room", limit, len(r.unqueued)))
	return nil
}

// submit makes an array of the next jobs. If a limit on queued jobs refuses it, it returns that limit's name.
func (r *round) submit(ctx context.Context, size int) (limit string, err error) {
	// Tasks may share a node with each other and with strangers, unless the node is theirs alone.
	contended := !slices.Contains(r.Flags, "--exclusive")
	jobs := r.unqueued[:size]
	build, err := thisBuild()
	if err != nil {
		return "", err
	}
	a, err := createArray(orders{
		Version: version, Site: r.Site, Build: build,
		Clusters: r.clusters(), Contended: contended, Jobs: jobs,
	})
	if err != nil {
		return "", err
	}
	answer, err := callToTheEnd(ctx, "sbatch", r.arguments(a)...)
	if err != nil {
		if limit := queueLimits.FindString(err.Error()); limit != "" && ctx.Err() == nil {
			a.discard()
			return limit, nil
		}
		r.maybeQueued = a
		return "", err
	}
	for index, job := range jobs {
		r.watch(job, a, index)
	}
	r.unqueued, r.own, r.refused.alone = r.unqueued[size:], append(r.own, a.name), false

	id, cluster, elsewhere := strings.Cut(strings.TrimSpace(answer), ";")
	if elsewhere {
		// The other clusters of a list need not be asked, nor be up.
		a.orders.Clusters, id = cluster, id+" on "+cluster
	}
	r.Note(fmt.Sprintf("submitted %d trials as Slurm job %s (%s)", size, id, a.name))
	return "", nil
}

// arguments gives sbatch's. Those that the user may not replace come last.
func (e *Executor) arguments(a *array) []string {
	indexes := fmt.Sprintf("0-%d", len(a.orders.Jobs)-1)
	if e.Throttle > 0 {
		indexes += "%" + strconv.Itoa(e.Throttle)
	}
	return append(e.options(), "--parsable", "--job-name="+a.name, "--array="+indexes, filepath.Join(a.dir, scriptFile), e.Bench, a.dir)
}

// options puts the user's flags after those that they may replace.
func (e *Executor) options() []string {
	flags := []string{"--ntasks=1", "--cpus-per-task=" + strconv.Itoa(e.Threads), "--output=/dev/null"}
	if e.Partition != "" {
		flags = append(flags, "--partition="+e.Partition)
	}
	if e.Time != "" {
		flags = append(flags, "--time="+e.Time)
	}
	if e.Clusters != "" {
		flags = append(flags, "--clusters="+e.Clusters)
	}
	return append(flags, e.Flags...)
}

func (e *Executor) clusters() string { return chosenClusters(e.options()) }

//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/optzoo/optzoo/host/store"
)

// cluster is a desk whose runs go to the cluster of .ci/slurm-local, where an array has at most four tasks.
type cluster struct {
	desk
	out string
}

func newCluster(t *testing.T) cluster {
	if os.Getenv("OPTZOO_TEST_SLURM") == "" {
		t.Skip("run this under .ci/slurm-local")
	}
	t.Parallel()
	// The folder's name means something to a shell, and to sbatch.
	return cluster{newDesk(t, map[string]string{"s.toml": pairSuite}), `it's %j $(touch hacked) "x"`}
}

func (c cluster) submit(args ...string) *call {
	c.Helper()
	return c.start(append([]string{"run", "s.toml", c.oddFlag(), "--executor=slurm", "--out=" + c.out}, args...)...)
}

// queue gives a line in squeue's format for each task of the test's own arrays.
func (c cluster) queue(format, states string) []string {
	c.Helper()
	names := []string{"none"}
	for _, dir := range c.glob(c.out + "/slurm/*") {
		names = append(names, filepath.Base(dir))
	}
	output := c.startProgram("squeue", "-h", "-r", "-t", states, "-o", format, "-n", strings.Join(names, ",")).exits(0).stdout.String()
	return slices.Sorted(slices.Values(strings.Fields(output)))
}

// hold starts a run of two tasks that wait in the queue, and returns their IDs.
func (c cluster) hold() (*call, []string) {
	c.Helper()
	running := c.submit("--sbatch=--hold")
	c.await("two tasks in the queue", func() bool { return len(c.queue("%i", "pending")) == 2 })
	return running, c.queue("%i", "pending")
}

func TestSlurmGivesTheBitsOfALocalRun(t *testing.T) {
	c := newCluster(t)
	rows := []string{"--opt=odd", "--opt=outsider:trick=refuse", "--trials=3", "--tuner=halton"}
	flags := []string{"--partition=other", "--time=7", "--sbatch=--comment=mine", "--jobs=2"}
	c.submit(append(rows, flags...)...).exits(0, "submitted 4 trials", "submitted 2 trials", "submitted 1 trials")
	const trials = 4 + 2 + 3 + 1 // tuning, in two arrays; the check for idle settings; the final
	if got := c.queue("%P,%l,%k,%c", "all"); !slices.Equal(got, slices.Repeat([]string{"other,7:00,mine,1"}, trials)) {
		t.Errorf("the tasks were queued as %v", got)
	}
	c.start(append([]string{"run", "s.toml", c.oddFlag(), "--out=local", "--threads=1"}, rows...)...).exits(0)
	run := c.load(c.out)
	c.sameBits(run, c.load("local"))
	if run.Tasks[0].Rows[1].NotApplicable == "" || !finals(run)[0].Contended || len(c.glob("hacked")) > 0 {
		t.Errorf("a refusal or the mark of a shared node was lost, or a name was run: %+v", run.Tasks[0].Rows)
	}
	if again := c.submit("--opt=odd", "--trials=3", "--tuner=halton").exits(0); strings.Contains(again.stderr.String(), "submitted") {
		t.Errorf("stored trials were submitted again:\n%s", &again.stderr)
	}
}

func TestSlurmAttachesToQueuedJobs(t *testing.T) {
	c := newCluster(t)
	first, ids := c.hold()
	c.must(first.cmd.Process.Kill())
	<-first.ended

	// The second seed's jobs show that the second run has looked at the queue.
	second := c.submit("--seeds=2")
	c.await("a second array", func() bool { return len(c.glob(c.out+"/slurm/*")) == 2 })
	c.startProgram("scontrol", "release", strings.Join(ids, ",")).exits(0)
	second.exits(0, "attached to 2 trials", "submitted 2 trials")
	if missing := c.load(c.out).Missing; missing > 0 {
		t.Errorf("%d trials are missing", missing)
	}
}

func TestSlurmCancelsOnCtrlC(t *testing.T) {
	c := newCluster(t)
	running, _ := c.hold()
	c.must(running.cmd.Process.Signal(os.Interrupt))
	running.exits(1, "cancelled Slurm job", "interrupted")
	c.wantNothingQueued()
}

func TestSlurmResumesATaskThatWasCancelledWhileItRan(t *testing.T) {
	c := newCluster(t)
	args := []string{"run", "s.toml", c.oddFlag(), "--opt=odd", "--threads=1", "--checkpoint-every=1ns"}
	onSlurm := slices.Concat(args, []string{"--executor=slurm", "--out=" + c.out})
	running, pid := c.startHung(onSlurm...)
	c.must(running.cmd.Process.Signal(os.Interrupt))
	running.exits(1, "cancelled Slurm job")
	c.await("the task to end", func() bool { return !isAlive(pid) && len(c.queue("%i", "running,completing")) == 0 })

	c.start(onSlurm...).exits(0, "submitted 1 trials")
	c.start(append(args, "--out=local")...).exits(0)
	c.sameBits(c.load(c.out), c.load("local"))
	if from := finals(c.load(c.out))[0].ResumedAt; from != faultStep {
		t.Errorf("the trial went on from step %d, want %d", from, faultStep)
	}
}

func TestSlurmNoticesLostTasks(t *testing.T) {
	c := newCluster(t)
	running, ids := c.hold()
	c.startProgram("scancel", ids[0]).exits(0)
	c.startProgram("scontrol", "release", ids[1]).exits(0)
	running.exits(1, "was lost", "1 of the trials crashed")
	if results := finals(c.load(c.out)); results[0].Status != store.Crashed || results[1].Status != store.OK {
		t.Errorf("the trials are %s and %s", results[0].Status, results[1].Status)
	}
	c.submit().exits(0, "submitted 1 trials")
}

func TestSlurmNoticesATaskThatCannotRun(t *testing.T) {
	c := newCluster(t)
	running, ids := c.hold()
	c.write(map[string]string{"waves.csv": wavesCSV() + "1,2,3\n"})
	c.startProgram("scontrol", "release", strings.Join(ids, ",")).exits(0)
	running.exits(1, "FAILED", "has changed since the job was submitted")

	c.submit("--partition=nowhere").exits(1, "sbatch failed", "nowhere")
}

func TestSlurmRunsNoOtherBuildThanTheOneThatSubmitted(t *testing.T) {
	c := newCluster(t)
	path, err := exec.LookPath("bench")
	c.must(err)
	// Another process copies it: a file that this one had open for writing could be busy when it is run.
	c.startProgram("cp", path, "bench").exits(0)
	submit := func(args ...string) *call {
		return c.startProgram(c.path("bench"), append([]string{"run", "s.toml", c.oddFlag(), "--offline", "--executor=slurm", "--out=" + c.out}, args...)...)
	}
	holdAndRebuild := func() *call {
		running := submit("--sbatch=--hold")
		c.await("two tasks in the queue", func() bool { return len(c.queue("%i", "pending")) == 2 })
		c.startProgram("sh", "-c", "cp bench next && echo >>next && mv next bench").exits(0)
		return running
	}

	running := holdAndRebuild()
	c.startProgram("scontrol", "release", strings.Join(c.queue("%i", "pending"), ",")).exits(0)
	running.exits(1, "bench has been rebuilt since the job was submitted")

	running = holdAndRebuild()
	c.must(running.cmd.Process.Kill())
	<-running.ended
	submit().exits(0, "cancelled the waiting trials", "submitted 2 trials")
}

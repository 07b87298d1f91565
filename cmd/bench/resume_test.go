//go:build unix

package main

import (
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/optzoo/optzoo/host/store"
)

// startHung starts a run whose odd plugin hangs half way, and returns once it has, with the plugin's process ID.
func (d desk) startHung(args ...string) (*call, int) {
	d.Helper()
	_ = os.Remove(d.path("hung.pid"))
	running := d.with("ODD_FAULT=hang").start(args...)
	var text []byte
	d.await("the plugin to hang", func() bool {
		text, _ = os.ReadFile(d.path("hung.pid"))
		return strings.HasSuffix(string(text), "\n") || running.hasEnded()
	})
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil {
		d.Fatalf("bench ended early:\n%s", &running.stderr)
	}
	return running, pid
}

// isAlive takes a zombie for dead: in a container, nothing may be there to reap it.
func isAlive(pid int) bool {
	status, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	return syscall.Kill(pid, 0) == nil && !strings.Contains(string(status), ") Z ")
}

// withSocketDir gives bench a temporary folder of its own, with a path so short that it keeps its sockets there.
func (d desk) withSocketDir() (desk, string) {
	sockets, err := os.MkdirTemp("/tmp", "optzoo")
	d.must(err)
	d.Cleanup(func() { _ = os.RemoveAll(sockets) })
	return d.with("TMPDIR=" + sockets), sockets
}

func isEmpty(dir string) bool {
	entries, _ := os.ReadDir(dir)
	return len(entries) == 0
}

func TestNoSocketOutlivesAHostThatIsStoppedWhilePluginsStart(t *testing.T) {
	t.Parallel()
	d, sockets := newDesk(t, nil).withSocketDir()
	for range 8 {
		for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
			running := d.start("train", "waves.toml", "--opt=sgd")
			for isEmpty(sockets) && !running.hasEnded() {
				time.Sleep(100 * time.Microsecond) // a socket is there for less time than await sleeps
			}
			_ = running.cmd.Process.Signal(signal) // it may have ended
			<-running.ended
			d.await("the sockets to go after "+signal.String(), func() bool { return isEmpty(sockets) })
		}
	}
}

func TestAnInterruptedRunEndsWithTheSameBits(t *testing.T) {
	t.Parallel()
	d := newDesk(t, map[string]string{"s.toml": pairSuite})
	d, sockets := d.withSocketDir()
	run := func(out string) []string {
		return []string{"run", "s.toml", d.oddFlag(), "--checkpoint-every=1ns", "--out=" + out}
	}
	d.start(run("unbroken")...).exits(0)

	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		out := signal.String()
		running, pid := d.startHung(run(out)...)
		d.must(running.cmd.Process.Signal(signal))
		if signal == syscall.SIGINT {
			running.exits(1, "interrupted", "the same command goes on")
		}
		<-running.ended
		d.await("the plugin and its socket to go", func() bool { return !isAlive(pid) && isEmpty(sockets) })
		if cut := d.load(out); cut.Complete || cut.Missing != 2 {
			t.Errorf("after %v the run is complete: %t, with %d trials missing", signal, cut.Complete, cut.Missing)
		}

		d.start(run(out)...).exits(0)
		d.sameBits(d.load(out), d.load("unbroken"))
		if from := finals(d.load(out))[0].ResumedAt; from != faultStep {
			t.Errorf("after %v the trial went on from step %d, want %d", signal, from, faultStep)
		}
		if left := d.glob(out + "/checkpoints/*"); len(left) > 0 {
			t.Errorf("a finished run left %v", left)
		}
	}
}

func TestBundledOptimizersSurviveKillsAtAnyMoment(t *testing.T) {
	t.Parallel()
	d := newDesk(t, map[string]string{"s.toml": `seeds = 1
trials = 0
task = [{ task = "waves.toml", steps = 60, layers = ["linear:out=8", "batchnorm", "relu", "dropout:p=0.2", "linear:out=1"] }]
optimizer = [{ spec = "kfac" }, { spec = "apo-lr" }, { spec = "shampoo" }]`})
	d.start("run", "s.toml", "--out=unbroken").exits(0)

	args := []string{"run", "s.toml", "--out=broken", "--checkpoint-every=1ns"}
	for finished := range 3 {
		running := d.start(args...)
		d.await("a checkpoint of the next trial", func() bool {
			return running.hasEnded() || len(d.glob("broken/trials/*.json")) >= finished && len(d.glob("broken/checkpoints/[^.]*")) > 0
		})
		_ = running.cmd.Process.Kill() // it may have ended
		<-running.ended
	}
	d.start(args...).exits(0)
	d.sameBits(d.load("broken"), d.load("unbroken"))
}

func TestTrialsThatCannotResumeStartOver(t *testing.T) {
	t.Parallel()
	d := newDesk(t, map[string]string{"s.toml": pairSuite})
	args := []string{"run", "s.toml", d.oddFlag(), "--opt=odd", "--opt=outsider", "--checkpoint-every=1ns", "--out=out"}
	d.with("ODD_FAULT=exit").start(args...).exits(1)
	checkpoints := d.glob("out/checkpoints/*")
	if len(checkpoints) != 1 {
		t.Fatalf("only one of the two can resume, but the checkpoints are %v", checkpoints)
	}
	content, err := os.ReadFile(checkpoints[0])
	d.must(err)
	content[len(content)-20] ^= 1
	d.must(os.WriteFile(checkpoints[0], content, 0o666))

	d.start(args...).exits(0, "is damaged", "the trial starts over")
	results := finals(d.load("out"))
	if results[0].ResumedAt != 0 || results[1].ResumedAt != 0 || results[0].Weights != results[1].Weights {
		t.Errorf("the two trials of one rule are %+v and %+v", results[0], results[1])
	}
	if results[0].Memory.Uncounted || !results[1].Memory.Uncounted {
		t.Error("only the outsider's memory should be marked as not counted")
	}
}

func TestAFullDiskIsNamedAndLosesNothingStored(t *testing.T) {
	t.Parallel()
	d := newDesk(t, map[string]string{"s.toml": pairSuite})
	d.must(os.Mkdir(d.path("disk"), 0o777))
	// The small disk exists only inside a namespace of this test's own.
	private, mount := []string{"--map-root-user", "--mount", "sh", "-ec"}, "mount -t tmpfs -o size=128k tmpfs disk\n"
	probe := exec.Command("unshare", append(private, mount)...)
	probe.Dir = d.dir
	if err := probe.Run(); err != nil {
		t.Skip("no private mounts here:", err)
	}
	script := mount + `run="bench run s.toml --opt sgdm --out disk/out --checkpoint-every 1ns"
$run --seeds 1
cat /dev/zero >disk/filler 2>/dev/null || true
if $run --seeds 2 >tables.txt; then exit 9; fi
rm disk/filler
$run --seeds 2
cp -r disk/out out`
	call := d.startProgram("unshare", append(private, script)...).exits(0, "no space left on device", "goes on without this checkpoint")
	tables, _ := os.ReadFile(d.path("tables.txt"))
	if strings.Count(call.stderr.String(), "1 to run, 1 already stored") != 2 || !strings.Contains(string(tables), "2 ok") {
		t.Errorf("the first trial was lost, or the second not shown:\n%s%s", &call.stderr, tables)
	}
	if results := finals(d.load("out")); results[1].Status != store.OK {
		t.Errorf("the second trial is %s", results[1].Status)
	}
}

func TestTheFolderOfALaterReleaseIsLeftAlone(t *testing.T) {
	t.Parallel()
	const later = `{"version":2,"rows":[]}`
	d := newDesk(t, map[string]string{"s.toml": pairSuite, "manifest.json": later})
	d.start("run", "s.toml", "--opt=sgdm", "--out=.").exits(1, "manifest.json", "format version 2")
	if kept := d.read("manifest.json"); kept != later || len(d.glob("trials/*")) > 0 {
		t.Errorf("the run went on, and the manifest is now %s", kept)
	}
}

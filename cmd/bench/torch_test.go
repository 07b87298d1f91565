//go:build unix

package main

import (
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/optzoo/optzoo/host/store"
)

// ownModel misbehaves as $FAULT says, in the training of seed 2, and notes each process that builds it.
const ownModel = `import os, signal, time, torch
from parts import widths
HIDDEN = widths.HIDDEN

class Mine(torch.nn.Sequential):
    calls = 0
    def forward(self, x):
        self.calls += self.training
        if self.seed == 2 and self.calls == 25:
            exec(os.environ.get("FAULT", ""))
        return super().forward(x)

def hang():
    print(os.getpid(), file=open("hung.pid", "w"), flush=True)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    time.sleep(600)

def build():
    print(os.getpid(), file=open("builders", "a"), flush=True)
    print("some chatter")
    model = Mine(torch.nn.Linear(2, HIDDEN), torch.nn.BatchNorm1d(HIDDEN), torch.nn.Dropout(), torch.nn.Linear(HIDDEN, 1))
    model.seed = torch.initial_seed()
    return model
`

func newTorchDesk(t *testing.T) desk {
	t.Parallel()
	d := newDesk(t, nil)
	d.must(os.Mkdir(d.path("parts"), 0o777)) // a package with no __init__.py
	d.write(map[string]string{
		"mine.py": ownModel, "parts/widths.py": "HIDDEN = 8", "random.py": "raise SystemExit('this is not the standard library')",
		"mine.toml": "extends = 'waves.toml'\nmodel.torch = 'mine.py:build'",
		"s.toml":    "seeds = 3\ntrials = 0\npoints = 4\ntask = [{ task = 'mine.toml' }]\noptimizer = [{ spec = 'sgdm' }]",
	})
	return d.withPython()
}

func (d desk) builders() map[string]bool {
	text, err := os.ReadFile(d.path("builders"))
	d.must(err)
	pids := map[string]bool{}
	for pid := range strings.FieldsSeq(string(text)) {
		pids[pid] = true
	}
	return pids
}

func TestWithoutItsInterpreterTheTorchEngineSaysWhatToInstall(t *testing.T) {
	t.Parallel()
	d := newDesk(t, nil)
	bench, err := exec.LookPath("bench")
	d.must(err)
	lacking := "#!/bin/sh\necho \"ModuleNotFoundError: No module named 'torch'\" >&2; exit 1"
	for _, cause := range []string{"there is no python3 on PATH", "No module named 'torch'"} {
		call := d.with("PATH="+d.dir).startProgram(bench, "train", "waves.toml", "--opt=sgd", "--engine=torch").exits(2, "pip install torch numpy", cause)
		if lines := strings.Count(call.stderr.String(), "\n"); lines != 1 {
			t.Errorf("it took %d lines:\n%s", lines, &call.stderr)
		}
		d.must(os.WriteFile(d.path("python3"), []byte(lacking), 0o777))
	}
}

func TestWrongEngineFlagsAreRefused(t *testing.T) {
	t.Parallel()
	d := newDesk(t, map[string]string{"mine.toml": "extends = 'waves.toml'\nmodel.torch = 'mine.py:build'"})
	for command, complaint := range map[string]string{
		"train waves.toml --opt=sgd --engine=troch":                `did you mean "torch"`,
		"train waves.toml --opt=sgd --device=gpu":                  "choices: cpu, cuda, cuda:N",
		"train waves.toml --opt=sgd --device=cuda --engine=native": "needs --engine torch",
		"train mine.toml --opt=sgd --engine=native":                "native engine can't run",
		"run quick --tf32":            "add --device cuda",
		"speed eigh:4 --engine=torch": "only in steps",
	} {
		d.start(strings.Fields(command)...).exits(2, complaint)
	}
}

func TestPyTorchNamesAMissingDeviceBeforeAnyWork(t *testing.T) {
	d := newTorchDesk(t)
	d.start("run", "quick", "--device=cuda:99", "--out=out").exits(2, "there is no device cuda:99")
	if left := d.glob("out"); len(left) > 0 {
		t.Errorf("it made %v", left)
	}
}

func TestPyTorchStartsOnceForEachJob(t *testing.T) {
	d := newTorchDesk(t)
	args := []string{"run", "s.toml", "--out=out", "--jobs=2", "--steps=5", "--seeds=60"}
	d.start(args...).exits(0)
	results := finals(d.load("out"))
	if len(results) != 60 || len(d.builders()) != 2 || !strings.HasPrefix(results[0].Key.Engine, "torch 2.") {
		t.Errorf("%d trials on %q took %d processes", len(results), results[0].Key.Engine, len(d.builders()))
	}
	if report := d.start("report", "out", "--format=markdown").exits(0).stdout.String(); !strings.Contains(report, "on cpu, numerics") {
		t.Errorf("the report does not name the engine:\n%s", report)
	}

	args[len(args)-1] = "--seeds=2"
	d.start(args...).exits(0, "0 to run")
	d.write(map[string]string{"parts/widths.py": "HIDDEN = 9"})
	d.start(args...).exits(0, "2 to run")
}

func TestAFaultInPyTorchCostsOneTrial(t *testing.T) {
	for fault, want := range map[string]struct {
		code          int
		cause, stderr string
	}{
		"os.kill(os.getpid(), 9)":                        {1, "signal: killed", "some chatter"},
		"raise torch.OutOfMemoryError('CUDA has none')":  {1, "ran out of memory: CUDA has none", ""},
		"torch.empty(1 << 50)":                           {1, "ran out of memory", ""},
		"self[1].register_buffer('more', torch.ones(2))": {2, "the buffer 1.more changes its shape", ""},
		"1 / 0": {2, "mine.py:build: it raised ZeroDivisionError", `mine.py", line 10, in forward`},
	} {
		t.Run(fault, func(t *testing.T) {
			d := newTorchDesk(t)
			d.with("FAULT="+fault).start("run", "s.toml", "--out=out").exits(want.code, "1 of the trials crashed")
			results := finals(d.load("out"))
			if r := results[1]; r.Status != store.Crashed || !strings.Contains(r.Cause, want.cause) || !strings.Contains(r.Stderr, want.stderr) {
				t.Errorf("the status is %s, the cause %q and the output %q", r.Status, r.Cause, r.Stderr)
			}
			if results[0].Status != store.OK || results[2].Status != store.OK {
				t.Errorf("the others are %s and %s", results[0].Status, results[2].Status)
			}
		})
	}
}

func TestAPyTorchWorkerEndsWithItsHostAndTheTrialResumes(t *testing.T) {
	d := newTorchDesk(t)
	run := func(out string) []string { return []string{"run", "s.toml", "--checkpoint-every=1ns", "--out=" + out} }
	d.start(run("unbroken")...).exits(0)
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		out := signal.String()
		running, pid := d.with("FAULT=hang()").startHung(run(out)...)
		d.must(running.cmd.Process.Signal(signal))
		<-running.ended
		d.await("worker "+strconv.Itoa(pid)+" to end", func() bool { return !isAlive(pid) })

		d.start(run(out)...).exits(0)
		d.sameBits(d.load(out), d.load("unbroken"))
		if from := finals(d.load(out))[1].ResumedAt; from == 0 {
			t.Errorf("after %v the trial started over", signal)
		}
	}
	if r := d.with("FAULT=hang()").train(1, "mine.toml", "--opt=sgd", "--seed=2", "--time-limit=2s"); r.Status != store.Timeout {
		t.Errorf("a module that hangs is %s: %s", r.Status, r.Cause)
	}
}

func TestAMistakeInAPyTorchFileIsShown(t *testing.T) {
	const own = "loss = 'cross_entropy'\ndata.torch = 'bad.py:load'\nmodel.torch = 'bad.py:build'"
	const sound = `import torch
x, y = torch.ones(9, 2), torch.arange(9) % 3
def load(): return {"train": (x, y)}
def build(): return torch.nn.Linear(2, 3)
`
	for edit, complaints := range map[string][]string{
		"def build(:":                               {`bad.py", line 5`, "SyntaxError"},
		"def build(): return nn.Linear(2, 3)":       {`bad.py", line 5, in build`, "return nn.Linear(2, 3)", "NameError"},
		"def build(): return torch.nn.Linear(4, 3)": {"bad.py:build: it raised RuntimeError", "cannot be multiplied"},
		"def build(): return torch.nn.LSTM(2, 3)":   {"returns a tuple; it must return one tensor"},
		"def build(): return torch.nn.Linear(2, 2)": {"gives 2 outputs for a prediction, and the data calls for 3"},
		"del load":            {"bad.py has no function load"},
		"x[4, 1] = torch.nan": {"bad.py:load: x of train has nan in row 4"},
	} {
		t.Run(edit, func(t *testing.T) {
			d := newTorchDesk(t)
			d.write(map[string]string{"bad.py": sound + edit, "bad.toml": own})
			if call := d.start("train", "bad.toml", "--opt=sgd").exits(2, complaints...); strings.Contains(call.stderr.String(), "<bench>") {
				t.Errorf("it shows the engine's own frames:\n%s", &call.stderr)
			}
		})
	}
}

func TestPyTorchSavesWeightsThatTheModuleLoads(t *testing.T) {
	d := newTorchDesk(t)
	d.must(os.Remove(d.path("random.py")))
	trained := d.train(0, "mine.toml", "--opt=adam", "--save=w.safetensors")
	if again := d.train(0, "mine.toml", "--opt=adam", "--init=w.safetensors", "--steps=0", "--seed=5"); again.Final["test_loss"] != trained.Final["test_loss"] {
		t.Errorf("the loaded weights give %v, want %v", again.Final, trained.Final)
	}
	d.startProgram(os.Getenv("OPTZOO_TEST_PYTHON"), "-c", "import mine, safetensors.torch as s; mine.build().load_state_dict(s.load_file('w.safetensors'))").exits(0)
}

func TestAPyTorchModuleTrainsUnderMixedPrecision(t *testing.T) {
	d := newTorchDesk(t)
	exact, mixed := d.train(0, "mine.toml", "--opt=kfac", "--steps=5"), d.train(0, "mine.toml", "--opt=kfac", "--steps=5", "--precision=mixed")
	if got, want := mixed.Final["test_loss"], exact.Final["test_loss"]; got == want || !(got > 0.95*want && got < 1.05*want) {
		t.Errorf("the loss is %v, and must be near that of float32, %v, and differ from it", got, want)
	}
}

func TestSlurmRunsTheTorchEngine(t *testing.T) {
	c := newCluster(t)
	c.desk = c.withPython()
	c.submit("--engine=torch", "--sbatch=--gres=none").exits(0, "submitted 2 trials")
	c.start("run", "s.toml", c.oddFlag(), "--out=local", "--threads=1", "--engine=torch").exits(0)
	c.sameBits(c.load(c.out), c.load("local"))

	// It is the node that lacks the device.
	c.out = "gpu"
	c.submit("--device=cuda:99", "--opt=sgdm").exits(1, "submitted 1 trials")
	if r := finals(c.load(c.out))[0]; !strings.Contains(r.Cause+r.Stderr, "there is no device cuda:99") {
		t.Errorf("the cause is %q, and the output %q", r.Cause, r.Stderr)
	}
}

func TestSlurmRunsAPyTorchTaskThatTheNodeRoundsDifferently(t *testing.T) {
	c := newCluster(t)
	c.desk = c.withPython()
	c.write(map[string]string{
		"m.py": `import os, torch
ulp = 1 + 1e-7 * ("SLURM_JOB_ID" in os.environ)
def load(): return {"train": (torch.randn(64, 2) * ulp, torch.randn(64))}
def build():
    model = torch.nn.Linear(2, 1)
    model.weight.data *= ulp
    return model`,
		"m.toml": "loss = 'mse'\nsteps = 3\ndata.torch = 'm.py:load'\nmodel.torch = 'm.py:build'",
		"s.toml": "seeds = 1\ntrials = 0\ntask = [{ task = 'm.toml' }]\noptimizer = [{ spec = 'sgd' }]",
	})
	c.submit().exits(0, "submitted 1 trials")
	c.submit().exits(0, "0 to run")
}

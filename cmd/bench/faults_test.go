package main

import (
	"os"
	"strings"
	"testing"

	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite/metric"
)

// pairSuite has one trial of the odd plugin, and then one of a sound optimizer.
const pairSuite = `seeds = 1
points = 4
trials = 0
task = [{ task = "waves.toml" }]
optimizer = [{ spec = "odd" }, { spec = "sgdm" }]
`

func finals(run *store.Run) []*store.Result {
	var results []*store.Result
	for _, table := range run.Tasks {
		for _, row := range table.Rows {
			for _, entry := range row.Final {
				results = append(results, entry.Result)
			}
		}
	}
	return results
}

func TestACrashCostsOneTrialAndIsNotCached(t *testing.T) {
	t.Parallel()
	d := newDesk(t, map[string]string{"s.toml": pairSuite})
	args := []string{"run", "s.toml", "--out=out", d.oddFlag()}
	for _, c := range []struct{ fault, cause, stderr, patience string }{
		{"panic", "", "the odd plugin's last words", "0"},
		{"exit", "exit status 3", "", "0"},
		{"size", "the number of rows is -1", "", "0"},
		{"shape", "must be 16×1", "", "0"},
		{"flood", "", "chatter", "0"},
		{"hang", "hung", "", "2s"},
	} {
		call := d.with("ODD_FAULT="+c.fault).start(append(args, "--patience="+c.patience)...).exits(1, "odd, seed 1: crashed", "1 of the trials crashed")
		results := finals(d.load("out"))
		if r := results[0]; r.Status != store.Crashed || !strings.Contains(r.Cause, c.cause) || !strings.Contains(r.Stderr, c.stderr) {
			t.Errorf("%s gave the status %s, the cause %q and the output %.200q", c.fault, r.Status, r.Cause, r.Stderr)
		}
		if results[1].Status != store.OK || !strings.Contains(call.stdout.String(), "1 crashed") {
			t.Errorf("after %s the next trial is %s, and the table is\n%s", c.fault, results[1].Status, &call.stdout)
		}
	}
	d.start(args...).exits(0, "1 to run, 1 already stored")
}

func TestABadHandleCostsOneTrial(t *testing.T) {
	t.Parallel()
	d := newDesk(t, map[string]string{"s.toml": pairSuite})
	d.start("run", "s.toml", "--out=out", "--plugin="+d.program("raw-plugin"), "--opt=raw", "--opt=sgdm").exits(1, "raw, seed 1: crashed")
	results := finals(d.load("out"))
	if !strings.Contains(results[0].Cause, "handle 999 is not among") || results[1].Status != store.OK {
		t.Errorf("the cause is %q, and the next trial is %s", results[0].Cause, results[1].Status)
	}
}

func TestATimeLimitEndsOneLongStep(t *testing.T) {
	t.Parallel()
	d := newDesk(t, map[string]string{"s.toml": "time_limit = '50ms'\n" + pairSuite})
	args := []string{"run", "s.toml", "--out=out", "--threads=1", d.oddFlag(), "--opt=odd:trick=endless"}
	d.start(args...).exits(0)
	if r := finals(d.load("out"))[0]; r.Status != store.Timeout || r.Steps != 0 {
		t.Errorf("the status is %s after %d steps", r.Status, r.Steps)
	}
	d.start(args...).exits(0, "0 to run")
	d.start(append(args, "--time-limit=60ms")...).exits(0, "1 to run")

	// So it does when the time goes in the plugin's own code.
	if r := d.with("ODD_FAULT=hang").train(1, "waves.toml", d.oddFlag(), "--opt=odd", "--time-limit=200ms"); r.Status != store.Timeout {
		t.Errorf("a sleeping plugin is %s: %s", r.Status, r.Cause)
	}
}

func TestEvaluationAndWatchingAreOffTheClock(t *testing.T) {
	t.Parallel()
	r := newDesk(t, nil).train(0, "waves.toml", "--opt=sgdm", "--points=4", "--watch")
	seconds := r.History.Seconds
	// The first evaluation comes before any step, and those of whole data sets after the last.
	if len(seconds) != 5 || seconds[0] != 0 || seconds[4] != r.Seconds || r.Seconds <= 0 {
		t.Errorf("the clock read %v at the evaluations, and %g at the end", seconds, r.Seconds)
	}
	if r.Gradients != 40 {
		t.Errorf("40 steps took %g gradients", r.Gradients)
	}
}

func TestDrawsAndEvaluationsLeaveTheBatchesAlone(t *testing.T) {
	t.Parallel()
	d := newDesk(t, nil)
	plain := d.train(0, "waves.toml", d.oddFlag(), "--opt=odd", "--points=1")
	busy := d.train(0, "waves.toml", d.oddFlag(), "--opt=odd:trick=draw", "--points=40")
	if plain.Weights != busy.Weights || plain.Weights == "" {
		t.Errorf("the weights are %q and %q", plain.Weights, busy.Weights)
	}
}

func TestAZeroGradientGivesNoNaN(t *testing.T) {
	t.Parallel()
	d := newDesk(t, map[string]string{
		"zero.csv": "a,b,y\n0,0,1\n0,0,1\n",
		"zero.toml": `loss = "mse"
batch = 2
steps = 12
data = { train = "zero.csv", target = ["y"], standardize = false }
model.layers = ["linear:out=3,bias=false", "relu", "linear:out=1,bias=false"]
`,
		"s.toml": "seeds = 1\ntrials = 0\npoints = 1\nevery_optimizer = true\ntask = [{ task = 'zero.toml' }]",
	})
	d.start("run", "s.toml", "--out=out", "--threads=1").exits(0)
	for _, r := range finals(d.load("out")) {
		if r.Status != store.OK || r.Final[metric.TrainLoss] != 1 {
			t.Errorf("%s is %s at %v: %s", r.Row, r.Status, r.Final, r.Cause)
		}
	}
}

func TestLowRankFactorsAndTinyDampingGiveNoNaN(t *testing.T) {
	t.Parallel()
	// Two rows make factors of rank two, in a layer 24 wide.
	d := newDesk(t, map[string]string{
		"thin.csv": "a,b,c,y\n1,1,0,1\n2,2,0,-1\n",
		"thin.toml": `loss = "mse"
batch = 2
steps = 25
data = { train = "thin.csv", target = ["y"], standardize = false }
model.layers = ["linear:out=24", "tanh", "linear:out=1"]
`,
		"s.toml": `seeds = 1
trials = 0
task = [{ task = "thin.toml" }]
optimizer = [
  { spec = "shampoo" }, { spec = "soap" }, { spec = "ekfac" },
  { spec = "shampoo:eps=1e-30", label = "shampoo-tiny" },
  { spec = "kfac:damping=1e-30", label = "kfac-tiny" },
  { spec = "ekfac:damping=1e-30", label = "ekfac-tiny" },
]`,
	})
	d.start("run", "s.toml", "--out=out", "--threads=1").exits(0)
	for _, r := range finals(d.load("out")) {
		// Undamped, EKFAC divides rounding errors by their squares. Its steps are then far too long, but finite.
		overshot := r.Row == "ekfac-tiny" && strings.HasSuffix(r.Cause, "was a million times the first")
		if r.Status != store.OK && !overshot {
			t.Errorf("%s is %s: %s", r.Row, r.Status, r.Cause)
		}
	}
}

func TestADamagedOrUnwritableResultCostsOneTrial(t *testing.T) {
	t.Parallel()
	d := newDesk(t, map[string]string{"s.toml": pairSuite})
	args := []string{"run", "s.toml", "--out=out", "--opt=sgdm", "--seeds=3"}
	d.start(args...).exits(0)
	sound := d.load("out")
	id := sound.Tasks[0].Rows[0].Final[0].ID
	path := store.Folder(d.path("out")).ResultPath(id)

	d.must(os.Truncate(path, 100))
	d.start(args...).exits(0, id+".json is damaged", "1 to run, 2 already stored")
	d.sameBits(d.load("out"), sound)

	// Nothing can be renamed over a folder. The other two trials are run after this one.
	d.must(os.RemoveAll(d.path("out")))
	d.must(os.MkdirAll(path, 0o777))
	d.start(args...).exits(1, "writing", id, "1 of the files could not be written")
	d.must(os.Remove(path))
	d.start(args...).exits(0, "1 to run, 2 already stored")
}

//go:build unix

package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/optzoo/optzoo/host/report/schema"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/trial"
)

const noisyTask = `extends = "waves.toml"
model.layers = ["linear:out=8", "batchnorm", "relu", "dropout:p=0.2", "linear:out=8", "tanh", "linear:out=1"]`

// sameTraining also checks that the first run was watched to its end, and the second not at all.
func (d desk) sameTraining(watched, plain *store.Run) {
	d.Helper()
	for i, got := range finals(watched) {
		want := finals(plain)[i]
		describe := func(r *store.Result) string {
			return fmt.Sprintln(r.Status, r.Weights, r.Final, r.Gradients, r.Memory, r.History.Gradients, r.History.Scores, r.Curves, r.Warnings)
		}
		if describe(got) != describe(want) || got.Status != store.OK {
			d.Errorf("watched, %s gave\n%swant\n%s", got.Row, describe(got), describe(want))
		}
		if steps := got.Watch.Parts[0].Curves[store.Sharpness].Steps; !slices.Equal(steps, got.History.Steps) || want.Watch != nil {
			d.Errorf("%s has its sharpness at steps %v, and without watching %v", got.Row, steps, want.Watch)
		}
	}
}

// isGradientDescent checks that each update was the watched gradient times a learning rate. So the watcher had the step's own weights, batch and dropout masks.
func (d desk) isGradientDescent(result *store.Result, rate float64) {
	d.Helper()
	curves := result.Watch.Parts[0].Curves
	if want := slices.Compact(slices.Clone(result.History.Steps))[1:]; len(want) == 0 || !slices.Equal(curves[store.Cosine].Steps, want) {
		d.Fatalf("updates were measured at steps %v, want %v", curves[store.Cosine].Steps, want)
	}
	for i, cosine := range curves[store.Cosine].Values {
		update := curves[store.UpdateRatio].Values[i] * curves[store.WeightRMS].Values[i+1]
		if got := update / curves[store.GradientRMS].Values[i]; math.Abs(cosine-1) > 1e-6 || math.Abs(got/rate-1) > 1e-4 {
			d.Errorf("update %d has the cosine %v, and is %v times the gradient", i, cosine, got)
		}
	}
}

func TestWatchingChangesNoBitOfTheTraining(t *testing.T) {
	t.Parallel()
	d := newDesk(t, map[string]string{"noisy.toml": noisyTask, "s.toml": `seeds = 1
trials = 0
points = 5
watch = true
task = [{ task = "noisy.toml" }]
optimizer = [
  { spec = "sgd:lr=0.05" }, { spec = "muon" }, { spec = "kfac" }, { spec = "apo-precond" }, { spec = "psgd-kron" },
  { spec = "schedule-free-adamw" }, { spec = "adamw", precision = "bfloat16" },
]`})
	d.start("run", "s.toml", "--out=watched").exits(0)
	d.start("run", "s.toml", "--out=plain", "--watch=false").exits(0)
	d.sameTraining(d.load("watched"), d.load("plain"))
	d.isGradientDescent(finals(d.load("watched"))[0], 0.05)
}

func TestWatchingChangesNoBitOnThePyTorchEngine(t *testing.T) {
	d := newTorchDesk(t)
	d.write(map[string]string{
		// This module's output depends on how often it has been called.
		"mine.py":    strings.Replace(ownModel, "super().forward(x)", "super().forward(x) * (1 + self.calls / 100)", 1),
		"noisy.toml": noisyTask,
		"s.toml": `seeds = 1
trials = 0
points = 2
task = [{ task = "noisy.toml", steps = 24 }, { task = "mine.toml", steps = 6 }]
optimizer = [{ spec = "sgd:lr=0.05" }, { spec = "odd" }, { spec = "kfac" }]`,
	})
	run := []string{"run", "s.toml", d.oddFlag(), "--engine=torch", "--threads=1"}
	d.with("ODD_FAULT=exit").start(append(run, "--out=watched", "--watch", "--checkpoint-every=1ns")...).exits(1)
	d.start(append(run, "--out=watched", "--watch")...).exits(0)
	d.start(append(run, "--out=plain")...).exits(0)
	watched := d.load("watched")
	d.sameTraining(watched, d.load("plain"))
	d.isGradientDescent(finals(watched)[0], 0.05)
	if finals(watched)[1].ResumedAt == 0 {
		t.Error("the trial that crashed started over")
	}
}

func TestWatchedValuesAreThoseThatPyTorchComputesFromSavedWeights(t *testing.T) {
	t.Parallel()
	points := "a,b,class\n"
	for i := range 42 {
		points += fmt.Sprintf("%.3f,%.3f,%d\n", math.Sin(float64(i))+float64(i%3), math.Cos(float64(i*i)), i%3)
	}
	d := newDesk(t, map[string]string{"points.csv": points, "points.toml": `loss = "cross_entropy"
batch = 16
data = { train = "points.csv", target = ["class"], standardize = false, shuffle = false }
model.layers = ["linear:out=7", "batchnorm", "tanh", "linear:out=5", "relu", "linear:out=3"]`}).withPython()
	reference, err := filepath.Abs("testdata/watch_reference.py")
	d.must(err)

	// The twelfth step has an epoch's last batch, which is short.
	for _, engine := range []string{"native", "torch"} {
		args := []string{"points.toml", "--opt=muon:schedule=constant", "--engine=" + engine}
		d.train(0, append(args, "--steps=11", "--save=before")...)
		parts := d.train(0, append(args, "--steps=12", "--save=after", "--watch")...).WatchedParts()
		var want map[string]map[store.Quantity]float64
		d.must(json.Unmarshal(d.startProgram(os.Getenv("OPTZOO_TEST_PYTHON"), reference, "12", "before", "after").exits(0).stdout.Bytes(), &want))
		if len(parts) != len(want) {
			t.Fatalf("%s: there are %d parts, want %d", engine, len(parts), len(want))
		}
		for _, part := range parts {
			name := cmp.Or(part.Name, part.Role, "model")
			if len(part.Curves) != len(want[name]) {
				t.Errorf("%s: %s has %v, want %v", engine, name, part.Curves, want[name])
			}
			for quantity, value := range want[name] {
				if got, _ := part.Curves[quantity].At(12); !(math.Abs(got-value) <= 1e-4*math.Abs(value)) {
					t.Errorf("%s: the %s of %s is %v, want %v", engine, quantity, name, got, value)
				}
			}
		}
	}
}

func TestAPyTorchFaultWhileWatchingSparesTheTrial(t *testing.T) {
	d := newTorchDesk(t)
	// Only the watcher's module, which is in a second process, is called often enough for the fault.
	r := d.with("FAULT=os.kill(os.getpid(), 9)").train(0, "mine.toml", "--opt=sgdm", "--seed=2", "--steps=15", "--points=15", "--watch")
	if r.Status != store.OK || r.Steps != 15 || !strings.Contains(r.Watch.Failure, "killed") || !strings.Contains(fmt.Sprint(r.Warnings), "watching it failed") {
		t.Errorf("the trial is %s after %d steps, with the failure %q and the warnings %q", r.Status, r.Steps, r.Watch.Failure, r.Warnings)
	}
	if (trial.Limits{}).Settles(r) {
		t.Error("a later run would not try it again")
	}
}

func TestAResumedTrialHasTheSameWatchedValues(t *testing.T) {
	t.Parallel()
	d := newDesk(t, map[string]string{"noisy.toml": noisyTask})
	// The checkpoint before the fault is at an evaluation, or between two.
	for _, points := range []int{4, 3} {
		d.write(map[string]string{"s.toml": fmt.Sprintf("seeds = 1\ntrials = 0\npoints = %d\ntask = [{ task = 'noisy.toml' }]\noptimizer = [{ spec = 'odd' }]", points)})
		run := []string{"run", "s.toml", d.oddFlag(), "--checkpoint-every=1ns"}
		d.with("ODD_FAULT=exit").start(append(run, "--watch", "--out=resumed")...).exits(1)
		d.start(append(run, "--watch", "--out=resumed")...).exits(0)
		d.start(append(run, "--watch", "--out=unbroken")...).exits(0)
		d.start(append(run, "--out=plain")...).exits(0)
		d.sameTraining(d.load("resumed"), d.load("plain"))
		if got, want := finals(d.load("resumed"))[0], finals(d.load("unbroken"))[0]; got.ResumedAt == 0 || !reflect.DeepEqual(got.Watch, want.Watch) {
			t.Errorf("resumed at step %d, it has\n%v\nwant\n%v", got.ResumedAt, got.Watch, want.Watch)
		}
	}
}

func TestUnderATimeBudgetTheLastStepBeforeEachEvaluationIsWatched(t *testing.T) {
	t.Parallel()
	d := newDesk(t, map[string]string{"noisy.toml": noisyTask})
	for _, budget := range []string{"--time-budget=30ms", "--time-budget=1ns"} {
		timed := d.train(0, "noisy.toml", "--opt=sgd:lr=0.05", "--watch", budget)
		d.isGradientDescent(timed, 0.05)
		if plain := d.train(0, "noisy.toml", "--opt=sgd:lr=0.05", fmt.Sprint("--steps=", timed.Steps)); plain.Weights != timed.Weights {
			t.Errorf("%d steps gave other weights under %s", timed.Steps, budget)
		}
	}
}

func TestWatchingAStoredRunRepeatsOnlyItsFinalTrials(t *testing.T) {
	t.Parallel()
	d := newDesk(t, map[string]string{"noisy.toml": noisyTask,
		"s.toml": "seeds = 2\ntrials = 2\npoints = 4\ntask = [{ task = 'noisy.toml' }]\noptimizer = [{ spec = 'sgdm' }, { spec = 'adam' }]"})
	run := []string{"run", "s.toml", "--out=out", "--threads=1"}
	d.start(run...).exits(0)
	stored := len(d.glob("out/trials/*"))
	d.start(append(run, "--watch", "--opt=adam")...).prints("not watched")
	if added := len(d.glob("out/trials/*")) - stored; added != 2 {
		t.Errorf("watching two seeds added %d trials", added)
	}

	// Each seed has five weights' and four updates' measurements, of the model, four roles and five blocks, and five sharpnesses.
	table := d.start("report", "out", "--format=csv", "--table=watch").exits(0).stdout.String()
	if lines := strings.Count(table, "\nnoisy,adam,"); lines != 2*((5+3*4)*10+5) || strings.Contains(table, "sgdm") {
		t.Errorf("adam has %d lines:\n%s", lines, table)
	}
	adam := finals(d.load("out"))[2]
	if last, _ := adam.Watch.Parts[9].Curves[store.Cosine].At(40); !strings.Contains(table, fmt.Sprintf("noisy,adam,1,ok,40,block,output,6,9,cosine,%v\n", last)) {
		t.Errorf("the table lacks the last block's cosine of %v:\n%s", last, table)
	}
	var report schema.Report
	d.must(json.Unmarshal(d.start("report", "out", "--format=json", "--plots=plots").exits(0).stdout.Bytes(), &report))
	for _, row := range report.Tasks[0].Rows {
		if want := map[string]*store.Watch{"adam": adam.Watch}[row.Label]; !reflect.DeepEqual(row.Trials[0].Watch, want) {
			t.Errorf("the JSON of %s has %v, want %v", row.Label, row.Trials[0].Watch, want)
		}
	}
	if plots := d.glob("plots/noisy-watch-*"); len(plots) != 9 {
		t.Errorf("the plots are %v", plots)
	}
}

func TestTrainPrintsTheLastWatchedValues(t *testing.T) {
	t.Parallel()
	d := newDesk(t, nil)
	parts := d.train(0, "waves.toml", "--opt=adam", "--watch").Watch.Parts
	sharpness, _ := parts[0].Curves[store.Sharpness].At(40)
	cosine, _ := parts[len(parts)-1].Curves[store.Cosine].At(40)
	d.start("train", "waves.toml", "--opt=adam", "--watch").prints(fmt.Sprintf("sharpness at step 40: %.4g\n", sharpness), fmt.Sprintf(" %.4g\n", cosine))
	d.start("train", "waves.toml", "--opt=adam", "--watch", "--steps=0").prints("sharpness at step 0", "–")
}

func TestSlurmWatchesAsALocalRunDoes(t *testing.T) {
	c := newCluster(t)
	c.submit("--watch").exits(0, "submitted 2 trials")
	c.start("run", "s.toml", c.oddFlag(), "--out=local", "--threads=1", "--watch").exits(0)
	c.start("run", "s.toml", c.oddFlag(), "--out=plain", "--threads=1").exits(0)
	c.sameTraining(c.load(c.out), c.load("plain"))
	if got, want := finals(c.load(c.out))[0].Watch, finals(c.load("local"))[0].Watch; !reflect.DeepEqual(got, want) {
		t.Errorf("the node measured\n%v\nwant\n%v", got, want)
	}
}

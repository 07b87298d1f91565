package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/optzoo/optzoo/host/board"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/task/data"
	"github.com/optzoo/optzoo/host/trial"
	"github.com/optzoo/optzoo/internal/spec"
)

const tinyBoard = `metric = "validation_loss"
trials = 1
tuner = "halton"
points = 1
[[task]]
task = "waves.toml"
recipe.settings = "clip_grad=2"
settings.sgdm = "momentum=0.5"
[[task]]
task = "waves.toml"
name = "short"
steps = 20
[[optimizer]]
spec = "adamw"
lengths = [0.25]
search.beta1 = { low = 0.5, high = 0.9 }
[[optimizer]]
spec = "sgdm"
`

func (d desk) score(args ...string) *call {
	return d.start(append([]string{"score", "--board", "tiny.toml"}, args...)...)
}

func (d desk) loadBoard(name string) *board.Board {
	d.Helper()
	b, err := board.Load(name, nil)
	d.must(err)
	return b
}

func TestAnEntryIsMadeStoredAndTimedAgain(t *testing.T) {
	t.Parallel()
	d := newDesk(t, map[string]string{"tiny.toml": tinyBoard})
	d.score().exits(1, "no reference")
	d.start("run", "tiny.toml", "--opt", "adamw", "--trials", "3", "--out", "deep", "--threads", "1").exits(0)
	d.score("reference", "deep").exits(0, "the reference is in")

	d.score("--opt", "adamw", "--out", "own").exits(0, "trials to run, in about", "the entry is in").
		prints("adamw (this run)", "On optzoo's tiny (version 1, tuned track), adamw has a speed-up", "ranks 1 of 1", "█")
	run := d.load("own")
	row := run.Tasks[0].Rows[0]
	if run.Trials != 1 || len(run.Tasks[0].Rows) != 1 || len(row.Space) != 1 || len(d.glob("own/score.*")) != 2 {
		t.Errorf("the baseline entered with %d trials, %d rows and the space %v", run.Trials, len(run.Tasks[0].Rows), row.Space)
	}
	if !maps.Equal(row.Final[0].Result.Key.Settings, row.Tuning[*row.Winner].Result.Key.Settings) {
		t.Errorf("after the forecast, the final trials ran with %v, and not the winner", row.Final[0].Result.Key.Settings)
	}
	entry := d.path("tiny", "adamw.tuned.json")
	d.must(os.Rename(d.path("own", "entries", "adamw.tuned.json"), entry))
	before := d.loadBoard(d.path("tiny.toml"))
	d.score("time", entry).prints("a step on short costs")
	after := d.loadBoard(d.path("tiny.toml"))
	if old, fresh := before.Entries[0].Measurements[0], after.Entries[0].Measurements[0]; old.StepCost == fresh.StepCost || !reflect.DeepEqual(old.Scores, fresh.Scores) {
		t.Errorf("timing again turned %+v into %+v", old, fresh)
	}
	d.repeatTrial(after.Workloads[0], after.Entries[0])

	var shown struct {
		Partial bool
		Entries []struct {
			Optimizer string
			Stored    bool
			Steps     struct{ Median float64 }
			Workloads []struct{ Name string }
		}
	}
	partial := d.score(d.oddFlag(), "--opt", "odd:lr=1e9", "--workload", "short", "--json", "--out", "part").exits(0, "no entry is written")
	d.must(json.Unmarshal(partial.stdout.Bytes(), &shown))
	if last := shown.Entries[1]; !shown.Partial || !shown.Entries[0].Stored || last.Stored || last.Steps.Median != 0.25 || len(last.Workloads) != 1 || d.glob("part/entries") != nil {
		t.Errorf("an optimizer that diverges on one workload gave %+v", shown)
	}

	d.write(map[string]string{"waves.toml": strings.Replace(wavesTask, "tanh", "relu", 1)})
	d.score("reference", "deep").exits(2, "it is stale", "another model")
}

func TestTheDefaultsTrackHasOneSettingForAllWorkloads(t *testing.T) {
	t.Parallel()
	d := newDesk(t, map[string]string{"tiny.toml": tinyBoard})
	d.score("--opt", "sgdm", "--track", "defaults").exits(0, "warning: there are no scores", "the entry is in")
	tables := d.load("results/score-defaults").Tasks
	first, second := tables[0].Rows[0], tables[1].Rows[0]
	if first.Settings["clip_grad"] != "2" || first.Settings["lr"] == "0.02" || first.Tuning != nil {
		t.Errorf("it must have the recipe's settings, and neither shipped nor tuned ones: %v", first.Settings)
	}
	if first.Settings["clip_grad"] = second.Settings["clip_grad"]; !maps.Equal(first.Settings, second.Settings) {
		t.Errorf("beyond the recipe, %v differs from %v", first.Settings, second.Settings)
	}
}

func TestScoreNeedsAllDataBeforeItRuns(t *testing.T) {
	t.Parallel()
	d := newDesk(t, map[string]string{"tiny.toml": tinyBoard + "[[task]]\ntask = 'uci-protein'\n"})
	d.score("--opt", "sgdm").exits(1, "uci-protein", "--workload")
	if d.glob("results") != nil {
		t.Error("it began to run")
	}
}

func TestAStoredEntryRepeats(t *testing.T) {
	if os.Getenv("OPTZOO_TEST_SLOW") == "" {
		t.Skip("set OPTZOO_TEST_SLOW to train one of the leaderboard's trials")
	}
	d := newDesk(t, nil).with("OPTZOO_DATA=" + data.DefaultDir())
	b := d.loadBoard(board.Builtin)
	entry := b.Entry(board.Tuned, "adamw")
	if entry == nil {
		t.Skip("adamw has no entry yet")
	}
	for _, workload := range slices.Backward(b.Workloads) {
		if set, err := data.Find(workload.Variant.Data.Dataset); err == nil && set.Present(data.Source{Dir: data.DefaultDir()}) {
			d.repeatTrial(workload, entry)
			return
		}
	}
	t.Skip("OPTZOO_DATA has none of the workloads' data")
}

// repeatTrial wants the first seed's very score on the entry's own type of CPU. Another type
// rounds differently, which training amplifies until the trial is like that of another seed.
// There it may be off by twice the seeds' range.
func (d desk) repeatTrial(workload *board.Workload, entry *board.Entry) {
	d.Helper()
	m := entry.On(workload.Name)[0]
	if slices.Contains(m.Scores, nil) {
		d.Fatalf("%s has failed on %s: %s", entry.Name, workload.Name, m.Failure)
	}
	result := d.train(0, workload.Source, "--opt", spec.Spec{Name: entry.Optimizer, Settings: m.Settings}.String(),
		"--steps", fmt.Sprint(m.Steps), "--threads", fmt.Sprint(entry.Threads), "--seed", "1")
	tolerance := 0.0
	if slices.ContainsFunc(entry.Machines, func(other store.Machine) bool { return other.Type() != trial.ThisMachine().Type() }) {
		for _, a := range m.Scores {
			for _, b := range m.Scores {
				tolerance = max(tolerance, 2*(*a-*b))
			}
		}
	}
	if got := result.Final[workload.Metric]; result.Status != store.OK || math.Abs(got-*m.Scores[0]) > tolerance {
		d.Errorf("%s on %s ended %s at %v; its entry has %v ± %v", entry.Name, workload.Name, result.Status, got, *m.Scores[0], tolerance)
	}
}

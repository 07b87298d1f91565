package main

import (
	"testing"

	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/internal/hardware"
)

func TestOnlyTrialsThatAreTimedRunAlone(t *testing.T) {
	t.Parallel()
	cores := hardware.Threads()
	if cores < 2 {
		t.Skip("it takes two cores to tell")
	}
	type share struct {
		threads   int
		contended bool
	}
	alone, beside := share{cores, false}, share{1, true}
	d := newDesk(t, map[string]string{"s.toml": "seeds = 2\ntrials = 4\ntuner = 'halton'\ntask = [{ task = 'waves.toml' }]\noptimizer = [{ spec = 'sgd' }]"})
	for flag, want := range map[string]map[store.Phase]share{
		"--seeds=2":         {store.Tuning: beside, store.Final: alone},
		"--jobs=1":          {store.Tuning: alone, store.Final: alone},
		"--time-budget=9ms": {store.Tuning: alone, store.Final: alone},
		"--time-limit=1h":   {store.Tuning: alone, store.Final: alone},
	} {
		d.start("run", "s.toml", "--out=out"+flag, flag).exits(0)
		for entry := range d.load("out" + flag).AllTrials() {
			if r := entry.Result; (share{r.Key.Threads, r.Contended}) != want[r.Key.Phase] {
				t.Errorf("with %s a %s trial had %d threads, and was contended: %t", flag, r.Key.Phase, r.Key.Threads, r.Contended)
			}
		}
	}
}

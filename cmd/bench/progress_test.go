package main

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/study"
	"github.com/optzoo/optzoo/host/trial"
)

func TestProgressShowsEachRunningTrial(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		progress := &studyProgress{meter: newMeter(&log)}
		job := func(row string) *study.Job {
			return &study.Job{Work: row, Task: "houses", Row: row, Plan: trial.Plan{Phase: store.Final, Seed: 2}}
		}
		progress.Begin(store.Final, 4, 1)
		progress.Step(job("sgd"), 10, 3)
		progress.Step(job("kfac"), 20, 0.25)
		progress.Done(job("sgd"), study.Outcome{})
		time.Sleep(logEvery)
		progress.Step(job("adam"), 700, 0.5)

		want := "final trials: 3 to run, 1 already stored\nfinal 1/3\n" +
			"  houses, adam, seed 2: step 700, loss 0.5\n  houses, kfac, seed 2: step 20, loss 0.25\n"
		if log.String() != want {
			t.Errorf("got\n%s", &log)
		}
	})
}

func TestProgressShowsTrialsOnOtherMachines(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		progress, folder := &studyProgress{meter: newMeter(&log)}, store.Folder(t.TempDir())
		run := func(row string) {
			tracker := folder.Track(row, "houses", row)
			tracker.Recorded(&store.Result{Key: store.Key{Phase: store.Tuning}, Status: store.OK})
			time.Sleep(time.Second)
			tracker.Progress(40, 1.5)
		}
		run("killed earlier")
		progress.Begin(store.Tuning, 1, 0)
		stop := progress.watch(folder)
		run("adam")
		time.Sleep(logEvery)
		stop()
		if !strings.HasSuffix(log.String(), "tuning 0/1\n  houses, adam, tuning: step 40, loss 1.5\n") {
			t.Errorf("got\n%s", &log)
		}
	})
}

func TestProgressShowsTheTimeLeftOfALongRun(t *testing.T) {
	var log strings.Builder
	progress := &studyProgress{meter: newMeter(&log)}
	for _, left := range []time.Duration{3 * time.Hour, 10 * time.Minute, time.Second} {
		progress.TimeLeft(left, left > time.Hour)
		progress.Begin(store.Tuning, 2, 0)
	}
	const line = "tuning trials: 2 to run, 0 already stored"
	if want := line + "; at least 3.0 h left\n" + line + "; about 10 min left\n" + line + "\n"; log.String() != want {
		t.Errorf("got\n%s", &log)
	}
}

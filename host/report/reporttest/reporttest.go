// Package reporttest makes up runs for the tests of reports. Nothing in them was measured.
package reporttest

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite/metric"
)

// These stand for failed trials among a row's losses.
const (
	Diverged = -1 - iota
	Crashed
	TimedOut
)

// Steps is the length of every trial.
const Steps = 1000

// Machine is where every trial is said to have run.
var Machine = store.Machine{CPU: "Example CPU", ISA: "avx2", OS: "linux", Arch: "amd64", Go: "go1.26.0", Bench: "v0.1.0"}

// Run is a finished run of the tasks.
func Run(tasks ...store.Task) *store.Run {
	return &store.Run{Manifest: store.Manifest{
		Suite: "example", Command: []string{"bench", "run", "example"},
		Seeds: len(tasks[0].Rows[0].Final), Trials: len(tasks[0].Rows[0].Tuning), Threads: 2,
		Machine: Machine, Started: time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC), Complete: true,
		Tasks: tasks,
	}}
}

// Task ranks the rows by training loss, with the first as the baseline.
func Task(name string, rows ...store.Row) store.Task {
	for _, row := range rows {
		for _, trials := range [][]store.Trial{row.Tuning, row.Final} {
			for _, trial := range trials {
				trial.Result.Key.Problem = fmt.Sprintf("%x", name)
			}
		}
	}
	return store.Task{Name: name, Metric: metric.TrainLoss, Baseline: rows[0].Label, Steps: Steps, FullSteps: Steps, Rows: rows}
}

// Row has a trial for each of the final losses, on seeds 1, 2, and so on. A step takes about a millisecond.
func Row(label string, losses ...float64) store.Row { return row(label, 10, losses) }

func row(label string, points int, losses []float64) store.Row {
	made := store.Row{Label: label, Optimizer: label, Settings: map[string]string{"lr": "0.1"}}
	for i, loss := range losses {
		key := store.Key{Optimizer: label, Settings: made.Settings, Seed: uint64(i + 1), Points: points, Phase: store.Final}
		made.Final = append(made.Final, store.Trial{Seed: key.Seed, Result: result(key, loss)})
	}
	return made
}

// Tuned gives the row a tuning trial for each loss, at rates that rise evenly from 1e-4 to 1 on a log scale.
func Tuned(row store.Row, losses ...float64) store.Row {
	row.Space = []store.Dimension{{Name: "lr", Low: 1e-4, High: 1, Log: true}}
	row.Budget = store.Length{Steps: len(losses) * Steps}
	best := math.Inf(1)
	for i, loss := range losses {
		rate := round(math.Pow(10, -4+4*float64(i)/float64(len(losses)-1)))
		key := store.Key{
			Optimizer: row.Label, Settings: map[string]string{"lr": fmt.Sprint(rate)},
			Points: row.Final[0].Result.Key.Points, Phase: store.Tuning,
		}
		row.Tuning = append(row.Tuning, store.Trial{Point: map[string]float64{"lr": rate}, Result: result(key, loss)})
		if loss >= 0 && loss < best {
			best, row.Winner, row.Settings = loss, &i, key.Settings
		}
	}
	return row
}

// With changes each of the row's final results.
func With(row store.Row, change func(*store.Result)) store.Row {
	for _, trial := range row.Final {
		change(trial.Result)
	}
	return row
}

// Slowed multiplies the row's times.
func Slowed(row store.Row, factor float64) store.Row {
	return With(row, func(result *store.Result) {
		result.Seconds = round(result.Seconds * factor)
		for i, seconds := range result.History.Seconds {
			result.History.Seconds[i] = round(seconds * factor)
		}
	})
}

// result falls from a loss of 2 to the given one. A failure stops a third of the way.
func result(key store.Key, loss float64) *store.Result {
	key.Steps, key.Threads, key.HostNumerics, key.OptimizerNumerics, key.CPU = Steps, 2, 1, "1", Machine.Type()
	made := &store.Result{Key: key, Status: store.OK, Machine: Machine, Memory: store.Memory{Kept: 3 << 20, Scratch: 1 << 20}}
	last := key.Points
	switch loss {
	case Diverged:
		made.Status, made.Cause = store.Diverged, "the loss is NaN"
	case Crashed:
		made.Status, made.Cause, made.Stderr = store.Crashed, "the plugin exited with status 2", "panic: index out of range\n\tstep.go:12"
	case TimedOut:
		made.Status, made.Cause = store.Timeout, "it ran past the limit of 60 s"
	}
	if made.Status != store.OK {
		last, loss = key.Points/3, 1
	}

	history := &made.History
	history.Scores = map[metric.Metric][]float64{}
	for i := 0; i <= last; i++ {
		progress := float64(i) / float64(key.Points)
		made.Steps = Steps * i / key.Points
		made.Seconds, made.Gradients = round(progress*(1+float64(key.Seed%7)/100)), float64(made.Steps)
		history.Steps = append(history.Steps, made.Steps)
		history.Seconds = append(history.Seconds, made.Seconds)
		history.Gradients = append(history.Gradients, made.Gradients)
		for measure, score := range scores(2 * math.Pow(loss/2, math.Sqrt(progress))) {
			history.Scores[measure] = append(history.Scores[measure], score)
		}
	}
	if made.Status == store.OK {
		made.Final, made.Weights = scores(loss), fmt.Sprintf("%x", round(loss))
	}
	return made
}

func scores(loss float64) map[metric.Metric]float64 {
	return map[metric.Metric]float64{
		metric.TrainLoss:          round(loss),
		metric.TestAccuracy:       round(1 / (1 + loss)),
		metric.ValidationAccuracy: round(0.99 / (1 + loss)),
	}
}

// round keeps a fixture the same on every processor.
func round(value float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', 6, 64), 64)
	return rounded
}

// Write stores the run in a result folder. A trial without a Result is left missing,
// and trials with equal keys share a file.
func Write(dir string, run *store.Run) error {
	folder := store.Folder(dir)
	written := map[string]bool{}
	for trial := range run.AllTrials() {
		if trial.Result == nil {
			trial.ID = "missing"
			continue
		}
		trial.ID = trial.Result.Key.ID()
		if written[trial.ID] {
			continue
		}
		written[trial.ID] = true
		if err := folder.WriteResult(trial.Result); err != nil {
			return err
		}
	}
	return folder.WriteManifest(&run.Manifest)
}

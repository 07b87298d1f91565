// Package boardtest makes up boards for tests. Nothing in them was measured.
package boardtest

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/optzoo/optzoo/host/board"
	"github.com/optzoo/optzoo/host/machine"
	"github.com/optzoo/optzoo/host/report/reporttest"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite"
)

// New makes a board in a temporary folder. Its reference runs from ×0.25 to ×4, and is not saved.
func New(t *testing.T, workloads ...string) *board.Board {
	t.Helper()
	text := "trials = 1\n[[optimizer]]\nspec = 'adamw'\nlengths = [0.25, 4]\n"
	var tables []store.Task
	for _, name := range workloads {
		text += fmt.Sprintf("[[task]]\ntask = 'rosenbrock'\nname = %q\nsteps = %d\n", name, reporttest.Steps)
		tables = append(tables, reporttest.Task(name, row("adamw", 1, 1), rerun(0.25), rerun(4)))
	}
	path := filepath.Join(t.TempDir(), "example.toml")
	must(t, os.WriteFile(path, []byte(text), 0o666))
	b, err := board.Load(path, nil)
	must(t, err)
	run := reporttest.Run(tables...)
	run.Trials = 3
	b.Reference, err = b.CollectReference(run, tables)
	must(t, err)
	return b
}

// Entry is a tuned entry that has these speed-ups on the workloads, on every seed, and a step cost of 1.
func Entry(t *testing.T, b *board.Board, name string, speedUps ...float64) *board.Entry {
	t.Helper()
	var tables []store.Task
	for i, workload := range b.Workloads {
		tables = append(tables, reporttest.Task(workload.Name, row(name, speedUps[i], 1)))
	}
	run := reporttest.Run(tables...)
	run.Trials = 1
	entries, err := b.Collect(board.Tuned, run)
	must(t, err)
	for _, m := range entries[0].Measurements {
		m.StepCost = 1
	}
	return entries[0]
}

// Loss is where the reference ends at a length, on a seed.
func Loss(length float64, seed int) float64 { return 10 + float64(seed)/10 - math.Log2(length) }

func row(name string, asGoodAs, length float64) store.Row {
	var losses []float64
	for seed := 1; seed <= 6; seed++ {
		losses = append(losses, Loss(asGoodAs, seed))
	}
	return reporttest.With(reporttest.Row(name, losses...), func(result *store.Result) {
		result.Key.Steps, result.Key.HostNumerics, result.Key.OptimizerNumerics = int(length*reporttest.Steps), machine.Numerics, "1"
	})
}

func rerun(length float64) store.Row {
	made := row(fmt.Sprintf("adamw@%gx", length), length, length)
	made.Rerun = &suite.Rerun{Of: "adamw", Length: length}
	return made
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

package main

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/optzoo/optzoo/host/report"
	rt "github.com/optzoo/optzoo/host/report/reporttest"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite/metric"
)

// madeUpRuns are the result folders that a script can ask for, as `results NAME...`.
var madeUpRuns = map[string]func() *store.Run{
	"example":   rt.Example,
	"widths":    rt.Widths,
	"hostile":   func() *store.Run { return rt.Named(rt.Hostile) },
	"twelve":    func() *store.Run { return rt.Zoo(1, 6, 0, 1) },
	"old":       func() *store.Run { return pair(rt.Row("adam", 1, 2, 3, 4, 5, 6)) },
	"worse":     func() *store.Run { return pair(rt.Row("adam", 1.2, 2.4, 3.6, 4.8, 6, 7.2)) },
	"noisy":     func() *store.Run { return pair(rt.Row("adam", 2, 1, 6, 3, 9, 7)) },
	"slower":    func() *store.Run { return pair(rt.Slowed(rt.Row("adam", 1, 2, 3, 4, 5, 6), 2)) },
	"diverging": func() *store.Run { return pair(rt.Row("adam", 1, 2, rt.Diverged, 4, 5, 6)) },
	"unfinished": func() *store.Run {
		run := pair(rt.Row("adam", 1, 2, 3, 4, 5, 6))
		run.Complete, run.Tasks[0].Rows[1].Final[5].Result = false, nil
		return run
	},
	"elsewhere": func() *store.Run {
		return pair(rt.With(rt.Row("adam", 1, 2, 3, 4, 5, 6), func(result *store.Result) {
			result.Machine.CPU, result.Key.Settings = "Other CPU", map[string]string{"lr": "0.2"}
		}))
	},
	"many":       func() *store.Run { return manyRows(1) },
	"many-again": func() *store.Run { return manyRows(1.2) },
	"many-worse": func() *store.Run {
		run := manyRows(1)
		rt.With(run.Tasks[0].Rows[137], func(result *store.Result) { result.Final[metric.TrainLoss] *= 1.1 })
		return run
	},
}

func pair(row store.Row) *store.Run {
	return rt.Run(rt.Task("houses", rt.Row("sgdm", 7, 7, 7, 8, 8, 8), row))
}

// manyRows has 200 rows. They have the same settings, and so share six trials, save one row that has its own.
func manyRows(slowness float64) *store.Run {
	rows := make([]store.Row, 200)
	for i := range rows {
		optimizer := "adam"
		if i == 137 {
			optimizer = "kfac"
		}
		rows[i] = rt.Slowed(rt.Row(optimizer, 1, 2, 3, 4, 5, 6), slowness)
		rows[i].Label = fmt.Sprintf("%s-%d", optimizer, i)
	}
	return rt.Run(rt.Task("houses", rows...))
}

func TestReportScripts(t *testing.T) {
	// The real benchstat, at the version in go.mod. With -n, go builds it and prints its path.
	benchstat, err := exec.Command("go", "tool", "-n", "benchstat").Output()
	if err != nil {
		t.Fatalf("building benchstat: %v", err)
	}
	golden, err := filepath.Abs("../../host/report/testdata")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/report",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("BENCHSTAT", strings.TrimSpace(string(benchstat)))
			env.Setenv("GOLDEN", golden)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "results": writeMadeUpRuns, "damage": damageResult},
	})
}

// host/report's tests open this run's page in Chromium.
func TestThePageIsTheOneThatIsTestedInABrowser(t *testing.T) {
	t.Parallel()
	d := newDesk(t, nil)
	d.must(rt.Write(d.path("out"), rt.Example()))
	var want strings.Builder
	d.must(report.New(d.load("out")).Write(&want, report.HTML))
	if got := d.start("report", d.path("out"), "--format=html").exits(0).stdout.String(); got != want.String() {
		t.Errorf("the page has %d bytes, and differs from the package's %d", len(got), want.Len())
	}
}

func writeMadeUpRuns(ts *testscript.TestScript, _ bool, names []string) {
	for _, name := range names {
		build, ok := madeUpRuns[name]
		if !ok {
			ts.Fatalf("no run %q among %v", name, slices.Sorted(maps.Keys(madeUpRuns)))
		}
		ts.Check(rt.Write(ts.MkAbs(name), build()))
	}
}

// damageResult cuts short the file of the first trial in a folder.
func damageResult(ts *testscript.TestScript, _ bool, args []string) {
	run, err := store.Load(ts.MkAbs(args[0]))
	ts.Check(err)
	ts.Check(os.Truncate(store.Folder(run.Dir).ResultPath(run.Tasks[0].Rows[0].Final[0].ID), 100))
}

package main

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/study"
	"github.com/optzoo/optzoo/host/suite"
)

const studiedSuite = `trials = 2
seeds = 3
studies = 2
points = 2
task = [{ task = "waves.toml", steps = 40 }]
optimizer = [{ spec = "sgd", lengths = [2] }]
`

func TestEachFinalSeedRunsTheWinnerOfItsStudy(t *testing.T) {
	t.Parallel()
	d := newDesk(t, map[string]string{"s.toml": studiedSuite})
	d.start("run", "s.toml", "--out=out").exits(0)
	rows := d.load("out").Tasks[0].Rows
	for _, row := range rows {
		winners := append([]int{*row.Winner}, row.OtherWinners...)
		for n, final := range row.Final {
			winner := row.Tuning[winners[n%2]]
			if final.Study != n%2 || winner.Study != n%2 || !maps.Equal(final.Result.Key.Settings, winner.Result.Key.Settings) {
				t.Errorf("%s: seed %d ran %v, and study %d chose %v", row.Label, final.Seed, final.Result.Key.Settings, winner.Study, winner.Point)
			}
		}
	}
	known := false
	for _, trial := range rows[0].Tuning {
		known = known || maps.Equal(trial.Point, rows[1].Tuning[0].Point)
	}
	if start := rows[1].Tuning[0].Point; !known || maps.Equal(start, rows[0].Tuning[0].Point) {
		t.Errorf("the longer run began at %v, and not at a point that the first had found", start)
	}
	d.start("report", "out").prints("in each of 2 studies", "sgd, study 2")
	d.start("run", "s.toml", "--out=out", "--studies=1", "--opt=adam").exits(0, "differs in its studies")
	d.start("run", "s.toml", "--studies=4").exits(2, "4 studies need as many seeds")
}

func TestADryRunCountsWhatIsMissingAndStoresNothing(t *testing.T) {
	t.Parallel()
	d := newDesk(t, map[string]string{"s.toml": studiedSuite})
	d.start("run", "s.toml", "--out=out", "--dry-run").prints("(160 steps in all)", "3 (120 steps in all)", "3 (240 steps in all)", "trials to run, in about")
	if stored := d.glob("out*"); len(stored) > 0 {
		t.Errorf("it stored %v", stored)
	}
	for _, capped := range [][]string{{"--time-budget=10h", "--steps=40"}, {"--steps=100000000", "--time-limit=1ms"}} {
		output := d.start(append([]string{"run", "s.toml", "--dry-run"}, capped...)...).exits(0).stdout.String()
		if strings.HasSuffix(output, " h.\n") {
			t.Errorf("%v takes hours:\n%s", capped, output)
		}
	}
	d.start("run", "s.toml", "--out=out").exits(0)
	d.start("run", "s.toml", "--out=out", "--dry-run").prints("Nothing to run")
	d.start("run", "s.toml", "--out=out", "--dry-run", "--seeds=4").prints("1 (40 steps in all)", "About 2 trials to run")
}

func TestADryRunForSlurmCountsTheResultsOfAnyCPU(t *testing.T) {
	t.Parallel()
	d := newDesk(t, map[string]string{"s.toml": studiedSuite})
	run := []string{"run", "s.toml", "--out=out", "--threads=1", "--trials=0"}
	d.start(append(run, "--dry-run", "--executor=slurm")...).prints("About 6 trials to run")
	d.start(run...).exits(0)
	folder := store.Folder(d.path("out"))
	for entry := range d.load("out").AllTrials() {
		entry.Result.Key.CPU = "a node's"
		d.must(folder.WriteResult(entry.Result))
		d.must(os.Remove(folder.ResultPath(entry.ID)))
	}
	d.start(append(run, "--dry-run", "--executor=slurm")...).prints("Nothing to run")
	d.start(append(run, "--dry-run")...).prints("About 6 trials to run")
}

// boundsHeard notes whether any time left was only a bound.
type boundsHeard struct{ times, bounds int }

func (*boundsHeard) Begin(store.Phase, int, int)    {}
func (*boundsHeard) Done(*study.Job, study.Outcome) {}
func (*boundsHeard) Warn(error)                     {}

func (h *boundsHeard) TimeLeft(_ time.Duration, atLeast bool) {
	if h.times++; atLeast {
		h.bounds++
	}
}

func TestTheTimeLeftLeavesOutWhatIsStored(t *testing.T) {
	t.Parallel()
	d := newDesk(t, map[string]string{"s.toml": `trials = 2
seeds = 1
task = [{ task = "waves.toml", steps = 40 }]
optimizer = [{ spec = "sgd:lr=0.01" }, { spec = "adam" }]
`})
	found, err := suite.Find(filepath.Join(d.dir, "s.toml"))
	if err != nil {
		t.Fatal(err)
	}
	folder := store.Folder(filepath.Join(d.dir, "out"))
	// The second run finds sgd's trials whole, and the third only in part.
	for _, c := range []struct {
		rows  []string
		seeds int
	}{{[]string{"sgd"}, 1}, {[]string{"sgd", "adam"}, 1}, {[]string{"sgd", "adam:beta1=0.5"}, 2}} {
		options := study.Options{Optimizers: c.rows, Seeds: c.seeds, Threads: 1, Catalog: bundledCatalog(t), Engines: new(engineFlags).choose, Folder: folder}
		planned, err := study.New(t.Context(), found, options)
		if err != nil {
			t.Fatal(err)
		}
		// While adam is tuned, sgd runs nothing. So the time left is only a bound if it overlooks sgd's stored trial.
		var heard boundsHeard
		if _, err := planned.Run(t.Context(), study.Local{Folder: folder, Jobs: 1, Warn: heard.Warn}, &heard); err != nil || heard.times == 0 || heard.bounds > 0 {
			t.Errorf("%v: %+v, %v", c, heard, err)
		}
		planned.Close()
	}
}

func TestARunAfterAForecastReadsNoStoredTrialAgain(t *testing.T) {
	t.Parallel()
	// Halton's search of one dimension shows that it matters, so no further trials check that.
	d := newDesk(t, map[string]string{"s.toml": `tuner = "halton"
trials = 2
seeds = 2
task = [{ task = "waves.toml", steps = 40 }]
optimizer = [{ spec = "sgd", tune = ["lr"], search.lr = { low = 0.001, high = 0.01 } }]
`})
	d.start("run", "s.toml", "--out=out", "--threads=1").exits(0)
	found, err := suite.Find(d.path("s.toml"))
	d.must(err)
	folder := store.Folder(d.path("out"))
	planned, err := study.New(t.Context(), found, study.Options{Threads: 1, Catalog: bundledCatalog(t), Engines: new(engineFlags).choose, Folder: folder})
	d.must(err)
	defer planned.Close()
	var heard boundsHeard
	executor := study.Local{Folder: folder, Jobs: 1, Warn: heard.Warn}
	_, err = planned.Forecast(t.Context(), executor)
	d.must(err)

	// A trial that was looked for again would now run again.
	d.must(os.RemoveAll(d.path("out", "trials")))
	run, err := planned.Run(t.Context(), executor, &heard)
	d.must(err)
	if again := d.glob("out/trials/*"); len(again) > 0 || run.Missing > 0 || !run.Complete {
		t.Errorf("%d trials ran again, and %d are missing; complete: %t", len(again), run.Missing, run.Complete)
	}
}

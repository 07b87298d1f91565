package main

import (
	"maps"
	"os"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/study"
	"github.com/optzoo/optzoo/host/suite"
	"github.com/optzoo/optzoo/host/suite/metric"
	"github.com/optzoo/optzoo/host/suite/probe"
)

func TestEveryRowIsTunedAlikeAndNeverOnTestData(t *testing.T) {
	t.Parallel()
	d := newDesk(t, map[string]string{"s.toml": `metric = "test_loss"
tuner = "halton"
trials = 5
seeds = 2
tuning_share = 0.5
task = [{ task = "waves.toml" }]
optimizer = [{ spec = "sgdm", search.lr = { low = 1e-6, high = 1e-5, log = true } }]
`})
	args := []string{"run", "s.toml", "--out=out", d.oddFlag(), "--opt=sgdm", "--opt=odd:drag=0.25", "--opt=outsider:trick=refuse"}
	output := d.start(args...).exits(0).stdout.String()
	rows := d.load("out").Tasks[0].Rows

	for _, row := range rows[:2] {
		if len(row.Tuning) != 5 || len(row.Final) != 2 || len(row.Space) != 1 || row.Space[0].Name != "lr" {
			t.Fatalf("%s has %d tuning trials over %v, and %d seeds", row.Label, len(row.Tuning), row.Space, len(row.Final))
		}
		best := row.Tuning[*row.Winner].Result
		for _, entry := range row.Tuning {
			result := entry.Result
			if _, seen := result.Final[metric.TestLoss]; seen || result.History.Scores[metric.TestLoss] != nil {
				t.Errorf("%s: a tuning trial saw the test data", row.Label)
			}
			if result.Key.Steps != 20 || slices.ContainsFunc(row.Final, func(f store.Trial) bool { return f.Seed == entry.Seed }) {
				t.Errorf("%s: a tuning trial has %d steps and seed %d", row.Label, result.Key.Steps, entry.Seed)
			}
			if result.Status == store.OK && result.Final[metric.ValidationLoss] < best.Final[metric.ValidationLoss] {
				t.Errorf("%s: %v beats the winner on validation data", row.Label, entry.Point)
			}
		}
		for _, entry := range row.Final {
			if key := entry.Result.Key; !maps.Equal(key.Settings, best.Key.Settings) || key.Steps != 40 {
				t.Errorf("%s: a final trial ran %d steps at %v", row.Label, key.Steps, key.Settings)
			}
		}
	}
	if want := []store.Edge{{Name: "lr", High: true}}; !reflect.DeepEqual(rows[0].Edges, want) || !strings.Contains(output, "edge") {
		t.Errorf("rates that are all too low gave the edges %v\n%s", rows[0].Edges, output)
	}
	if !slices.ContainsFunc(rows[1].Tuning, func(e store.Trial) bool { return e.Result.Status == store.Diverged }) {
		t.Error("no rate up to 100 diverged")
	}
	if drag := rows[1].Settings["drag"]; drag != "0.25" {
		t.Errorf("the given drag became %s", drag)
	}
	if row := rows[2]; row.NotApplicable != "it doesn't like this task" || row.Final != nil || !strings.Contains(output, "n/a") {
		t.Errorf("a refusal gave the row %+v\n%s", row, output)
	}

	// A larger budget adds to the trials that are there.
	d.start("run", "s.toml", "--out=out", "--trials=6").exits(0, "tuning trials: 1 to run, 5 already stored")
}

func TestAFullRunHasItsOwnPointsAndNoTrialIsTooShort(t *testing.T) {
	t.Parallel()
	d := newDesk(t, map[string]string{"s.toml": `trials = 4
seeds = 1
points = 2
full_points = 5
task = [{ task = "waves.toml", min_tuning_steps = 10 }]
optimizer = [{ spec = "sgdm" }]
`})
	for size, want := range map[string]int{"false": 2, "true": 5} {
		d.start("run", "s.toml", "--out="+size, "--full="+size).exits(0)
		row := d.load(size).Tasks[0].Rows[0]
		if points, steps := len(row.Final[0].Result.History.Steps)-1, row.Tuning[0].Result.Steps; points != want || steps != 10 {
			t.Errorf("--full=%s: %d points, want %d; the first tuning trial took %d steps", size, points, want, steps)
		}
	}
}

func bundledCatalog(t *testing.T) *plugin.Catalog {
	sources, err := bundled()
	if err != nil {
		t.Fatal(err)
	}
	for i := range sources {
		if sources[i].Path, err = exec.LookPath("bench"); err != nil {
			t.Fatal(err)
		}
	}
	return plugin.NewCatalog(sources, nil)
}

func TestBuiltInSuitesPlanAtBothSizes(t *testing.T) {
	t.Parallel()
	catalog := bundledCatalog(t)
	for _, name := range suite.Names() {
		found, err := suite.Find(name)
		if err != nil {
			t.Fatal(err)
		}
		for _, full := range []bool{false, true} {
			if _, err := study.Plan(t.Context(), found, study.Options{Full: full, Threads: 1, Catalog: catalog, Engines: new(engineFlags).choose}); err != nil {
				t.Error(err)
			}
		}
	}
}

func TestTheExampleSuiteOfTheDocsRuns(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../docs/suites.md")
	if err != nil {
		t.Fatal(err)
	}
	_, example, _ := strings.Cut(string(page), "```toml\n")
	example, _, _ = strings.Cut(example, "```")
	d := newDesk(t, map[string]string{"mine.toml": example, "houses.toml": wavesTask})
	output := d.start("run", "mine.toml", "--task=houses", "--steps=4", "--trials=1", "--seeds=1").exits(0).stdout.String()
	if !strings.Contains(output, "undecided") {
		t.Errorf("one seed decided a claim:\n%s", output)
	}
}

func TestProbeShowsALocalStep(t *testing.T) {
	t.Parallel()
	d := newDesk(t, nil)
	d.start("run", "proximal-step", "--seeds=1", "--threads=1", "--out=out").exits(0)
	figures := map[string]map[string]float64{}
	for _, row := range d.load("out").Tasks[0].Rows {
		probe := row.Final[0].Result.Probe
		at := slices.Index(probe.X, probe.ExampleX)
		if !(probe.Before[at] < probe.After[at] && probe.After[at] < probe.ExampleY+0.01) {
			t.Errorf("%s moved the curve from %g to %g, for an example at %g", row.Label, probe.Before[at], probe.After[at], probe.ExampleY)
		}
		figures[row.Label] = probe.Figures
	}
	if figures["function"][probe.FarChange] >= figures["weight"][probe.FarChange] {
		t.Errorf("the function term does not hold the rest of the curve in place: %v", figures)
	}
}

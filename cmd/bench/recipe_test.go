//go:build unix

package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/optzoo/optzoo/host/store"
)

func (d desk) row(out, label string) store.Row {
	d.Helper()
	run := d.load(out)
	i := slices.Index(labels(run), label)
	if i < 0 {
		d.Fatalf("%s has no row %s", out, label)
	}
	return run.Tasks[0].Rows[i]
}

func (d desk) wantSettings(settings map[string]string, want string) {
	d.Helper()
	for item := range strings.SplitSeq(want, ",") {
		if key, value, _ := strings.Cut(item, "="); settings[key] != value {
			d.Errorf("%s is %q, want %s", key, settings[key], value)
		}
	}
}

func searched(row store.Row) []string {
	var names []string
	for _, d := range row.Space {
		names = append(names, d.Name)
	}
	return slices.Sorted(slices.Values(names))
}

func TestEveryRowGetsTheRecipeBelowItsOwnSettings(t *testing.T) {
	t.Parallel()
	d := newDesk(t, map[string]string{
		"base.toml": wavesTask + "[recipe]\nsettings = 'min_lr=1e-6,drop=0.5,clip_grad=3'",
		"t.toml":    "extends = 'base.toml'\n[recipe]\nsettings = 'drop=0.4,schedule=step'",
		"s.toml": `trials = 2
seeds = 1
recipe.settings = "schedule=cosine,warmup=2,clip_grad=2"
recipe.search.weight_decay = { low = 1e-4, high = 1e-2, log = true }
task = [{ task = "t.toml", recipe.settings = "clip_grad=1" }]
optimizer = [{ spec = "adam" }, { spec = "sgdm:schedule=linear,weight_decay=0", search.warmup = { values = [3, 4] } }]`,
	})
	output := d.start("run", "s.toml", "--out=out", d.oddFlag(), "--opt=adam", "--opt=sgdm", "--opt=lion", "--opt=odd").exits(0).stdout.String()
	for _, label := range []string{"adam", "lion"} {
		row := d.row("out", label)
		d.wantSettings(row.Settings, "min_lr=1e-06,drop=0.4,schedule=cosine,warmup=2,clip_grad=1")
		if got := searched(row); !slices.Equal(got, []string{"lr", "weight_decay"}) || row.Lacks != nil {
			t.Errorf("%s searches %v, and lacks %v", label, got, row.Lacks)
		}
	}
	own := d.row("out", "sgdm")
	d.wantSettings(own.Settings, "schedule=linear,weight_decay=0,clip_grad=1")
	if got := searched(own); !slices.Equal(got, []string{"lr", "warmup"}) {
		t.Errorf("sgdm searches %v", got)
	}
	if lacks := d.row("out", "odd").Lacks; !slices.Contains(lacks, "clip_grad") || !slices.Contains(lacks, "weight_decay") {
		t.Errorf("the plugin lacks %v:\n%s", lacks, output)
	}

	d.wantSettings(d.train(0, "t.toml", "--opt=sgdm:clip_grad=4").Key.Settings, "lr=0.02,drop=0.4,schedule=step,clip_grad=4")
	d.start("train", "t.toml", d.oddFlag(), "--opt=odd").exits(0, "odd runs without these keys of the task's recipe", "clip_grad")
}

func TestShippedSettingsServeOnlyUntunedRuns(t *testing.T) {
	t.Parallel()
	d := newDesk(t, map[string]string{
		"t.toml": wavesTask + "adamw = 'schedule=wsd,beta2=0.9'",
		"s.toml": `seeds = 1
task = [{ task = "t.toml" }]
optimizer = [{ spec = "adamw:weight_decay=0" }, { spec = "adam" }, { spec = "sgdm" }, { spec = "lion:lr=0.01" }]`,
	})
	d.start("run", "s.toml", "--out=tuned", "--opt=adamw", "--opt=adam").exits(0)
	adamw, adam := d.row("tuned", "adamw"), d.row("tuned", "adam")
	if run := d.load("tuned"); run.Trials != 10 || run.Tuner != "refine" || adam.Untuned {
		t.Errorf("by default there are %d trials of %s", run.Trials, run.Tuner)
	}
	if adamw.Final[0].Result.Weights != adam.Final[0].Result.Weights {
		t.Errorf("one algorithm under two names ran at %v and at %v", adamw.Settings, adam.Settings)
	}

	d.start("run", "s.toml", "--out=shipped", "--trials=0").exits(0)
	d.wantSettings(d.row("shipped", "adamw").Settings, "schedule=wsd,beta2=0.9,weight_decay=0")
	for _, row := range d.load("shipped").Tasks[0].Rows {
		if row.Untuned != (row.Label == "adam") {
			t.Errorf("%s is untuned: %t", row.Label, row.Untuned)
		}
	}
}

func TestAFaultyRecipeIsRefused(t *testing.T) {
	t.Parallel()
	const rest = "\ntask = [{ task = 'waves.toml' }]\noptimizer = [{ spec = 'adam' }]"
	d := newDesk(t, nil)
	for text, want := range map[string]string{
		"recipe.settings = 'shedule=wsd'":                                           `did you mean "schedule"?`,
		"recipe.settings = 'schedule'":                                              "where key=value belongs",
		"recipe.settings = 'schedule=sine'":                                         `unknown schedule "sine"`,
		"recipe.search.warmup = { low = 3, high = 1 }":                              "recipe: search.warmup runs from 3 to 1",
		"recipe = { settings = 'drop=1', search.drop = { low = 0.1, high = 1.0 } }": "both set in settings and searched",
	} {
		d.write(map[string]string{"s.toml": text + rest, "t.toml": text + "\n" + wavesTask})
		d.start("run", "s.toml").exits(2, want)
		d.start("train", "t.toml", "--opt=adam").exits(2, want)
	}
}

func TestARowFromOtherTermsLeavesTheTable(t *testing.T) {
	t.Parallel()
	const suite = `trials = 0
seeds = 1
task = [{ task = "waves.toml" }]
optimizer = [{ spec = "sgdm" }, { spec = "adam:lr=0.01", precision = "bfloat16" }]
`
	for name, test := range map[string]struct {
		changed       map[string]string
		joined, apart string
	}{
		"nothing":   {},
		"a new row": {changed: map[string]string{"s.toml": strings.Replace(suite, "optimizer = [", "optimizer = [{ spec = 'lion' }, ", 1)}},
		"the data": {
			changed: map[string]string{"waves.csv": wavesCSV() + "1,2,3\n"},
			joined:  "its task or data", apart: "its definition or data",
		},
		"the batch": {
			changed: map[string]string{"waves.toml": strings.Replace(wavesTask, "batch = 16", "batch = 8", 1)},
			joined:  "its task or data", apart: "the batch size",
		},
		"the suite's recipe": {
			changed: map[string]string{"s.toml": suite + "recipe.settings = 'schedule=linear'"},
			joined:  "its recipe", apart: "its recipe",
		},
		"the task's recipe": {
			changed: map[string]string{"waves.toml": wavesTask + "[recipe]\nsettings = 'clip_grad=1'"},
			joined:  "its recipe", apart: "its recipe",
		},
		"the row": {changed: map[string]string{"s.toml": strings.Replace(suite, "lr=0.01", "lr=0.02", 1)}, joined: "what its suite file says"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := newDesk(t, map[string]string{"s.toml": suite})
			for _, out := range []string{"out", "old"} {
				d.start("run", "s.toml", "--opt=adam", "--out="+out).exits(0)
			}
			d.write(test.changed)
			d.start("run", "s.toml", "--opt=sgdm", "--out=out").exits(0, test.joined)
			if got := labels(d.load("out")); slices.Contains(got, "adam") != (test.joined == "") {
				t.Errorf("the rows are %v", got)
			}
			merged := d.start("report", "old", "out").exits(0)
			text := strings.Join(strings.Fields(merged.stdout.String()+merged.stderr.String()), " ")
			if strings.Contains(text, "a table for each") != (test.apart != "") || !strings.Contains(text, test.apart) {
				t.Errorf("the merged report is\n%s", &merged.stdout)
			}
		})
	}
}

package main

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/optzoo/optzoo/host/report/schema"
)

// A tiny transformer soon knows this text by heart. It has an escape code, and a byte that is no UTF-8.
var textFiles = map[string]string{
	"round.txt": strings.Repeat("abc\x1bd\xffe\n", 60),
	"round.toml": `loss = "cross_entropy"
batch = 4
steps = 150
data = { text = "round.txt", context = 5, validation = 0.2 }
model.layers = ["embedding:out=8", "transformer:heads=2", "layernorm", "linear:out=9"]
optimizers.adamw = "lr=0.05,beta2=0.9"`,
}

func TestALanguageModelWritesWhatItLearned(t *testing.T) {
	t.Parallel()
	d := newDesk(t, textFiles)
	const want = "bc�d�e\nabc�d�e\na"
	train := []string{"train", "round.toml", "--opt=adamw", "--sample=16", "--threads=1"}
	if text := d.start(train...).exits(0).stdout.String(); !strings.HasSuffix(text, "\n\n"+want+"\n") || !strings.Contains(text, "validation_perplexity") {
		t.Errorf("got:\n%s", text)
	}

	var result struct {
		Loss       float64 `json:"validation_loss"`
		Accuracy   float64 `json:"validation_accuracy"`
		Perplexity float64 `json:"validation_perplexity"`
		Sample     string
	}
	d.must(json.Unmarshal(d.start(append(train, "--json", "--save=w.safetensors")...).exits(0).stdout.Bytes(), &result))
	if result.Sample != want || result.Accuracy != 1 || result.Perplexity != math.Exp(result.Loss) {
		t.Errorf("got %+v", result)
	}
	if again := d.start(append(train, "--steps=0", "--init=w.safetensors")...).exits(0).stdout.String(); !strings.Contains(again, want) {
		t.Errorf("from the saved weights, got:\n%s", again)
	}
}

func TestInitWarnsOfOtherAttention(t *testing.T) {
	t.Parallel()
	d := newDesk(t, textFiles)
	d.start("train", "round.toml", "--opt=sgd", "--steps=0", "--save=w").exits(0)
	const warning = "block 1 of 1 was trained with heads=2,position=none,qk_norm=false, but this task has "
	for keys, want := range map[string]string{
		"heads=4":                           warning + "heads=4,position=none,qk_norm=false",
		"heads=2,position=rope":             warning + "heads=2,position=rope,qk_norm=false",
		"heads=2,qk_norm=true":              warning + "heads=2,position=none,qk_norm=true",
		"position=none,heads=2,dropout=0.1": "",
	} {
		d.write(map[string]string{"other.toml": strings.Replace(textFiles["round.toml"], "heads=2", keys, 1)})
		said := d.start("train", "other.toml", "--opt=sgd", "--steps=0", "--init=w").exits(0, want).stderr.String()
		if want == "" && strings.Contains(said, "was trained with") {
			t.Errorf("with %s it said %q", keys, said)
		}
	}
}

func TestOnlyATextHasASampleOrAPerplexity(t *testing.T) {
	t.Parallel()
	d := newDesk(t, textFiles)
	d.start("train", "waves.toml", "--opt=sgdm", "--sample=5").exits(2, "task waves has no text")
	d.start("train", "round.toml", "--opt=sgdm", "--sample=100001").exits(2, "from 1 to 100000")
	if text := d.start("train", "waves.toml", "--opt=sgdm", "--json").exits(0).stdout.String(); strings.Contains(text, "perplexity") {
		t.Errorf("got %s", text)
	}
}

const lengthsSuite = `metric = "validation_loss"
seeds = 2
trials = 1
points = 1
task = [{ task = "round.toml", steps = 8, settings.adamw = "beta1=0.5" }]
optimizer = [
  { spec = "adamw:schedule=cosine", search.lr = { values = [0.02] }, lengths = [0.5, 3] },
  { spec = "adamw:lr=0.04", label = "bolder" },
  { spec = "sgd:lr=1e-9" },
]`

func TestSpeedUpsAreMeasuredAgainstTheBaselinesReruns(t *testing.T) {
	t.Parallel()
	d := newDesk(t, textFiles)
	d.write(map[string]string{"s.toml": lengthsSuite})
	d.start("run", "s.toml", "--out=out", "--opt=adamw").exits(0)
	text := d.start("run", "s.toml", "--out=out", "--opt=bolder", "--opt=sgd").exits(0).stdout.String()
	for _, want := range []string{"validation perplexity", "Speed-up over adamw", "adamw@3x", "< ×0.5", "on 2 seeds it ended worse than the shortest run"} {
		if !strings.Contains(text, want) {
			t.Errorf("the report lacks %q:\n%s", want, text)
		}
	}

	steps := map[string]int{"adamw": 8, "adamw@0.5x": 4, "adamw@3x": 24}
	for _, row := range d.load("out").Tasks[0].Rows {
		if want, isBaseline := steps[row.Label]; isBaseline {
			if key := row.Final[1].Result.Key; key.Steps != want || row.Budget.Steps != want || key.Settings["beta1"] != "0.5" {
				t.Errorf("%s was tuned for %d steps, and ran as %+v", row.Label, row.Budget.Steps, key)
			}
		}
	}

	var report schema.Report
	d.must(json.Unmarshal(d.start("report", "out", "--format=json").exits(0).stdout.Bytes(), &report))
	task := report.Tasks[0]
	if best := task.Rows[0]; len(task.Reruns) != 2 || best.Label != "bolder" || best.Metrics["validation_perplexity"] == nil {
		t.Fatalf("got %+v", task)
	}
	if got := task.Rows[0].SpeedUp.Steps; *got.Least != *got.Most || got.Least.Median <= 1 || got.Least.Median >= 3 {
		t.Errorf("the speed-up is from %+v to %+v", got.Least, got.Most)
	}
}

func TestLengthTrialsIsTheBudgetOfTheOtherLengthsAlone(t *testing.T) {
	t.Parallel()
	d := newDesk(t, textFiles)
	d.write(map[string]string{"s.toml": strings.Replace(lengthsSuite, "3] }", "3], length_trials = 2 }", 1)})
	for trials, want := range map[string][]int{"3": {3 * 8, 2 * 4, 2 * 24}, "0": {0, 0, 0}} {
		d.start("run", "s.toml", "--opt=adamw", "--seeds=1", "--trials="+trials, "--out=out"+trials).exits(0)
		var budgets []int
		for _, row := range d.load("out" + trials).Tasks[0].Rows {
			budgets = append(budgets, row.Budget.Steps)
		}
		if !slices.Equal(budgets, want) {
			t.Errorf("--trials %s gave budgets of %v steps, want %v", trials, budgets, want)
		}
	}
}

func TestMistakesInLengthsAreNamed(t *testing.T) {
	t.Parallel()
	d := newDesk(t, textFiles)
	for want, change := range map[string][2]string{
		"other than 1":       {"0.5, 3", "1"},
		"lists 0;":           {"0.5, 3", "0"},
		"lists 3 twice":      {"0.5, 3", "3, 3"},
		"are for a baseline": {"seeds = 2", `baseline = "sgd"`},
		"this row has none":  {"lengths = [0.5, 3]", "length_trials = 2"},
		"length_trials is 0": {"3] }", "3], length_trials = 0 }"},
	} {
		d.write(map[string]string{"s.toml": strings.Replace(lengthsSuite, change[0], change[1], 1)})
		d.start("run", "s.toml", "--out=out").exits(2, want)
	}
}

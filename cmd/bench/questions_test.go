//go:build unix

package main

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/optzoo/optzoo/host/store"
)

// answers has a check of each suite file in docs/questions.md. Its flags only make the run short.
var answers = map[string]struct {
	flags  []string
	report []string
	holds  func(tables []store.Task) bool
}{
	"tuning.toml": {[]string{"--steps=32", "--seeds=1"}, []string{"tuning noise"}, func(tables []store.Task) bool {
		adam, kfac := tables[0].Rows[0], tables[0].Rows[1]
		return adam.Budget == store.Length{Steps: 12 * 32} && kfac.Budget == adam.Budget &&
			kfac.Tuning[*kfac.Winner].Result.Steps == 32 && kfac.Spent().Steps <= kfac.Budget.Steps
	}},
	"time.toml": {[]string{"--time-budget=20ms", "--seeds=1", "--trials=2"}, nil, func(tables []store.Task) bool {
		kfac := tables[0].Rows[1]
		result := kfac.Final[0].Result
		return kfac.Budget == store.Length{Seconds: 0.04} && result.Key.TimeBudget == 0.02 && result.Status == store.OK
	}},
	"grid.toml": {[]string{"--steps=16", "--seeds=1"}, []string{"schedule="}, func(tables []store.Task) bool {
		tried := map[[2]string]bool{}
		for _, trial := range tables[0].Rows[0].Tuning {
			tried[[2]string{trial.Result.Key.Settings["lr"], trial.Result.Key.Settings["schedule"]}] = true
		}
		return len(tried) == 8 && tried[[2]string{"0.001", "cosine"}]
	}},
	"sweep.toml": {[]string{"--steps=16", "--seeds=1", "--trials=1"}, []string{"by lr"}, func(tables []store.Task) bool {
		kfac := tables[2].Rows[1]
		return len(tables) == 3 && kfac.Settings["lr"] == "0.1" && len(kfac.Space) == 1 && kfac.Space[0].Name == "damping"
	}},
	"widths.toml": {[]string{"--steps=4", "--seeds=1", "--opt=adam"}, []string{"Best lr, by train loss", "│ adam      │ width-256 │"}, func(tables []store.Task) bool {
		narrow, wide := tables[0].Rows[0].Final[0].Result, tables[20].Rows[0].Final[0].Result
		return len(tables) == 21 && narrow.Key.Settings["lr"] == "0.001" && wide.Key.Settings["lr"] == "1" && wide.Memory.Kept > 10*narrow.Memory.Kept
	}},
	"batches.toml": {[]string{"--steps=16", "--seeds=1", "--trials=1", "--batch=8,16,32"}, []string{"by batch"}, func(tables []store.Task) bool {
		return len(tables) == 3 && !slices.ContainsFunc(tables, func(t store.Task) bool { return t.Steps*t.Batch != 16*16 })
	}},
	"muon.toml": {[]string{"--steps=4", "--seeds=1", "--trials=1"}, []string{"ns_steps: "}, func(tables []store.Task) bool {
		return len(tables[0].Rows) == 3 && !slices.ContainsFunc(tables[0].Rows, func(row store.Row) bool {
			hidden := row.Final[0].Result.Watch.Parts[1]
			return row.Winner == nil || hidden.Role != "hidden" || len(hidden.Curves[store.Cosine].Values) != 4
		})
	}},
	"luck.toml": {nil, []string{"12 ok"}, func(tables []store.Task) bool {
		seeds := tables[0].Rows[0].Final
		return seeds[0].Result.Weights != seeds[1].Result.Weights
	}},
	"scope.toml": {[]string{"--steps=16", "--trials=1"}, []string{"not tested"}, func(tables []store.Task) bool { return len(tables[0].Rows) == 2 }},
}

func TestEachOfAReviewersQuestionsHasASuiteThatAnswersIt(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../docs/questions.md")
	if err != nil {
		t.Fatal(err)
	}
	blocks := fencedCode.FindAllStringSubmatch(string(page), -1)
	if len(blocks) != len(answers) {
		t.Fatalf("the page has %d files, and there are checks of %d", len(blocks), len(answers))
	}
	for _, block := range blocks {
		file := strings.TrimPrefix(block[1], "toml file=")
		t.Run(file, func(t *testing.T) {
			t.Parallel()
			answer := answers[file]
			d := newDesk(t, textFiles)
			d.write(map[string]string{file: strings.NewReplacer("uci-parkinsons", "waves.toml", "shakespeare-small", "round.toml").Replace(block[2])})
			d.start(append([]string{"run", file, "--out=out", "--threads=1"}, answer.flags...)...).exits(0)
			report := d.start("report", "out").exits(0).stdout.String()
			lacking := slices.ContainsFunc(answer.report, func(text string) bool { return !strings.Contains(report, text) })
			if lacking || !answer.holds(d.load("out").Tasks) {
				t.Errorf("the run is no answer, or its report lacks one of %q:\n%s", answer.report, report)
			}
		})
	}
}

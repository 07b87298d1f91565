package report_test

import (
	"bytes"
	"encoding/csv"
	"strings"
	"testing"

	"github.com/optzoo/optzoo/host/report"
	rt "github.com/optzoo/optzoo/host/report/reporttest"
	"github.com/optzoo/optzoo/host/store"
)

// readTable gives each line by column name. The reader refuses lines of unequal length.
func readTable(t *testing.T, run *store.Run, table report.CSVTable) []map[string]string {
	t.Helper()
	var out bytes.Buffer
	if err := report.New(run).WriteCSV(&out, table); err != nil {
		t.Fatal(err)
	}
	lines, err := csv.NewReader(&out).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	var records []map[string]string
	for _, line := range lines[1:] {
		record := map[string]string{}
		for i, name := range lines[0] {
			record[name] = line[i]
		}
		records = append(records, record)
	}
	return records
}

func TestOwnScoresReachTheSummaryAndBenchstat(t *testing.T) {
	run := rt.Refined()
	for _, row := range run.Tasks[0].Rows {
		for _, trial := range row.Final {
			trial.Result.Final["test_dice_score"], trial.Result.Final["test_spread"] = 0.75, 3
			trial.Result.Final["test_perplexity"] = 9
		}
	}
	if line := readTable(t, run, report.SummaryTable)[0]; line["test_dice_score"] != "0.75" || line["test_spread_high"] != "3" || line["test_perplexity"] != "9" {
		t.Errorf("the summary's first line is %v", line)
	}
	text := render(t, run, report.Benchfmt)
	for part, want := range map[string]bool{
		"Unit test-dice-score better=higher": true, " 0.75 test-dice-score 9 test-perplexity 3 test-spread ": true, "Unit test-spread": false,
	} {
		if strings.Contains(text, part) != want {
			t.Errorf("has %q: %v, in\n%s", part, !want, text)
		}
	}
}

func TestTidyTables(t *testing.T) {
	type cells = map[string]string
	for _, test := range []struct {
		run   *store.Run
		table report.CSVTable
		with  cells
		lines int
	}{
		{rt.UnderWay(), report.CurvesTable, cells{"optimizer": "sgdm", "kind": "score", "curve": "train_loss"}, 6 * 11},
		{rt.UnderWay(), report.CurvesTable, cells{"curve": "grad_norm", "status": "running"}, 8 + 4},
		{rt.UnderWay(), report.CurvesTable, cells{"kind": "recorded", "seed": "1", "step": "1000", "seconds": "1.01", "value": "0.05"}, 1},
		{rt.UnderWay(), report.TrialsTable, cells{"status": "running", "train_loss": "", "setting.lr": "0.1"}, 2},
		{rt.UnderWay(), report.TrialsTable, cells{"status": "missing", "seed": "6"}, 1},
		{rt.Refined(), report.TrialsTable, cells{"phase": "final", "study": "1"}, 3 * 6},
		{rt.Refined(), report.TrialsTable, cells{"stage": "explore", "steps_to_target": ""}, 2 * 8},
		{rt.Refined(), report.TrialsTable, cells{"stage": "confirm", "winner": "true", "optimizer": "adam"}, 2},
		{rt.Refined(), report.SummaryTable, cells{"tuning_budget": "6"}, 2},
		{rt.Swept(), report.SummaryTable, cells{"sweep_task": "sizes", "sweep_setting": "batch", "sweep_value": "128", "steps": "4000"}, 2},
		{rt.Timed(), report.SummaryTable, cells{"optimizer": "kfac", "time_budget": "1", "steps": "963"}, 1},
	} {
		found := 0
		for _, record := range readTable(t, test.run, test.table) {
			matches := true
			for name, want := range test.with {
				got, exists := record[name]
				matches = matches && exists && got == want
			}
			if matches {
				found++
			}
		}
		if found != test.lines {
			t.Errorf("%s has %d lines with %v, want %d", test.table, found, test.with, test.lines)
		}
	}
}

package report_test

import (
	"encoding/csv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/optzoo/optzoo/host/report"
	rt "github.com/optzoo/optzoo/host/report/reporttest"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite"
)

func TestEveryFormatSaysInWhatRowsDiffer(t *testing.T) {
	a, b := rt.Row("a", 1), rt.Row("b", 2)
	a.Settings, b.Settings = map[string]string{"schedule": "wsd"}, map[string]string{"schedule": "constant"}
	b.Untuned, b.Lacks = true, []string{"warmup"}
	for _, format := range report.Formats() {
		out := render(t, rt.Run(rt.Task("t", a, b)), report.Format(format))
		differing := map[report.Format]string{report.CSV: ",schedule=wsd\n", report.JSON: `"value": "wsd"`}[report.Format(format)]
		if differing == "" {
			differing = "schedule: wsd (a), constant (b)"
		}
		for _, want := range []string{differing, "untuned: it runs with its default hyperparameters", "warmup"} {
			if !strings.Contains(out, want) {
				t.Errorf("%s lacks %q", format, want)
			}
		}
	}
}

func TestClaimsAboutRowsThatWereNotRunAreLeftOut(t *testing.T) {
	run := rt.Run(rt.Task("t", rt.Row("a", 1), rt.Row("b", 2)))
	run.Claims = []suite.Claim{
		{Text: "wholly absent", Relation: suite.Better, Compare: []suite.Comparison{{Row: "a", Against: []string{"c"}}}},
		{Text: "on another task", Relation: suite.Better, Compare: []suite.Comparison{{Row: "a", Against: []string{"b"}, Tasks: []string{"u"}}}},
		{Text: "partly run", Relation: suite.Better, Compare: []suite.Comparison{{Row: "a", Against: []string{"b", "c"}}}},
	}
	for _, format := range []report.Format{report.Table, report.Brief, report.Markdown, report.LaTeX, report.HTML} {
		out := render(t, run, format)
		for text, want := range map[string]bool{
			"wholly absent": false, "on another task": false, "a vs c": false,
			"partly run": true, "a vs b": true, "Not in this run: c.": true, "Left out: 2 claims": true,
		} {
			if strings.Contains(out, text) != want {
				t.Errorf("%s has %q: %t", format, text, !want)
			}
		}
	}
}

func TestCSVHasSpeedUpsAndTheirBounds(t *testing.T) {
	longer := rt.With(rt.Slowed(rt.Row("long", 0.5), 4), func(result *store.Result) { result.Steps = 4 * rt.Steps })
	longer.Rerun = &suite.Rerun{Of: "base", Length: 4}
	run := rt.Run(rt.Task("t", rt.Row("base", 1), rt.Slowed(rt.Row("level", 0.5), 2), rt.Row("beyond", 0.1), longer))
	lines, err := csv.NewReader(strings.NewReader(render(t, run, report.CSV))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	want := map[string]string{"base": ",,,,,,,,,", "long": ",,,,,,,,,", "level": "4,4,4,4,4,2,2,2,2,2", "beyond": ",4,,4,,,4,,4,"}
	for _, line := range lines[1:] {
		var cells []string
		for i, name := range lines[0] {
			if strings.HasPrefix(name, "speed_up_") {
				cells = append(cells, line[i])
			}
		}
		if got := strings.Join(cells, ","); got != want[line[1]] {
			t.Errorf("%s: got %s, want %s", line[1], got, want[line[1]])
		}
	}
}

func TestTablesFitATerminal(t *testing.T) {
	for _, run := range []*store.Run{rt.Example(), rt.Timed(), rt.Zoo(1, 6, 0, 1)} {
		for line := range strings.Lines(render(t, run, report.Table)) {
			if width := utf8.RuneCountInString(strings.TrimSpace(line)); strings.HasPrefix(line, "┌") && width > 120 {
				t.Errorf("a table is %d columns wide", width)
			}
		}
	}
}

package report_test

import (
	"encoding/json"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/optzoo/optzoo/host/report"
	rt "github.com/optzoo/optzoo/host/report/reporttest"
	"github.com/optzoo/optzoo/host/report/schema"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite"
)

func renderIn(t *testing.T, run *store.Run, view report.View, format report.Format) string {
	t.Helper()
	var out strings.Builder
	viewed, err := report.New(run).In(view)
	if err == nil {
		err = viewed.Write(&out, format)
	}
	if err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestChoosingRowsChangesNoneOfTheirFigures(t *testing.T) {
	run := rt.Ladder()
	run.Claims = []suite.Claim{{Text: "it wins", Relation: suite.Better, Compare: []suite.Comparison{{Row: "base", Against: []string{"behind"}}}}}
	var whole, part schema.Report
	view := report.View{Rows: []string{"halfway"}}
	for into, view := range map[*schema.Report]report.View{&whole: {}, &part: view} {
		if err := json.Unmarshal([]byte(renderIn(t, run, view, report.JSON)), into); err != nil {
			t.Fatal(err)
		}
	}
	rows := part.Tasks[0].Rows
	if len(rows) != 1 || rows[0].SpeedUp == nil || !reflect.DeepEqual(rows[0], whole.Tasks[0].Rows[1]) || !reflect.DeepEqual(part.Claims, whole.Claims) {
		t.Errorf("got %+v", part)
	}
	for _, format := range report.Formats() {
		out := renderIn(t, run, view, report.Format(format))
		if !strings.Contains(out, "halfway") || regexp.MustCompile(`\b(beyond|lost)\b`).MatchString(out) {
			t.Errorf("%s shows other rows:\n%s", format, out)
		}
	}
}

func TestASweepsPlotRingsEachOptimum(t *testing.T) {
	dir, paths := savePlots(t, rt.Widths())
	if len(paths) != 1+2+3 {
		t.Errorf("the plots are %q", paths)
	}
	// A ring is the only arc. The legend's comes first, and the row that ties at every value has none.
	var across []float64
	for _, ring := range regexp.MustCompile(`d="M([\d.]+),[\d.]+A`).FindAllSubmatch(read(t, dir+"/sweep-train-loss-by-lr.svg"), -1) {
		var x float64
		if err := json.Unmarshal(ring[1], &x); err != nil {
			t.Fatal(err)
		}
		across = append(across, -x)
	}
	if len(slices.Compact(across)) != 1+3 || !slices.IsSorted(across) {
		t.Errorf("the rings should move left as the task widens, and are at %v", across)
	}
}

func TestASweepKeepsItsWinnersAndCanShowEveryValue(t *testing.T) {
	run := rt.Widths()
	for i := range run.Tasks {
		run.Tasks[i].Rows[0] = rt.Tuned(run.Tasks[i].Rows[0], 0.5, 0.2, 0.4)
	}
	for every, want := range map[bool][2]int{false: {0, 3}, true: {9, 9}} {
		out := renderIn(t, run, report.View{EveryValue: every}, report.Table)
		if got := [2]int{strings.Count(out, "best train loss first"), strings.Count(out, ", chosen on ")}; got != want || strings.Count(out, "│ lr=0.01 ") < 9 {
			t.Errorf("with every value %t, the tables of results and of winners are %v:\n%s", every, got, out)
		}
	}
}

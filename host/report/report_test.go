package report_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"encoding/xml"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode"

	"github.com/rogpeppe/go-internal/diff"
	"golang.org/x/perf/benchfmt"

	"github.com/optzoo/optzoo/host/report"
	rt "github.com/optzoo/optzoo/host/report/reporttest"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func render(t *testing.T, run *store.Run, format report.Format) string {
	t.Helper()
	var out strings.Builder
	if err := report.New(run).Write(&out, format); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

var (
	// The last digits of a logarithm differ between processors.
	longNumber = regexp.MustCompile(`\d\.\d{12,}(e[-+]\d+)?`)
	// One plot has a golden file of its own, and the style and script are files already.
	embedded = regexp.MustCompile(`(?s)<svg.*?</svg>|<style>.*?</style>|<script>.*?</script>|sha256-[^"]*`)
)

func golden(t *testing.T, name, got string) {
	t.Helper()
	got = longNumber.ReplaceAllStringFunc(got, func(text string) string {
		value, _ := strconv.ParseFloat(text, 64)
		return fmt.Sprintf("%.10g", value)
	})
	path := filepath.Join("testdata", name)
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if changes := diff.Diff(path, want, "got", []byte(got)); changes != nil {
		t.Errorf("%s\nIf that is right, run: go test ./host/report -update", changes)
	}
}

func TestGolden(t *testing.T) {
	for format, extension := range map[report.Format]string{
		report.Table: "txt", report.Markdown: "md", report.LaTeX: "tex", report.CSV: "csv",
		report.JSON: "json", report.Benchfmt: "bench", report.HTML: "html",
	} {
		golden(t, "example."+extension, embedded.ReplaceAllString(render(t, rt.Example(), format), "…"))
		if format != report.JSON && format != report.HTML {
			golden(t, "hostile."+extension, render(t, rt.Named(rt.Hostile), format))
		}
	}
}

func TestGoldenBriefs(t *testing.T) {
	for name, run := range map[string]*store.Run{"refined": rt.Refined(), "swept": rt.Swept(), "widths": rt.Widths(), "timed": rt.Timed(), "running": rt.UnderWay()} {
		golden(t, name+".txt", render(t, run, report.Brief))
	}
}

func savePlots(t *testing.T, run *store.Run) (dir string, paths []string) {
	t.Helper()
	dir = t.TempDir()
	paths, err := report.New(run).SavePlots(dir, report.SVG)
	if err != nil {
		t.Fatal(err)
	}
	return dir, paths
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func TestGoldenPlot(t *testing.T) {
	dir, _ := savePlots(t, rt.Example())
	golden(t, "digits-train-loss-steps.svg", string(read(t, filepath.Join(dir, "digits-train-loss-steps.svg"))))
}

func TestRunsWithLittleInThem(t *testing.T) {
	unstarted := rt.Example()
	for trial := range unstarted.AllTrials() {
		trial.Result = nil
	}
	atOnce := rt.With(rt.Row("a", rt.Crashed, rt.Diverged), func(result *store.Result) {
		result.Steps, result.History = 0, store.History{}
	})
	for name, run := range map[string]*store.Run{
		"refined":           rt.Refined(),
		"swept":             rt.Swept(),
		"widths":            rt.Widths(),
		"ladder":            rt.Ladder(),
		"timed":             rt.Timed(),
		"under way":         rt.UnderWay(),
		"no tasks":          {},
		"no results":        unstarted,
		"one seed":          rt.Zoo(2, 1, 2, 1),
		"failures at once":  rt.Run(rt.Task("t", atOnce, rt.Tuned(rt.Row("b", rt.Diverged, rt.Diverged), rt.Diverged, rt.Diverged))),
		"losses of nothing": rt.Run(rt.Task("t", rt.Row("a", 0, 0), rt.Row("b", 0, 1)), rt.Task("u", rt.Row("a", 2, 2), rt.Row("b", 3, 3))),
	} {
		for _, format := range report.Formats() {
			out := strings.ReplaceAll(render(t, run, report.Format(format)), "the loss is NaN", "")
			if found := regexp.MustCompile(`.*(NaN|\bInf\b|%!).*`).FindString(out); found != "" || out == "" {
				t.Errorf("%s, as %s: %q", name, format, found)
			}
		}
	}
}

func TestPlotsOfCurvesSweepsAndRunningTrials(t *testing.T) {
	longer := rt.With(rt.Row("long", 0.8, 0.9), func(result *store.Result) { result.Steps = 4000 })
	longer.Rerun = &suite.Rerun{Of: "base", Length: 4000. / rt.Steps}
	ladder := rt.Run(rt.Task("t", rt.Row("base", 1, 1.1), rt.Row("other", 0.9, 1), rt.Row("lost", rt.Diverged, rt.Crashed), longer))
	for _, test := range []struct {
		run  *store.Run
		file string
		want []string
	}{
		{rt.UnderWay(), "houses-train-loss-steps", []string{"sgdm", "kfac", "kfac (running)"}},
		{rt.UnderWay(), "houses-curve-grad-norm", []string{"grad_norm", "kfac", "kfac (running)"}},
		{rt.Swept(), "rates-train-loss-by-lr", []string{"lr", "sgdm", "adam", "0.01"}},
		{rt.Swept(), "decay-train-loss-by-schedule", []string{"constant", "cosine", "sgdm", "adam"}},
		{rt.Swept(), "sizes-steps-to-target-by-batch", []string{"batch size", "32", "512", "sgdm", "adam", "perfect scaling"}},
		{ladder, "t-speed-up-steps", []string{"base", "other", "4000"}},
		{rt.Ladder(), "t-speed-up", []string{"×2.00", "×0.500", "&gt; ×4.00", "&lt; ×1.00", "failed", "in steps", "in time"}},
		{rt.Ladder(), "t-train-loss-steps", []string{"halfway", "beyond (untuned)"}},
		{rt.Ladder(), "t-speed-up-steps", []string{"beyond (untuned)"}},
		{rt.Widths(), "sweep-train-loss-by-lr", []string{"adam, narrow", "adam, wide", "fixed (untuned), middle", "best lr"}},
		{rt.Widths(), "sweep-train-loss-by-lr-adam", []string{"narrow", "middle", "wide"}},
		{rt.Widths(), "wide-train-loss-by-lr", []string{"adam", "fixed (untuned)"}},
		{ladder, "t-speed-up-time", []string{"base", "other"}},
		{rt.Refined(), "houses-sensitivity-adam-schedule", []string{"constant", "cosine"}},
	} {
		dir, _ := savePlots(t, test.run)
		svg := string(read(t, filepath.Join(dir, test.file+".svg")))
		for _, text := range test.want {
			if !strings.Contains(svg, ">"+text+"</text>") {
				t.Errorf("%s lacks %q", test.file, text)
			}
		}
	}
}

func TestScopeLeavesTheVerdictOfTheJSONAsItWas(t *testing.T) {
	var got struct {
		Claims []struct {
			Verdict string
			Scope   struct {
				Tested      bool
				Standing    string
				Lacks, Seen []string
			}
		}
	}
	if err := json.Unmarshal([]byte(render(t, rt.Refined(), report.JSON)), &got); err != nil {
		t.Fatal(err)
	}
	claim := got.Claims[0]
	if scope := claim.Scope; claim.Verdict != "fails" || scope.Tested || scope.Standing != "not tested" || len(scope.Lacks) != 3 || len(scope.Seen) != 1 {
		t.Errorf("got %+v", claim)
	}
}

func TestSeedsThatRepeatOneExperimentGetAFootnote(t *testing.T) {
	run := rt.Run(rt.Task("t", rt.Row("a", 2, 2, 2, 2, 2, 2), rt.Row("b", 1, 1, 1, 1, 1, 1)))
	if out := render(t, run, report.Table); !strings.Contains(out, "[-1.000, -1.000] ¹") || !strings.Contains(out, "¹ the seeds agree exactly") {
		t.Errorf("got\n%s", out)
	}
}

func TestNoFormatPassesOnControlCharacters(t *testing.T) {
	for _, format := range report.Formats() {
		if format == string(report.JSON) {
			continue
		}
		out := render(t, rt.Named(rt.Hostile), report.Format(format))
		if strings.ContainsFunc(out, func(r rune) bool { return !unicode.IsGraphic(r) && r != '\n' && r != '\t' }) {
			t.Errorf("%s has a control character", format)
		}
		// The page shows a plugin's standard error line by line.
		if format != string(report.HTML) && strings.Contains(out, "\nBenchmarkFake") {
			t.Errorf("%s lets a name start a line", format)
		}
	}
}

func TestJSONKeepsNamesExactly(t *testing.T) {
	var got struct{ Tasks []struct{ Name string } }
	if err := json.Unmarshal([]byte(render(t, rt.Named(rt.Hostile), report.JSON)), &got); err != nil {
		t.Fatal(err)
	}
	if got.Tasks[0].Name != rt.Hostile {
		t.Errorf("got %q", got.Tasks[0].Name)
	}
}

func TestCSVHasNoFormulas(t *testing.T) {
	for _, name := range []string{"=a", "+a", "-a", "@a", "\t=a", "\r=a", "  =a", "a;=b", `a;"=b"`, "a,=b", "＝a"} {
		for _, comma := range ",;" {
			var tables strings.Builder
			for _, table := range report.CSVTables() {
				if err := report.New(rt.Named(name)).WriteCSV(&tables, report.CSVTable(table)); err != nil {
					t.Fatal(err)
				}
			}
			reader := csv.NewReader(strings.NewReader(tables.String()))
			reader.Comma, reader.LazyQuotes, reader.FieldsPerRecord = comma, true, -1
			lines, err := reader.ReadAll()
			if err != nil {
				t.Fatal(err)
			}
			for _, cell := range slices.Concat(lines...) {
				_, notNumber := strconv.ParseFloat(cell, 64)
				if notNumber != nil && strings.IndexAny(strings.TrimSpace(cell), "=+-@＝") == 0 {
					t.Errorf("%q, split at %q, gives the cell %q", name, comma, cell)
				}
			}
		}
	}
}

func TestPlotFilesStayInTheirFolderAndKeepTextAsText(t *testing.T) {
	run := rt.Named(rt.Hostile)
	for _, name := range []string{"../../up", "A/b", "a b", "a-b_2", "学习", "", strings.Repeat("long", 100), "profile"} {
		run.Tasks = append(run.Tasks, rt.Task(name, rt.Row("</text>]]>\ufffe", 1)))
	}
	dir, paths := savePlots(t, run)
	if entries, err := os.ReadDir(dir); err != nil || len(entries) != len(paths) {
		t.Errorf("%d plots made %d files: %v", len(paths), len(entries), err)
	}
	plain := regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{1,200}\.svg$`)
	for _, path := range paths {
		if filepath.Dir(path) != dir || !plain.MatchString(filepath.Base(path)) {
			t.Errorf("a plot went to %q", path)
		}
		content := read(t, path)
		if err := xml.Unmarshal(content, new(struct{})); err != nil || bytes.Contains(content, []byte("<script")) {
			t.Errorf("%s is not plain SVG: %v", path, err)
		}
	}
}

func TestBenchfmtReadsBack(t *testing.T) {
	run := rt.Zoo(1, 6, 0, 1)
	run.Tasks = append(run.Tasks, rt.Named(rt.Hostile).Tasks[0], rt.Task("wrn28-10", rt.Row("lr-10", 1, 1, 1, 1, 1, 1)))
	reader := benchfmt.NewReader(strings.NewReader(render(t, run, report.Benchfmt)), "bench.txt")
	lines := map[string]int{}
	for reader.Scan() {
		switch record := reader.Result().(type) {
		case *benchfmt.SyntaxError:
			t.Error(record)
		case *benchfmt.Result:
			lines[record.Name.String()]++
			if _, parts := record.Name.Parts(); len(parts) != 3 || string(parts[2]) != "-2" {
				t.Errorf("%s has the parts %q", record.Name, parts)
			}
			for _, value := range record.Values {
				want := -1
				if strings.HasSuffix(value.Unit, "accuracy") {
					want = +1
				}
				if got := reader.Units().GetBetter(value.Unit); got != want {
					t.Errorf("%s has the direction %d", value.Unit, got)
				}
			}
		}
	}
	for name, count := range lines {
		if count != 6 {
			t.Errorf("%s has %d samples", name, count)
		}
	}
	if len(lines) != 12+2+1 {
		t.Errorf("%d rows were read", len(lines))
	}
}

// Package report presents a stored run: as tables for a terminal, Markdown or
// LaTeX, as CSV, JSON or Go benchmark data, as one HTML page, and as plots.
//
// The findings come from package analysis, and every format shows the same ones.
package report

import (
	"io"
	"slices"

	"github.com/optzoo/optzoo/host/report/analysis"
	"github.com/optzoo/optzoo/host/report/document"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/internal/atomicfile"
	"github.com/optzoo/optzoo/internal/usage"
)

// Format is a way to write a report.
type Format string

// The formats.
const (
	Table    Format = "table"
	Brief    Format = "brief"
	Markdown Format = "markdown"
	CSV      Format = "csv"
	JSON     Format = "json"
	HTML     Format = "html"
	Benchfmt Format = "benchfmt"
	LaTeX    Format = "latex"
)

// Formats lists the names of the formats.
func Formats() []string {
	return usage.Texts([]Format{Table, Brief, Markdown, CSV, JSON, HTML, Benchfmt, LaTeX})
}

// Check refuses a format that does not exist.
func (f Format) Check() error { return usage.Among("format", Formats(), string(f)) }

// Report is a run, ready to be written in any format.
type Report struct {
	// study is the part of the whole that the view shows. Claims are judged on the whole.
	whole, study *analysis.Study
	view         View
	gallery      func() (gallery, error)
	// styles gives each label one look on all plots.
	styles map[string]int
}

// New makes the report of a run.
func New(run *store.Run) *Report { return Merge(run) }

// Merge makes one report of several runs. Its Differences say where they are not alike.
func Merge(first *store.Run, others ...*store.Run) *Report {
	r := &Report{whole: analysis.Merge(first, others...), styles: map[string]int{}}
	for i, label := range r.whole.Labels {
		r.styles[label] = i
	}
	return r.in(View{})
}

// Differences names the machines and settings in which merged runs differ.
func (r *Report) Differences() []string { return r.study.Differences }

// Write writes the report. Brief is what `bench run` prints, and CSV is the SummaryTable.
func (r *Report) Write(w io.Writer, format Format) error {
	switch format {
	case Table, Brief:
		return document.WriteTerminal(w, r.sections(format))
	case Markdown:
		return document.WriteMarkdown(w, r.sections(format))
	case LaTeX:
		return document.WriteLaTeX(w, r.sections(format))
	case CSV:
		return r.WriteCSV(w, SummaryTable)
	case JSON:
		return r.writeJSON(w)
	case HTML:
		return r.writeHTML(w)
	case Benchfmt:
		return r.writeBenchfmt(w)
	}
	return format.Check()
}

// Save writes the report to a file, which is either whole or left as it was.
func (r *Report) Save(path string, format Format) error {
	return atomicfile.Write(path, func(w io.Writer) error { return r.Write(w, format) })
}

// sections lays out the text formats: every task's table, the comparisons and the verdicts, and then how they came about.
// Brief leaves the comparisons out, and ends with the summary, which is then what stays on the screen.
func (r *Report) sections(format Format) []document.Section {
	var results []document.Section
	baseline := document.Section{Title: "Against the baseline", Lines: []string{baselineKey + noiseKey(r.study.Tasks...)}}
	target := document.Section{Title: "To the target", Lines: []string{targetKey(r.study.Tasks...)}}
	tuning := document.Section{Title: "Tuned hyperparameters", Lines: []string{noiseMeaning}}
	for _, task := range r.detailedTasks() {
		results = append(results, r.resultSection(task))
		addBaseline(&baseline, task)
		addTarget(&target, task)
		addWinners(&tuning, task.Name, "", task)
	}
	for _, family := range r.study.Families() {
		for _, series := range family {
			results = append(results, r.sweepSection(series))
		}
		results = append(results, optimumSection(family))
	}
	for _, series := range r.briefSeries() {
		addWinners(&tuning, series.Name, sweptName(series.Setting), series.Tasks...)
	}
	if format != Brief {
		results = append(results, baseline, target, r.profileSection())
	}
	judgements, leftOut := r.shownClaims()
	summary := withTables(r.summarySection(judgements), r.runningSection())
	method := append(withTables(tuning), r.scopeSection(leftOut))
	ending := slices.Concat(summary, method)
	if format == Brief {
		ending = slices.Concat(method, summary)
	}
	sections := slices.Concat(
		[]document.Section{r.overview()}, withTables(append(results, r.publishedSection())...), claimSections(judgements), ending,
	)
	for _, section := range sections {
		// A paper may take tables from the reports of several suites.
		for i, table := range section.Tables {
			section.Tables[i].Subject = append([]string{r.study.Run.Suite}, table.Subject...)
		}
	}
	return sections
}

func withTables(sections ...document.Section) []document.Section {
	return slices.DeleteFunc(sections, func(section document.Section) bool { return len(section.Tables) == 0 })
}

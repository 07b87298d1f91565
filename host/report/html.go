package report

import (
	"bufio"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/optzoo/optzoo/host/report/analysis"
	"github.com/optzoo/optzoo/host/report/document"
	"github.com/optzoo/optzoo/host/store"
)

var (
	//go:embed page/page.html
	pageSource string
	//go:embed page/page.css
	pageStyle string
	//go:embed page/page.js
	pageScript string
)

// page is what the HTML template shows.
type page struct {
	Policy           string
	Script           template.JS
	Overview         document.Section
	Summary, Running document.Section
	Facts            []pageFact
	Headlines        []*pagePlot
	Claims           []analysis.Judgement
	Sweeps           []pageSweep
	Tasks            []pageTask
	Profiles         document.Section
	ProfilePlots     []*pagePlot
	Published        document.Section
	Sources          []*store.Run
	Scope, Setup     document.Section
}

// pageFact is a figure on the size of the run.
type pageFact struct{ Value, Name string }

type pageSweep struct {
	ID      string
	Optima  document.Section
	Plots   []*pagePlot
	Series  []document.Section
	Winners document.Section
	Crashes []pageCrash
}

type pageTask struct {
	ID, Name           string
	Results, Details   document.Section
	Plots, Sensitivity []*pagePlot
	Crashes            []pageCrash
}

type pageCrash struct {
	Label  string
	Seed   uint64
	Stderr []string
}

// With this policy the browser itself refuses to fetch anything, or to run a script.
const pagePolicy = "default-src 'none'; style-src 'unsafe-inline'"

func pageLayout() *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{
		"text": document.Printable, "svg": inlineSVG, "evidence": evidenceSection, "commandLine": commandLine,
		"style": func() template.CSS { return template.CSS(pageStyle) },
	}).Parse(pageSource))
}

func (r *Report) writeHTML(w io.Writer) error {
	drawn, headlines, err := r.drawPlots()
	if err != nil {
		return err
	}
	// An HTML parser drops the carriage returns of a Windows checkout before it hashes the script.
	script := strings.ReplaceAll(pageScript, "\r", "")
	hash := sha256.Sum256([]byte(script))
	judgements, leftOut := r.shownClaims()
	content := page{
		Policy: fmt.Sprintf("%s; script-src 'sha256-%s'", pagePolicy, base64.StdEncoding.EncodeToString(hash[:])),
		Script: template.JS(script), Claims: judgements, Sources: r.study.Sources,
		Overview: r.overview(), Profiles: r.profileSection(), Published: r.publishedSection(),
		Facts: r.facts(), Headlines: headlines, ProfilePlots: drawn[profilesSection].full,
		Summary: r.summarySection(nil), Running: r.runningSection(), Scope: r.scopeSection(leftOut), Setup: r.setupSection(),
	}
	for i, task := range r.detailedTasks() {
		content.Tasks = append(content.Tasks, r.pageTask(taskSection(i), task, drawn[taskSection(i)]))
	}
	for i, family := range r.study.Families() {
		content.Sweeps = append(content.Sweeps, r.pageSweep(familySection(i), family, drawn[familySection(i)]))
	}

	out := bufio.NewWriter(w)
	if err := pageLayout().Execute(out, content); err != nil {
		return err
	}
	return out.Flush()
}

// facts count what was run.
func (r *Report) facts() []pageFact {
	tasks, trials, failed := map[string]bool{}, 0, 0
	for _, row := range r.study.Rows() {
		tasks[row.Task.SuiteName()] = true
		trials, failed = trials+len(row.Results), failed+row.Failures()
	}
	count := func(n int, noun string) pageFact { return pageFact{strconv.Itoa(n), noun + when(n != 1, "s")} }
	return []pageFact{
		count(len(tasks), "task"), count(len(r.study.Labels), "optimizer"), count(trials, "final trial"), {strconv.Itoa(failed), "failed"},
	}
}

func (r *Report) pageSweep(id string, family analysis.Family, plots sectionPlots) pageSweep {
	part := pageSweep{ID: id, Optima: optimumSection(family), Plots: plots.full, Winners: document.Section{Lines: []string{noiseMeaning}}}
	for _, series := range family {
		part.Series = append(part.Series, r.sweepSection(series))
		if !r.view.EveryValue {
			addWinners(&part.Winners, series.Name, sweptName(series.Setting), series.Tasks...)
			part.Crashes = append(part.Crashes, crashes(series.Tasks...)...)
		}
	}
	return part
}

func (r *Report) pageTask(id string, task *analysis.Task, plots sectionPlots) pageTask {
	part := pageTask{ID: id, Name: task.Name, Results: r.resultSection(task), Plots: plots.full, Sensitivity: plots.small, Crashes: crashes(task)}
	part.Details.Lines = []string{baselineKey + noiseKey(task)}
	if task.Goal != nil {
		part.Details.Lines = append(part.Details.Lines, targetKey(task))
	}
	if noiseKey(task) != "" {
		part.Details.Lines = append(part.Details.Lines, noiseMeaning)
	}
	addBaseline(&part.Details, task)
	addTarget(&part.Details, task)
	addWinners(&part.Details, task.Name, "", task)
	return part
}

// crashes has each optimizer's first on the tasks.
func crashes(tasks ...*analysis.Task) (found []pageCrash) {
	seen := map[string]bool{}
	for _, task := range tasks {
		for _, row := range task.Ranked {
			first := slices.IndexFunc(row.Results, func(result *store.Result) bool { return result.Stderr != "" })
			if first < 0 || seen[row.Label] {
				continue
			}
			seen[row.Label] = true
			result := row.Results[first]
			lines := strings.Split(strings.ReplaceAll(strings.TrimSpace(result.Stderr), "\t", "    "), "\n")
			found = append(found, pageCrash{row.Label + when(len(tasks) > 1, " on "+task.Name), result.Key.Seed, lines})
		}
	}
	return found
}

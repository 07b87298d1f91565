package report

import (
	"bufio"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/optzoo/optzoo/host/report/analysis"
	"github.com/optzoo/optzoo/host/report/document"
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
	Style            template.CSS
	Script           template.JS
	Policy           string
	Overview         document.Section
	Summary, Running document.Section
	Claims           []pageClaim
	Sweeps           []pageSweep
	Tasks            []pageTask
	Profiles         document.Section
	ProfilePlots     []*pagePlot
	Published        document.Section
	Commands         []string
	Scope, Setup     document.Section
}

type pageClaim struct {
	Text     string
	Verdict  analysis.Verdict
	Evidence document.Section
}

type pageSweep struct {
	Results document.Section
	Plots   []*pagePlot
}

type pageTask struct {
	Name               string
	Results, Details   document.Section
	Plots, Sensitivity []*pagePlot
	Crashes            []pageCrash
}

type pageCrash struct {
	Label  string
	Seed   uint64
	Stderr []string
}

type pagePlot struct {
	File, Title, Caption string
	SVG                  template.HTML
}

func (r *Report) writeHTML(w io.Writer) error {
	layout, err := template.New("page").Funcs(template.FuncMap{"text": document.Printable}).Parse(pageSource)
	if err != nil {
		return err
	}
	// An HTML parser drops the carriage returns of a Windows checkout before it hashes the script.
	script := strings.ReplaceAll(pageScript, "\r", "")
	hash := sha256.Sum256([]byte(script))
	judgements, leftOut := r.shownClaims()
	content := page{
		Style:  template.CSS(pageStyle),
		Script: template.JS(script),
		// The browser itself then refuses to fetch anything, or to run any other script.
		Policy: fmt.Sprintf("default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-%s'",
			base64.StdEncoding.EncodeToString(hash[:])),
		Overview: r.overview(), Profiles: r.profileSection(), Published: r.publishedSection(),
		Summary: r.summarySection(nil), Running: r.runningSection(), Scope: r.scopeSection(leftOut), Setup: r.setupSection(),
	}
	for _, source := range r.study.Sources {
		content.Commands = append(content.Commands, commandLine(source))
	}
	for _, judgement := range judgements {
		content.Claims = append(content.Claims, pageClaim{judgement.Text, judgement.Standing, evidenceSection(judgement)})
	}

	drawing := renderer{names: document.Slugs{}}
	drawing.SetLimit(runtime.GOMAXPROCS(0))
	for _, task := range r.study.Tasks {
		content.Tasks = append(content.Tasks, r.pageTask(task, &drawing))
	}
	for _, series := range r.study.Series {
		sweep := pageSweep{Results: sweepSection(series)}
		for _, p := range r.sweepPlots(series) {
			sweep.Plots = append(sweep.Plots, drawing.start(p))
		}
		content.Sweeps = append(content.Sweeps, sweep)
	}
	for _, p := range r.profilePlots() {
		content.ProfilePlots = append(content.ProfilePlots, drawing.start(p))
	}
	if err := drawing.Wait(); err != nil {
		return err
	}

	out := bufio.NewWriter(w)
	if err := layout.Execute(out, content); err != nil {
		return err
	}
	return out.Flush()
}

func (r *Report) pageTask(task *analysis.Task, drawing *renderer) pageTask {
	part := pageTask{Name: task.Name, Results: r.resultSection(task)}
	part.Details.Lines = []string{baselineKey + noiseKey(task)}
	if task.Goal != nil {
		part.Details.Lines = append(part.Details.Lines, targetKey(task))
	}
	if noiseKey(task) != "" {
		part.Details.Lines = append(part.Details.Lines, noiseMeaning)
	}
	addBaseline(&part.Details, task)
	addTarget(&part.Details, task)
	addWinners(&part.Details, task)
	for _, p := range r.taskPlots(task) {
		if p.Small {
			part.Sensitivity = append(part.Sensitivity, drawing.start(p))
		} else {
			part.Plots = append(part.Plots, drawing.start(p))
		}
	}
	for _, row := range task.Ranked {
		for _, result := range row.Results {
			if result.Stderr != "" {
				lines := strings.Split(strings.ReplaceAll(strings.TrimSpace(result.Stderr), "\t", "    "), "\n")
				part.Crashes = append(part.Crashes, pageCrash{row.Label, result.Key.Seed, lines})
				break
			}
		}
	}
	return part
}

// renderer draws a page's plots side by side.
type renderer struct {
	errgroup.Group
	names document.Slugs
}

// start returns a plot whose SVG is there after Wait.
func (s *renderer) start(p plot) *pagePlot {
	drawn := &pagePlot{File: s.names.Claim(p.subject...), Title: p.Title, Caption: p.caption}
	s.Go(func() error {
		var svg strings.Builder
		err := p.WriteSVG(&svg)
		drawn.SVG = template.HTML(svg.String()) // the chart has escaped its text
		return err
	})
	return drawn
}

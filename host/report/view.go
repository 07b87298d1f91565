package report

import (
	"fmt"
	"path"
	"slices"
	"sync"

	"github.com/optzoo/optzoo/host/report/analysis"
	"github.com/optzoo/optzoo/host/report/chart"
	"github.com/optzoo/optzoo/host/report/document"
	"github.com/optzoo/optzoo/internal/usage"
)

// View chooses what a report shows. Its zero value is the default.
type View struct {
	// Rows has the labels of the rows to show, or is empty for all.
	Rows []string
	// EveryValue gives each value of a sweep the tables and plots of a task.
	EveryValue bool

	// Plots has shell patterns for the names of the plots to draw, or is empty for all.
	Plots []string
	Size  chart.Size
	X, Y  *chart.Limits
}

// In is the report in another view.
func (r *Report) In(view View) (*Report, error) {
	if err := usage.Among("optimizer", r.whole.Labels, view.Rows...); err != nil {
		return nil, err
	}
	return r.in(view), nil
}

func (r *Report) in(view View) *Report {
	viewed := &Report{whole: r.whole, study: r.whole, styles: r.styles, view: view}
	if len(view.Rows) > 0 {
		viewed.study = r.whole.Only(view.Rows)
	}
	viewed.gallery = sync.OnceValues(viewed.choosePlots)
	return viewed
}

// detailedTasks are those with tables and plots of their own. The others are shown as points of a sweep.
func (r *Report) detailedTasks() []*analysis.Task {
	return slices.DeleteFunc(slices.Clone(r.study.Tasks), func(task *analysis.Task) bool { return task.Sweep != nil && !r.view.EveryValue })
}

// briefSeries are those whose tasks are not among the detailedTasks.
func (r *Report) briefSeries() []*analysis.Series {
	if r.view.EveryValue {
		return nil
	}
	return r.study.Series
}

// gallery is the plots of a view.
type gallery struct {
	plots []plot
	// unlimited names those that the view's limits don't suit.
	unlimited []string
}

// CheckPlots says why the view's plots can't be drawn, or else names those to which its limits don't apply.
func (r *Report) CheckPlots() (unlimited []string, err error) {
	chosen, err := r.gallery()
	return chosen.unlimited, err
}

func (r *Report) choosePlots() (chosen gallery, err error) {
	if chosen.plots, err = matching(r.allPlots(), r.view.Plots); err != nil {
		return chosen, err
	}
	for i := range chosen.plots {
		p := &chosen.plots[i]
		if p.Size = r.view.Size; p.Size != (chart.Size{}) {
			if err := p.Fits(); err != nil {
				return chosen, usage.Errorf("the size is too small for the plot %s: %w; or choose fewer optimizers or plots", p.file, err)
			}
		}
		if (r.view.X != nil || r.view.Y != nil) && !p.Limit(r.view.X, r.view.Y) {
			chosen.unlimited = append(chosen.unlimited, p.file)
		}
	}
	if len(chosen.unlimited) > 0 && len(chosen.unlimited) == len(chosen.plots) {
		return chosen, usage.Errorf("no point lies within the axis limits in %s", usage.List(chosen.unlimited, 3))
	}
	return chosen, nil
}

// allPlots gives each plot the name of its file, and its section of the page.
func (r *Report) allPlots() (all []plot) {
	names := document.Slugs{}
	add := func(section string, plots []plot) {
		for _, p := range plots {
			p.file, p.section = names.Claim(p.subject...), section
			all = append(all, p)
		}
	}
	for i, task := range r.detailedTasks() {
		add(taskSection(i), r.taskPlots(task))
	}
	for i, family := range r.study.Families() {
		add(familySection(i), r.familyPlots(family))
	}
	add(profilesSection, r.profilePlots())
	return all
}

const profilesSection = "profiles"

func taskSection(i int) string   { return fmt.Sprintf("task-%d", i) }
func familySection(i int) string { return fmt.Sprintf("sweep-%d", i) }

// matching keeps the plots whose names match any of the patterns, each of which must match some.
func matching(plots []plot, patterns []string) ([]plot, error) {
	wanted := map[string]bool{}
	for _, pattern := range patterns {
		if _, err := path.Match(pattern, ""); err != nil {
			return nil, usage.Errorf("the pattern of plots %s is malformed: %w", usage.Quote(pattern), err)
		}
		var others []string
		for _, p := range plots {
			if matches, _ := path.Match(pattern, p.file); matches {
				wanted[p.file] = true
			} else {
				others = append(others, p.file)
			}
		}
		if len(others) == len(plots) {
			return nil, usage.Unknown("plot", pattern, others)
		}
	}
	return slices.DeleteFunc(plots, func(p plot) bool { return len(patterns) > 0 && !wanted[p.file] }), nil
}

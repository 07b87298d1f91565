package report

import (
	"html/template"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/optzoo/optzoo/host/report/chart"
)

// cellSize suits a cell of the page's grid.
var cellSize = chart.Size{Width: 320}

type pagePlot struct {
	File, Section, Title, Caption string
	SVG                           template.HTML
	headline                      int
}

type sectionPlots struct{ full, small []*pagePlot }

// drawPlots draws the page's plots side by side, and sorts them by section. If there are several sections, one plot stands for each.
func (r *Report) drawPlots() (bySection map[string]sectionPlots, headlines []*pagePlot, err error) {
	chosen, err := r.gallery()
	if err != nil {
		return nil, nil, err
	}
	var drawing errgroup.Group
	drawing.SetLimit(runtime.GOMAXPROCS(0))
	bySection = map[string]sectionPlots{}
	for _, p := range chosen.plots {
		drawn := &pagePlot{File: p.file, Section: p.section, Title: p.Title, Caption: p.caption, headline: p.headline}
		section := bySection[p.section]
		if p.Small {
			section.small = append(section.small, drawn)
		} else {
			section.full = append(section.full, drawn)
		}
		bySection[p.section] = section

		switch last := len(headlines) - 1; {
		case p.headline == 0:
		case last < 0 || headlines[last].Section != p.section:
			headlines = append(headlines, drawn)
		case p.headline > headlines[last].headline:
			headlines[last] = drawn
		}

		if !p.Small && p.Size == (chart.Size{}) {
			p.Size = cellSize
		}
		drawing.Go(func() error {
			drawn.SVG = inlineSVG(p.Chart)
			return nil
		})
	}
	if len(headlines) == 1 { // its section follows at once
		headlines = nil
	}
	return bySection, headlines, drawing.Wait()
}

// inlineSVG can go into a page as it is, since the chart has escaped its text.
func inlineSVG(c chart.Chart) template.HTML { return template.HTML(c.SVG()) }

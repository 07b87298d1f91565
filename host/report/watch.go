package report

import (
	"math"
	"slices"

	"github.com/optzoo/optzoo/host/report/analysis"
	"github.com/optzoo/optzoo/host/report/chart"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/task/model"
)

const (
	unwatchedNote = "not watched, and so in none of the plots of gradients, updates and sharpness"
	// An axis has room for the names of so many blocks.
	mostBlockNames = 6
)

// watched is a quantity as plots show it.
type watched struct {
	store.Quantity
	title, meaning string
}

var (
	sharpness = watched{store.Sharpness, "sharpness", "The top eigenvalue of the Gauss-Newton matrix, on the seed's first batch."}

	ofEachBlock = []watched{
		{store.UpdateRatio, "update-to-weight ratio", "The length of one step's update, as a share of that of the weights."},
		{store.Cosine, "cosine with −gradient", "The cosine of one step's update and minus its batch's gradient: 1 is straight downhill, and 0 is across the slope."},
		{store.GradientRMS, "gradient RMS", "The root mean square of one batch's gradient, before any clipping or weight decay."},
		{store.WeightRMS, "weight RMS", "The root mean square of the weights."},
	}
)

func (w watched) plot(task *analysis.Task, title, along string, x chart.Axis) plot {
	return plot{
		Chart:   chart.Chart{Title: task.Name + ": " + title, X: x, Y: chart.Axis{Label: w.title}},
		subject: []string{task.Name, "watch", string(w.Quantity), along},
		caption: w.meaning,
	}
}

// watchPlots are nine for a model of any size: the sharpness, and each other quantity along training and across the blocks.
func (r *Report) watchPlots(task *analysis.Task) []plot {
	parts := task.WatchedParts()
	if parts == nil {
		return nil
	}
	// Matrix optimizers differ from the others in the hidden matrices, which a whole model's tables and norms would drown out.
	followed, name := 0, "all weights"
	var matrices []int
	for i, part := range parts {
		if part.Level == store.RoleLevel && part.Role == model.Hidden.String() {
			followed, name = i, "hidden matrices"
		} else if part.Level == store.BlockLevel && part.Role != model.Vector.String() {
			matrices = append(matrices, i)
		}
	}
	plots := []plot{r.watchedAlongTraining(task, sharpness, 0, sharpness.title)}
	for _, w := range ofEachBlock {
		plots = append(plots, r.watchedAlongTraining(task, w, followed, w.title+", "+name))
		if len(matrices) > 1 {
			plots = append(plots, r.watchedAcrossBlocks(task, w, matrices))
		}
	}
	return plots
}

func (r *Report) watchedAlongTraining(task *analysis.Task, w watched, part int, title string) plot {
	p := w.plot(task, title, "steps", stepsAxis(task))
	p.caption += " " + trainingCaption
	p.followCurve(r, task, func(result *store.Result) store.Curve { return analysis.WatchedCurve(result, part, w.Quantity) })
	p.Y.Log = w.needsLogAxis(p.Series)
	return p
}

func (r *Report) watchedAcrossBlocks(task *analysis.Task, w watched, blocks []int) plot {
	p := w.plot(task, w.title+", by block", "by-block", chart.Axis{Label: "matrices and tables, from input to output", Named: true})
	p.caption += " Each point is one block's median along training, in the seeds that did not fail. " + bandCaption
	parts, stride := task.WatchedParts(), 1+(len(blocks)-1)/mostBlockNames
	for at := 0; at < len(blocks); at += stride {
		p.X.Marks = append(p.X.Marks, chart.Mark{At: float64(at), Label: parts[blocks[at]].Name})
	}
	for _, row := range task.Ranked {
		var points []chart.Point
		for at, block := range blocks {
			point := chart.Point{X: float64(at), Y: math.NaN()}
			if typical := row.Typical(block, w.Quantity); typical.N > 0 {
				point = bandPoint(point.X, typical, 1)
			}
			points = append(points, point)
		}
		p.add(r, row, chart.Joined, points)
	}
	p.Y.Log = w.needsLogAxis(p.Series)
	return p
}

// needsLogAxis passes over zeros, such as the last update of a schedule. They lie on the axis's edge.
func (w watched) needsLogAxis(all []chart.Series) bool {
	positive := slices.DeleteFunc(heights(all...), func(value float64) bool { return value <= 0 })
	return w.Quantity != store.Cosine && spansDecades(positive)
}

// Watched reports whether any of the rows that it shows was watched.
func (r *Report) Watched() bool {
	return slices.ContainsFunc(r.study.Tasks, func(task *analysis.Task) bool { return task.WatchedParts() != nil })
}

package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/optzoo/optzoo/host/report/analysis"
	"github.com/optzoo/optzoo/host/report/document"
	"github.com/optzoo/optzoo/host/report/figure"
	"github.com/optzoo/optzoo/host/report/stats"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite/metric"
	"github.com/optzoo/optzoo/internal/finite"
)

const (
	inBrackets  = "its 95% confidence interval in brackets"
	baselineKey = "Each difference is the median over paired seeds, with " + inBrackets + ". ~ is not significant."
)

func targetKey(tasks ...*analysis.Task) string {
	return "Each cost is the median over seeds, interpolated between evaluations, with " + inBrackets + "." + when(slices.ContainsFunc(tasks, (*analysis.Task).Sampled),
		" These scored a sample of the data, so each curve was first moved to end at its final score.")
}

// mediansLine says what the figures of a task's rows are.
func mediansLine(task *analysis.Task) string {
	seeds := 0
	for _, row := range task.Ranked {
		seeds = max(seeds, cmp.Or(len(row.Final), row.Source.Seeds))
	}
	switch {
	case seeds <= 1:
		return "Each figure is from one seed."
	case seeds < stats.EnoughSeeds:
		return fmt.Sprintf("Each figure is the median of %d seeds, with their range in brackets.", seeds)
	}
	return fmt.Sprintf("Each figure is the median of %d seeds, with %s.", seeds, inBrackets)
}

// tuningKey says how a task's rows were tuned, for a table that may be taken out of its report.
func tuningKey(task *analysis.Task) string {
	budget, studies := 0.0, 0
	for _, row := range task.Ranked {
		budget, studies = max(budget, row.TuningBudget()), max(studies, row.Studies())
	}
	if budget == 0 {
		return "There was no tuning. The best is in bold."
	}
	return "Each optimizer had a tuning budget of " + fullRuns(budget) + inStudies(studies) + ". The best is in bold."
}

func inStudies(studies int) string {
	return when(studies > 1, fmt.Sprintf(" in each of %d studies", studies))
}

func textColumn(title string) document.Column { return document.Column{Title: title} }

func numberColumn(title string) document.Column { return document.Column{Title: title, Numeric: true} }

// resultSection is a task's main table.
func (r *Report) resultSection(task *analysis.Task) document.Section {
	section := document.Section{
		Title: titled(task.Name, task.Summary),
		Lines: []string{fmt.Sprintf("%s, best %s first", runLength(task), task.Metric.Title()), mediansLine(task)},
		Lists: figure.Unlike(task.StoredRows()),
	}
	metrics := slices.Concat(withPerplexity(task, shownScores(task)), otherOwnScores(task), task.Figures(), metric.Of(metric.Resource))
	table := document.Table{Subject: []string{task.Name}, Key: tuningKey(task), Columns: []document.Column{textColumn("optimizer")}}
	for _, measure := range metrics {
		table.Columns = append(table.Columns, document.Column{Title: measure.Title(), Numeric: true, Minor: minorRank(task, measure)})
	}
	table.Columns = append(table.Columns, document.Column{Title: "steps", Numeric: true, Minor: minorRank(task, metric.StepsToTarget)}, textColumn("trials"))

	best := bestOf(task, shownScores(task)...)
	for _, row := range task.Ranked {
		cells := []document.Cell{labelCell(&section, row, r.rowNotes(row)...)}
		for _, measure := range metrics {
			cells = append(cells, best.cell(&section, row, measure))
		}
		var steps document.Cell
		if task.TimeBudget > 0 {
			steps = figure.Spread(metric.StepsToTarget, row.StepsTaken()).Cell(&section)
		}
		table.Rows = append(table.Rows, append(cells, steps, trialsCell(&section, row)))
	}
	section.Add(table)
	r.addSpeedUps(&section, task)
	return section
}

// minorRank orders the intervals that a narrow table can spare: never that of the task's metric, and those of the other scores last.
func minorRank(task *analysis.Task, measure metric.Metric) int {
	switch {
	case measure == task.Metric:
		return 0
	case slices.Contains(shownScores(task), measure) || slices.Contains(task.Figures(), measure):
		return 1
	}
	return 2
}

func label(row *analysis.Row) string { return figure.Label(row.Label, row.RunsUntuned()) }

// untunedOnAny reports whether the row of this label is untuned on one of the tasks.
func untunedOnAny(tasks []*analysis.Task, label string) bool {
	return slices.ContainsFunc(tasks, func(task *analysis.Task) bool { return task.Row(label) != nil && task.Row(label).RunsUntuned() })
}

func labelCell(section *document.Section, row *analysis.Row, notes ...string) document.Cell {
	return section.Cell(label(row), append([]string{untunedNote(row)}, notes...)...)
}

// runLength says how long a task's final trials are.
func runLength(task *analysis.Task) string {
	if task.TimeBudget > 0 {
		return lengthText(store.Length{Seconds: task.TimeBudget}) + " on the optimizer's clock"
	}
	return figure.Count(task.Steps, "step") + when(task.Steps < task.FullSteps, fmt.Sprintf(" (the full length is %d)", task.FullSteps))
}

func lengthText(length store.Length) string {
	if length.Seconds > 0 {
		return time.Duration(length.Seconds * float64(time.Second)).Round(time.Microsecond).String()
	}
	return figure.Count(length.Steps, "step")
}

// leaders holds the best rows of a task in some metrics.
type leaders map[metric.Metric][]*analysis.Row

func bestOf(task *analysis.Task, metrics ...metric.Metric) leaders {
	best := leaders{}
	for _, measure := range metrics {
		best[measure] = task.Best(measure)
	}
	return best
}

func (l leaders) cell(section *document.Section, row *analysis.Row, measure metric.Metric) document.Cell {
	cell := summaryCell(section, row, measure)
	cell.Best = slices.Contains(l[measure], row)
	return cell
}

// shownScores are the training loss, the task's own metric and its test metric.
func shownScores(task *analysis.Task) []metric.Metric {
	scores := []metric.Metric{metric.TrainLoss, task.Metric}
	if task.Metric != metric.TestLoss && task.Has(metric.TestAccuracy) {
		scores = append(scores, metric.TestAccuracy)
	} else if task.Has(metric.TestLoss) {
		scores = append(scores, metric.TestLoss)
	}
	return slices.Compact(scores)
}

// otherOwnScores are a loss function's own, on the split that ranks the rows. A perplexity already stands beside its loss.
func otherOwnScores(task *analysis.Task) []metric.Metric {
	return slices.DeleteFunc(analysis.OwnScores(task), func(score metric.Metric) bool {
		return score == task.Metric || score.Is(metric.Perplexity) || score.Split() != task.Metric.Split()
	})
}

// withPerplexity puts a text's perplexity after the loss on the split that ranks its rows.
func withPerplexity(task *analysis.Task, scores []metric.Metric) []metric.Metric {
	if perplexity := task.Metric.Split().Perplexity(); task.Has(perplexity) {
		return slices.Insert(scores, slices.Index(scores, task.Metric)+1, perplexity)
	}
	return scores
}

func summaryCell(section *document.Section, row *analysis.Row, measure metric.Metric) document.Cell {
	summary := row.Summary(measure)
	switch {
	case measure == metric.Memory && row.Uncounted():
		return section.Cell("?", uncountedNote)
	case summary.N == 0, !finite.Is(summary.Median) && measure.Is(metric.ToTarget):
		return section.Cell(figure.Absent)
	case !finite.Is(summary.Median):
		return document.Cell{Text: "failed", Tone: document.Bad}
	case measure == metric.Memory:
		return figure.Spread(measure, summary).Cell(section)
	}
	return figure.Spread(measure, summary).Cell(section, fewSeeds(summary), when(measure.IsTime() && row.Contended(), figure.Contended),
		when(measure.Is(metric.ToTarget) && row.ArrivesUnseen(), unseenNote), trainSampleNote(row, measure), dataWaitNote(row, measure))
}

func trialsCell(section *document.Section, row *analysis.Row) document.Cell {
	if row.NotApplicable != "" {
		return section.Cell("n/a", figure.Clip(row.NotApplicable))
	}
	cell := section.Cell(tally(row), failureNotes(row)...)
	if row.Failures() > 0 {
		cell.Tone = document.Bad
	}
	return cell
}

// addBaseline adds the table that sets each row against the task's baseline.
func addBaseline(section *document.Section, task *analysis.Task) {
	base := task.Row(task.Baseline)
	if base == nil || len(base.Results) == 0 {
		return
	}
	table := document.Table{
		Caption: fmt.Sprintf("%s, against %s", task.Name, label(base)),
		Subject: []string{task.Name, "baseline"},
		Key:     strings.TrimSpace(noiseKey(task)),
		Columns: []document.Column{
			textColumn("optimizer"), numberColumn(task.Metric.Title() + " vs base"),
			textColumn("verdict"), numberColumn("time/step vs base"),
		},
	}
	for _, row := range task.Ranked {
		if row == base || len(row.Results) == 0 {
			continue
		}
		timing := section.Cell(figure.Absent)
		if shift, ok := row.TimeAgainst(base); ok {
			timing = section.Cell(figure.Shift(shift), when(row.Contended() || base.Contended(), figure.Contended))
		}
		table.Rows = append(table.Rows, slices.Concat([]document.Cell{labelCell(section, row)}, differenceCells(section, row, base), []document.Cell{timing}))
	}
	section.Add(table)
}

// differenceCells are a row's difference from base, and the verdict.
func differenceCells(section *document.Section, row, base *analysis.Row) []document.Cell {
	measure, difference := row.Task.Metric, row.DifferenceFrom(base)
	if difference.N == 0 {
		verdict := figure.Absent
		if row.Failed(measure) && base.Failed(measure) {
			verdict = "both failed"
		}
		return plainCells(figure.Absent, verdict)
	}
	verdict, note := document.Cell{Text: "~"}, intervalNote(difference)
	switch gain := analysis.Direction(measure).Gain(float64(difference.Sign())); {
	case gain > 0:
		verdict = document.Cell{Text: "better", Tone: document.Good}
	case gain < 0:
		verdict = document.Cell{Text: "worse", Tone: document.Bad}
	case difference.Low == 0 && difference.High == 0:
		verdict, note = document.Cell{Text: "tie"}, tieNote
	}
	return []document.Cell{figure.Effect(measure, difference, false).Cell(section, note), verdict}
}

// goalText says what counts as arriving: "test accuracy ≥ 97.00%".
func goalText(task *analysis.Task) string {
	relation := "≤"
	if task.Metric.HigherIsBetter() {
		relation = "≥"
	}
	return task.Metric.Title() + " " + relation + " " + figure.Value(task.Metric, *task.Goal)
}

func costColumns() []document.Column {
	return []document.Column{textColumn("optimizer"), numberColumn("steps"), numberColumn("gradients"), numberColumn("time"), numberColumn("reached")}
}

// addTarget adds the table of what each row spent to reach the task's target.
func addTarget(section *document.Section, task *analysis.Task) {
	if task.Goal == nil {
		return
	}
	origin := ", where the worst seed of " + task.Baseline + " ended" + when(task.Sweep != nil && task.Sweep.Setting == "", " at any batch size")
	table := document.Table{
		Caption: fmt.Sprintf("%s, to %s%s", task.Name, goalText(task), when(task.Target == nil, origin)),
		Subject: []string{task.Name, "target"},
		Key:     tuningKey(task),
		Columns: costColumns(),
	}
	best := bestOf(task, metric.Of(metric.ToTarget)...)
	for _, row := range task.Ranked {
		if len(row.Results) == 0 {
			continue
		}
		cells := []document.Cell{labelCell(section, row)}
		for _, cost := range metric.Of(metric.ToTarget) {
			cells = append(cells, best.cell(section, row, cost))
		}
		table.Rows = append(table.Rows, append(cells, section.Cell(fmt.Sprintf("%d of %d", row.Reached(), len(row.Results)))))
	}
	section.Add(table)
}

// profiles is nil for a run of sweeps, in which a profile would count each value as a task.
func (r *Report) profiles(cost metric.Metric) []stats.Profile {
	if len(r.detailedTasks()) <= 1 {
		return nil
	}
	return r.study.Profiles(cost)
}

// profileSection reads the performance profiles at two places.
func (r *Report) profileSection() document.Section {
	section := document.Section{Title: "Performance profiles"}
	steps := r.profiles(metric.StepsToTarget)
	if steps == nil {
		return section
	}
	gradients, seconds := r.study.Profiles(metric.GradientsToTarget), r.study.Profiles(metric.SecondsToTarget)
	table := document.Table{
		Caption: fmt.Sprintf("Of %d tasks, on how many the cost to the target is the lowest / within 2× / within 10× of the lowest", len(steps[0])),
		Subject: []string{"profiles"},
		Columns: costColumns(),
	}
	reading := func(p stats.Profile) string {
		return fmt.Sprintf("%d / %d / %d", p.Within(1), p.Within(2), p.Within(10))
	}
	contended := when(r.study.Contended(), figure.Contended)
	for i, name := range r.study.Labels {
		untuned := untunedOnAny(r.study.Tasks, name)
		table.Rows = append(table.Rows, []document.Cell{
			section.Cell(figure.Label(name, untuned), when(untuned, figure.UntunedNote)), section.Cell(reading(steps[i])), section.Cell(reading(gradients[i])),
			section.Cell(reading(seconds[i]), contended), section.Cell(strconv.Itoa(steps[i].Solved())),
		})
	}
	section.Add(table)
	return section
}

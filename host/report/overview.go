package report

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/optzoo/optzoo/host/report/analysis"
	"github.com/optzoo/optzoo/host/report/document"
	"github.com/optzoo/optzoo/host/report/figure"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite"
)

// overview heads a report with its name, and with what is amiss with the folder.
func (r *Report) overview() document.Section {
	return document.Section{Title: titled("Suite "+r.study.Run.Suite, r.study.Run.Summary), Lines: r.warnings()}
}

// scopeSection says what was run, and how many claims that leaves out.
func (r *Report) scopeSection(claimsLeftOut int) document.Section {
	section := document.Section{Title: "Set-up"}
	for _, source := range r.study.Sources {
		section.Lines = append(section.Lines, when(len(r.study.Sources) > 1, source.Dir+": ")+sizeText(source))
	}
	for _, m := range r.study.Machines() {
		if line := fmt.Sprintf("Engine: %s (%s).", m.Engine, cmp.Or(m.GPU, m.CPU)); m.Engine != "" && !slices.Contains(section.Lines, line) {
			section.Lines = append(section.Lines, line)
		}
	}
	if len(r.briefSeries()) > 0 {
		section.Lines = append(section.Lines, "bench report --every-value gives each value of a sweep its own tables and plots.")
	}
	if claimsLeftOut > 0 {
		section.Lines = append(section.Lines, "Left out: "+figure.Count(claimsLeftOut, "claim")+" about optimizers or tasks that were not run.")
	}
	return section
}

func sizeText(run *store.Run) string {
	size, tuning := "Default size", "no tuning"
	if run.Full {
		size = "Full size"
	}
	switch budget := analysis.TuningBudget(run); {
	case budget > 0 && run.Tuner == suite.Refine:
		tuning = "a tuning budget of " + fullRuns(budget) + " for each optimizer" + inStudies(run.Studies)
	case budget > 0:
		tuning = figure.Count(run.Trials, "tuning trial") + " for each optimizer"
	}
	return fmt.Sprintf("%s, %s, %s, %s.", size, figure.Count(run.Seeds, "seed"), tuning, figure.Count(run.Threads, "thread"))
}

func fullRuns(budget float64) string {
	number := strconv.FormatFloat(math.Round(10*budget)/10, 'f', -1, 64)
	if budget < 1 {
		number = figure.Number(budget)
	}
	return number + " full run" + when(number != "1", "s")
}

func (r *Report) warnings() []string {
	run := r.study.Run
	warnings := slices.Clone(r.study.Differences)
	if shown, all := len(r.study.Labels), len(r.whole.Labels); shown < all {
		warnings = append(warnings, fmt.Sprintf("This report shows %d of the run's %d optimizers, and ranks only those.", shown, all))
	}
	if !run.Complete {
		warnings = append(warnings, "The run has not finished.")
	}
	underWay := slices.ContainsFunc(r.study.Sources, func(source *store.Run) bool { return !source.Complete && len(source.Unfinished) > 0 })
	if lost := run.Missing + len(run.Damaged); lost > 0 && !underWay {
		warnings = append(warnings, fmt.Sprintf(
			"No result for %s (%d damaged). Running the suite again into this folder fills them in.",
			figure.Count(lost, "trial"), len(run.Damaged)))
	}
	types := map[string]bool{}
	for _, machine := range r.study.Machines() {
		types[machine.Type()] = true
	}
	if len(types) > 1 {
		warnings = append(warnings, fmt.Sprintf("The trials ran on %d types of processor, so their timings can't be compared.", len(types)))
	}
	for _, source := range r.study.Sources {
		warnings = append(warnings, analysis.Mixtures(source)...)
	}
	return warnings
}

func titled(name, summary string) string { return name + when(summary != "", ": "+summary) }

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// commandLine is a run's command, quoted for a POSIX shell.
func commandLine(run *store.Run) string {
	var words []string
	for _, word := range run.Command {
		if !plainWord.MatchString(word) {
			word = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

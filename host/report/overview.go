package report

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/optzoo/optzoo/host/report/document"
	"github.com/optzoo/optzoo/host/report/figure"
)

// overview says what was run, and what is amiss with the folder.
func (r *Report) overview() document.Section {
	run := r.study.Run
	size, tuning := "Default size", "no tuning"
	if run.Full {
		size = "Full size"
	}
	if run.Trials > 0 {
		tuning = figure.Count(run.Trials, "tuning trial") + " for each optimizer"
	}
	section := document.Section{Title: titled("Suite "+run.Suite, run.Summary)}
	section.Lines = append(section.Lines, fmt.Sprintf(
		"%s, %s, %s, %s. Figures are medians over seeds ± their 95%% interval.",
		size, figure.Count(run.Seeds, "seed"), tuning, figure.Count(run.Threads, "thread")))
	section.Lines = append(section.Lines, r.warnings()...)
	return section
}

func (r *Report) warnings() []string {
	run := r.study.Run
	var warnings []string
	if !run.Complete {
		warnings = append(warnings, "The run has not finished.")
	}
	if lost := run.Missing + len(run.Damaged); lost > 0 {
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
	return warnings
}

func titled(name, summary string) string {
	if summary == "" {
		return name
	}
	return name + ": " + summary
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// commandLine is the run's command, quoted for a POSIX shell.
func (r *Report) commandLine() string {
	var words []string
	for _, word := range r.study.Run.Command {
		if !plainWord.MatchString(word) {
			word = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

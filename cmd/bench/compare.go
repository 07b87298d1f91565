package main

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/optzoo/optzoo/host/report"
	"github.com/optzoo/optzoo/host/report/document"
	"github.com/optzoo/optzoo/host/report/regress"
	"github.com/optzoo/optzoo/internal/finite"
	"github.com/optzoo/optzoo/internal/usage"
)

func (a *app) compareCommand() *cobra.Command {
	var (
		options           regress.Options
		threshold, format string
	)
	command := &cobra.Command{
		Use:   "compare OLD NEW",
		Short: "Check a result folder for regressions against another",
		Long: `Compare matches the rows of two result folders by task and optimizer.

It exits 1 if a row is significantly worse by more than the threshold, has a new
failure, or lacks results. A row with the same bits has not changed. Timings
count only with --timings.`,
		Example: `  bench compare results/main results/branch
  bench compare old new --threshold 10% --timings`,
		Args:              cobra.ExactArgs(2),
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		RunE: func(_ *cobra.Command, args []string) (err error) {
			if options.Threshold, err = parseThreshold(threshold); err != nil {
				return err
			}
			return a.compareResults(args[0], args[1], options, report.Format(format))
		},
	}
	command.Flags().StringVar(&threshold, "threshold", "5%", "by how much a row may get worse, as 5% or 0.05")
	command.Flags().BoolVar(&options.Timings, "timings", false, "also fail on a slower time per step")
	choiceFlag(command, &format, "format", []string{string(report.Table), string(report.Markdown)}, "the table's format")
	return command
}

func parseThreshold(text string) (float64, error) {
	number, isPercent := strings.CutSuffix(text, "%")
	value, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	switch {
	case err != nil || value < 0 || !finite.Is(value):
		return 0, usage.Errorf("--threshold is %q; give a percentage such as 5%% or a fraction such as 0.05", text)
	case isPercent:
		return value / 100, nil
	case value >= 1:
		// Taking 5 for 500% would quietly let every regression through.
		return 0, usage.Errorf("--threshold %s is ambiguous; write %g%% or %g%%", text, value, 100*value)
	}
	return value, nil
}

func (a *app) compareResults(oldDir, newDir string, options regress.Options, format report.Format) error {
	oldRun, err := a.loadResults(oldDir)
	if err != nil {
		return err
	}
	newRun, err := a.loadResults(newDir)
	if err != nil {
		return err
	}
	comparison, err := regress.Compare(oldRun, newRun, options)
	if err != nil {
		return err
	}

	write := document.WriteTerminal
	if format == report.Markdown {
		write = document.WriteMarkdown
	}
	if err := write(a.stdout, []document.Section{comparison.Section()}); err != nil {
		return err
	}
	for _, warning := range comparison.Warnings {
		a.warn(warning)
	}
	if failing := comparison.Failing(); failing > 0 {
		return fmt.Errorf("%d of %d rows failed the comparison", failing, len(comparison.Changes))
	}
	return nil
}

package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/optzoo/optzoo/host/report"
	"github.com/optzoo/optzoo/host/report/document"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/usage"
)

type reportOptions struct {
	format, out       string
	plots, plotFormat string
}

func (a *app) reportCommand() *cobra.Command {
	var options reportOptions
	command := &cobra.Command{
		Use:   "report DIR",
		Short: "Show the results in a folder as tables, data, a web page or plots",
		Example: `  bench report results
  bench report results --format html --out report.html
  bench report results --plots figures --plot-format pdf`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		RunE: func(command *cobra.Command, args []string) error {
			if command.Flags().Changed("plot-format") && options.plots == "" {
				return usage.Errorf("--plot-format needs --plots DIR, the folder to save the plots in")
			}
			return a.writeReport(args[0], options)
		},
	}
	choiceFlag(command, &options.format, "format", report.Formats(), "the report's format")
	choiceFlag(command, &options.plotFormat, "plot-format", report.PlotFormats(), "the saved plots' format")
	command.Flags().StringVar(&options.out, "out", "", "write the report to this `FILE` in place of standard output")
	command.Flags().StringVar(&options.plots, "plots", "", "also save each plot to a file in this `DIR`")
	cobra.CheckErr(command.MarkFlagDirname("plots"))
	return command
}

// choiceFlag adds a flag that defaults to the first of its choices, and completes them all.
func choiceFlag(command *cobra.Command, value *string, name string, choices []string, help string) {
	command.Flags().StringVar(value, name, choices[0], help+": "+strings.Join(choices, ", "))
	completeFlag(command, name, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
}

func (a *app) writeReport(dir string, options reportOptions) error {
	format, plotFormat := report.Format(options.format), report.PlotFormat(options.plotFormat)
	if err := format.Check(); err != nil {
		return err
	}
	if err := plotFormat.Check(); err != nil {
		return err
	}
	run, err := a.loadResults(dir)
	if err != nil {
		return err
	}

	findings := report.New(run)
	if options.out == "" {
		err = findings.Write(a.stdout, format)
	} else {
		err = findings.Save(options.out, format)
	}
	if err != nil || options.plots == "" {
		return err
	}
	paths, err := findings.SavePlots(options.plots, plotFormat)
	if err == nil {
		fmt.Fprintf(a.stderr, "saved %d plots in %s\n", len(paths), options.plots)
	}
	return err
}

// loadResults reads a result folder, and names each damaged file in it.
func (a *app) loadResults(dir string) (*store.Run, error) {
	run, err := store.Load(dir)
	if err != nil {
		return nil, err
	}
	for _, damage := range run.Damaged {
		fmt.Fprintln(a.stderr, "warning:", document.Printable(damage.Error()))
	}
	return run, nil
}

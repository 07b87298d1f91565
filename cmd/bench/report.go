package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/optzoo/optzoo/host/report"
	"github.com/optzoo/optzoo/host/report/chart"
	"github.com/optzoo/optzoo/host/report/figure"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/internal/atomicfile"
	"github.com/optzoo/optzoo/internal/usage"
)

type reportOptions struct {
	format, table, out string
	plots, plotFormat  string
	view               report.View
}

func (a *app) reportCommand() *cobra.Command {
	var options reportOptions
	command := &cobra.Command{
		Use:   "report DIR...",
		Short: "Show the results in one folder or several as tables, data, a web page or plots",
		Example: `  bench report results
  bench report results --format html --out report.html
  bench report results/mine results/yours --format csv --table curves
  bench report results --plots figures --plot-format pdf
  bench report results --plots figures --plot '*-train-loss-steps' --opt adam --opt muon --size 3.25x2.5 --ylim 1.5,2.5`,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		RunE: func(command *cobra.Command, args []string) error {
			if command.Flags().Changed("plot-format") && options.plots == "" {
				return usage.Errorf("--plot-format needs --plots DIR, the folder to save the plots in")
			}
			if command.Flags().Changed("table") && options.format != string(report.CSV) {
				return usage.Errorf("--table needs --format csv")
			}
			for _, name := range []string{"plot", "size", "xlim", "ylim"} {
				if command.Flags().Changed(name) && !options.draws() {
					return usage.Errorf("--%s needs --plots DIR or --format html", name)
				}
			}
			return a.writeReport(args, options)
		},
	}
	choiceFlag(command, &options.format, "format", report.Formats(), "the report's format")
	choiceFlag(command, &options.table, "table", report.CSVTables(), "which table to write as CSV")
	choiceFlag(command, &options.plotFormat, "plot-format", report.PlotFormats(), "the saved plots' format")
	command.Flags().StringVar(&options.out, "out", "", "write the report to this `FILE` in place of standard output")
	command.Flags().StringVar(&options.plots, "plots", "", "also save each plot to a file in this `DIR`")
	cobra.CheckErr(command.MarkFlagDirname("plots"))
	viewFlags(command, &options.view)
	return command
}

func viewFlags(command *cobra.Command, view *report.View) {
	flags := command.Flags()
	flags.StringArrayVar(&view.Rows, "opt", nil, "show only the row with this `LABEL` (repeatable)")
	flags.BoolVar(&view.EveryValue, "every-value", false, "give each value of a sweep its own tables and plots")
	flags.StringArrayVar(&view.Plots, "plot", nil, "draw only the plots whose names match this `PATTERN` (repeatable)")
	flags.Func("size", "the plots' `WIDTHxHEIGHT` or width, in inches or followed by cm, mm or pt", parseInto(&view.Size, chart.ParseSize))
	flags.Func("xlim", "the ends of the horizontal axis, as `LOW,HIGH`; either may be left out", parseInto(&view.X, chart.ParseLimits))
	flags.Func("ylim", "the ends of the vertical axis, as `LOW,HIGH`; either may be left out", parseInto(&view.Y, chart.ParseLimits))
}

func parseInto[T any](value *T, parse func(string) (T, error)) func(string) error {
	return func(text string) (err error) {
		*value, err = parse(text)
		return err
	}
}

func (o reportOptions) draws() bool { return o.plots != "" || o.format == string(report.HTML) }

func (a *app) writeReport(dirs []string, options reportOptions) (err error) {
	format, table, plotFormat := report.Format(options.format), report.CSVTable(options.table), report.PlotFormat(options.plotFormat)
	runs := make([]*store.Run, len(dirs))
	for i, dir := range dirs {
		if runs[i], err = a.loadResults(dir); err != nil {
			return err
		}
	}

	findings, err := report.Merge(runs[0], runs[1:]...).In(options.view)
	if err == nil && options.draws() {
		err = a.checkPlots(findings)
	}
	if err != nil {
		return err
	}
	write := func(w io.Writer) error {
		if format == report.CSV {
			return findings.WriteCSV(w, table)
		}
		return findings.Write(w, format)
	}
	if options.out == "" {
		err = write(a.stdout)
	} else {
		err = atomicfile.Write(options.out, write)
	}
	for _, difference := range findings.Differences() {
		a.warn(difference)
	}
	if table == report.WatchTable && !findings.Watched() {
		a.warn("the table is empty, because none of these trials was watched; run the suite again with --watch")
	}
	if err != nil || options.plots == "" {
		return err
	}
	paths, err := findings.SavePlots(options.plots, plotFormat)
	if err == nil {
		fmt.Fprintf(a.stderr, "saved %s in %s\n", figure.Count(len(paths), "plot"), options.plots)
	}
	return err
}

// checkPlots finds a mistake in the plots' flags before anything is written.
func (a *app) checkPlots(findings *report.Report) error {
	unlimited, err := findings.CheckPlots()
	if err == nil && len(unlimited) > 0 {
		fmt.Fprintf(a.stderr, "warning: the axis limits would leave nothing to see in %s, so they are not applied there; --plot chooses plots\n",
			usage.List(unlimited, 3))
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
		a.warn(damage.Error())
	}
	return run, nil
}

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/optzoo/optzoo/host/board"
	"github.com/optzoo/optzoo/host/machine/sharedmem"
	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/host/report"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/internal/atomicfile"
	"github.com/optzoo/optzoo/internal/hardware"
	"github.com/optzoo/optzoo/internal/usage"
)

// scoreFlags holds the flags of `bench score`.
type scoreFlags struct {
	runFlags
	board, track, format string
	workloads            []string
	json                 bool
}

func (a *app) scoreCommand() *cobra.Command {
	var f scoreFlags
	f.Threads, f.TaskFlag = 1, "--workload"
	cmd := &cobra.Command{
		Use:   "score",
		Short: "Show the leaderboard, or place an optimizer on it",
		Long: "Score prints the stored leaderboard: each optimizer's speed-up over tuned AdamW, on the same frozen workloads.\n" +
			"With --opt it tunes and runs that optimizer alone, shows it in its place, and writes an entry that you can submit.\n" +
			"Running again into the same folder does only what is missing.",
		Example: "  bench score\n" +
			"  bench score --plugin ./mine --opt mine\n" +
			"  bench score --opt muon --track defaults --workload board-language",
		Args: cobra.NoArgs,
	}
	cmd.RunE = f.withBoard(a, func(ctx context.Context, b *board.Board, _ []string) error {
		if err := cmp.Or(f.settle(cmd), b.Narrow(f.workloads)); err != nil {
			return err
		}
		if len(f.Optimizers) > 0 {
			return a.enter(ctx, b, f)
		}
		if b.Reference == nil {
			return noReference(b)
		}
		tracks := board.Tracks()
		if cmd.Flags().Changed("track") {
			tracks = []board.Track{board.Track(f.track)}
		}
		return a.showBoard(b, f, tracks)
	})

	flags := cmd.Flags()
	flags.StringArrayVar(&f.Optimizers, "opt", nil, "score this optimizer; settings in the `SPEC` are not tuned (repeatable)")
	flags.StringArrayVar(&f.workloads, "workload", nil, "give a partial score, on only the workload with this `NAME` (repeatable)")
	flags.BoolVar(&f.json, "json", false, "the same as --format json")
	flags.StringVar(&f.out, "out", "", "keep results in `DIR` (default: results/score-TRACK)")
	countFlag(cmd, &f.jobs, "jobs", 1, maxThreads, "trials to run side by side (default: they fill the cores; no limit on Slurm)")
	countFlag(cmd, &f.Threads, "threads", 1, maxThreads, "threads for each trial")
	cmd.PersistentFlags().StringVar(&f.board, "board", board.Builtin, "the board's suite, by `NAME` or file; its entries are in the folder of the same name")
	choiceFlag(cmd, &f.track, "track", usage.Texts(board.Tracks()), "the track to enter, or the only one to show")
	choiceFlag(cmd, &f.format, "format", report.SheetFormats(), "the output's format")
	f.addShared(cmd)
	cmd.MarkFlagsMutuallyExclusive("json", "format")
	completeFlag(cmd, "opt", a.completeSpec)
	cmd.AddCommand(a.scoreReferenceCommand(&f), a.scoreTimeCommand(&f), a.scoreMissingCommand(&f))
	return cmd
}

// withBoard is working, for a command that needs the board and the catalog.
func (f *scoreFlags) withBoard(a *app, work func(ctx context.Context, b *board.Board, args []string) error) func(*cobra.Command, []string) error {
	return working(func(ctx context.Context, args []string) (err error) {
		if f.Catalog, err = a.catalog(); err != nil {
			return err
		}
		optimizers, err := f.Catalog.All(ctx)
		if err != nil {
			return err
		}
		b, err := board.Load(f.board, optimizers)
		if err != nil {
			return err
		}
		for _, fault := range b.Faults {
			a.warn(fault.Error())
		}
		return work(ctx, b, args)
	})
}

// settle checks the flags, and fills in the defaults that depend on others.
func (f *scoreFlags) settle(cmd *cobra.Command) error {
	for _, name := range []string{"out", "dry-run", "tuning-seed", "executor"} {
		if cmd.Flags().Changed(name) && len(f.Optimizers) == 0 {
			return usage.Errorf("--%s needs --opt, the optimizer to score", name)
		}
	}
	if f.json {
		f.format = string(report.JSON)
	}
	if f.executor == localExecutor && f.jobs == 0 { // no trial's timing counts, so even final ones fill the cores
		const memoryOfAJob = 1 << 30
		f.jobs = max(1, min(hardware.Threads()/f.Threads, int(sharedmem.Capacity()/memoryOfAJob)))
	}
	return f.settleShared(cmd, "score-"+f.track)
}

func (f *scoreFlags) stopwatch(a *app, spares *plugin.Spares) board.Stopwatch {
	return board.Stopwatch{Catalog: f.Catalog, Engines: a.engines.choose, Data: a.dataSource(), Spares: spares}
}

func noReference(b *board.Board) error {
	return fmt.Errorf("there are no scores, because %s has no reference to measure them against; `bench score reference --help` says how to make one", b.Folder)
}

// enter runs the optimizers of --opt, and shows them in their places.
func (a *app) enter(ctx context.Context, b *board.Board, f scoreFlags) error {
	track := board.Track(f.track)
	entered := b.Enter(track, &f.Options)
	r, err := a.newRunner(ctx, entered, f.runFlags)
	if err != nil {
		return err
	}
	defer r.close()
	if f.dryRun {
		return r.dryRun(ctx)
	}
	if b.Reference == nil {
		a.meter.Warn(noReference(b))
	}
	forecasts, err := r.forecast(ctx)
	if err != nil {
		return err
	}
	a.meter.say(r.total(forecasts))

	run, shortfall := r.run(ctx)
	if !r.study.Complete() {
		return shortfall
	}
	run.Tasks = r.study.Tables()
	entries, err := b.Collect(track, run)
	if err != nil {
		return errors.Join(shortfall, err)
	}
	for _, entry := range entries {
		a.meter.say(fmt.Sprintf("timing the steps of %s; other work on this machine makes that less exact", entry.Name))
		if err := b.Time(ctx, entry, f.stopwatch(a, r.local.Spares)); err != nil {
			return errors.Join(shortfall, err)
		}
	}
	if b.Reference != nil {
		err = cmp.Or(a.showBoard(b, f, []board.Track{track}, entries...), a.saveChart(b, track, entries, f.Folder))
	}
	return errors.Join(shortfall, err, a.saveEntries(b, entries, f.Folder))
}

// showBoard ends a terminal's view of fresh entries with bars.
func (a *app) showBoard(b *board.Board, f scoreFlags, tracks []board.Track, fresh ...*board.Entry) error {
	sheet, format := b.Sheet(tracks, fresh...), report.Format(f.format)
	if format == report.Table && len(fresh) > 0 {
		sheet.Sections[len(sheet.Sections)-1].Add(board.Bars(b.Standings(tracks[0], fresh...)))
	}
	return sheet.Write(a.stdout, format)
}

func (a *app) saveChart(b *board.Board, track board.Track, fresh []*board.Entry, folder store.Folder) error {
	bars := b.Chart(track, b.Standings(track, fresh...))
	svg, pdf := folder.Path("score.svg"), folder.Path("score.pdf")
	if err := errors.Join(atomicfile.Write(svg, bars.WriteSVG), atomicfile.Write(pdf, bars.WritePDF)); err != nil {
		return err
	}
	a.meter.say(fmt.Sprintf("the chart is in %s and %s; `bench report %s` shows the trials", svg, filepath.Base(pdf), folder))
	return nil
}

// saveEntries writes those that the board would take.
func (a *app) saveEntries(b *board.Board, entries []*board.Entry, folder store.Folder) error {
	for _, entry := range entries {
		if err := b.Check(entry); err != nil {
			a.meter.say(fmt.Sprintf("no entry is written for %s: %v", entry.Name, err))
			continue
		}
		path := folder.Path("entries", entry.FileName())
		if err := entry.Save(path); err != nil {
			return err
		}
		a.meter.say(fmt.Sprintf("the entry is in %s; to submit it, copy it to %s", path, b.Folder))
	}
	return nil
}

package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/optzoo/optzoo/host/board"
	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/internal/usage"
)

// These commands keep a board's own files up to date.

func (a *app) scoreReferenceCommand(f *scoreFlags) *cobra.Command {
	return &cobra.Command{
		Use:   "reference DIR",
		Short: "Store the baseline's runs in a result folder as the board's reference",
		Long: "Reference reads a finished run of the board's baseline, with at least three times an entry's tuning budget,\n" +
			"and writes it to the board's folder. It trains nothing. For the built-in board, run it in the repository's root.",
		Example:           "  bench run leaderboard --opt adamw --trials 30\n  bench score reference results/leaderboard",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		RunE: f.withBoard(a, func(ctx context.Context, b *board.Board, args []string) error {
			if _, err := os.Stat(b.Folder + ".toml"); err != nil {
				return usage.Errorf("there is no %s.toml here; run this in the root of optzoo's repository", b.Folder)
			}
			run, err := a.loadResults(args[0])
			if err != nil {
				return err
			}
			today, err := a.newRunner(ctx, b.Suite, f.runFlags)
			if err != nil {
				return err
			}
			defer today.close()
			reference, err := b.CollectReference(run, today.study.Tables())
			if err != nil {
				return usage.Errorf("%s can't be the reference: %w", args[0], err)
			}
			path := filepath.Join(b.Folder, reference.FileName())
			if err := reference.Save(path); err != nil {
				return err
			}
			fmt.Fprintln(a.stderr, "the reference is in", path)
			return nil
		}),
	}
}

func (a *app) scoreTimeCommand(f *scoreFlags) *cobra.Command {
	return &cobra.Command{
		Use:     "time ENTRY...",
		Short:   "Measure the step costs of entries again, and write them to their files",
		Long:    "Time runs each entry's steps in turns with the baseline's, on one thread. It leaves the scores in steps as they are.",
		Example: "  bench score time suites/leaderboard/muon.tuned.json",
		Args:    cobra.MinimumNArgs(1),
		RunE: f.withBoard(a, func(ctx context.Context, b *board.Board, paths []string) error {
			entries := make([]*board.Entry, len(paths))
			for i, path := range paths {
				var err error
				if entries[i], err = b.ReadEntry(path); err != nil {
					return usage.Errorf("%s: %w", path, err)
				}
			}
			var spares plugin.Spares
			defer spares.Close()
			for i, entry := range entries {
				if err := b.Time(ctx, entry, f.stopwatch(a, &spares)); err != nil {
					return err
				}
				if err := entry.Save(paths[i]); err != nil {
					return err
				}
				for _, m := range entry.Measurements {
					if m.StepCost > 0 {
						fmt.Fprintf(a.stdout, "%s: a step on %s costs ×%.2f\n", paths[i], m.Workload, m.StepCost)
					}
				}
			}
			return nil
		}),
	}
}

func (a *app) scoreMissingCommand(f *scoreFlags) *cobra.Command {
	return &cobra.Command{
		Use:       "missing TRACK",
		Short:     "List the bundled optimizers that have no entry on a track, the cheapest first",
		Long:      "Missing times each of them briefly on every workload. It leaves out those that can train none.",
		Args:      cobra.ExactArgs(1),
		ValidArgs: usage.Texts(board.Tracks()),
		RunE: f.withBoard(a, func(ctx context.Context, b *board.Board, args []string) error {
			track := board.Track(args[0])
			if err := usage.Among("track", board.Tracks(), track); err != nil {
				return err
			}
			if f.Optimizers = b.Missing(track); len(f.Optimizers) == 0 {
				return nil
			}
			seconds, err := a.forecastEntries(ctx, b, *f)
			for _, name := range slices.SortedFunc(maps.Keys(seconds), func(x, y string) int { return cmp.Compare(seconds[x], seconds[y]) }) {
				fmt.Fprintln(a.stdout, name)
			}
			return err
		}),
	}
}

// forecastEntries guesses the time of a run without tuning for each optimizer that applies. The tuned track takes a multiple of it.
func (a *app) forecastEntries(ctx context.Context, b *board.Board, f scoreFlags) (map[string]float64, error) {
	f.jobs = 1
	entered := b.Enter(board.Defaults, &f.Options)
	r, err := a.newRunner(ctx, entered, f.runFlags)
	if err != nil {
		return nil, err
	}
	defer r.close()
	forecasts, err := r.forecast(ctx)
	seconds := map[string]float64{}
	for _, forecast := range forecasts {
		if forecast.Failure != "" {
			seconds[forecast.Row] = math.Inf(1)
		} else if forecast.NotApplicable == "" {
			seconds[forecast.Row] += forecast.Seconds
		}
	}
	return seconds, err
}

package main

import (
	"context"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/optzoo/optzoo/host/task/data"
	"github.com/optzoo/optzoo/internal/usage"
)

func (a *app) dataSource() data.Source {
	return data.Source{Dir: data.DefaultDir(), Mirror: os.Getenv("OPTZOO_MIRROR"), Offline: a.offline, Progress: a.stderr}
}

func (a *app) dataCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "data",
		Short: "List or fetch the built-in data sets",
		Long:  "Data sets are fetched on first use, into $OPTZOO_DATA or else the user's cache folder.",
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return usage.Unknown("command", args[0], []string{"list", "fetch"})
			}
			return cmd.Help()
		},
	}
	var names []string
	for _, set := range data.Datasets() {
		names = append(names, set.Name)
	}
	cmd.AddCommand(&cobra.Command{
		Use:   "list",
		Short: "List the data sets, and say which are here",
		Args:  cobra.NoArgs,
		RunE:  func(*cobra.Command, []string) error { return a.listData() },
	}, &cobra.Command{
		Use:       "fetch NAME...",
		Short:     "Fetch data sets now, and check them",
		Args:      cobra.MinimumNArgs(1),
		ValidArgs: names,
		RunE:      working(a.fetchData),
	})
	return cmd
}

func (a *app) listData() error {
	source := a.dataSource()
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	for _, set := range data.Datasets() {
		state := "missing"
		if set.Present(source) {
			state = "here"
		}
		fmt.Fprintf(table, "%s\t%s\t%s (%s)\n", set.Name, state, strings.TrimSuffix(set.Summary, "."), set.Credit)
	}
	fmt.Fprintf(table, "\nThey are kept in %s.\n", source.Dir)
	return table.Flush()
}

func (a *app) fetchData(ctx context.Context, names []string) error {
	sets := make([]data.Dataset, len(names))
	for i, name := range names {
		var err error
		if sets[i], err = data.Find(name); err != nil {
			return err
		}
	}
	source := a.dataSource()
	for _, set := range sets {
		if err := set.Fetch(ctx, source); err != nil {
			return err
		}
		fmt.Fprintf(a.stdout, "%s is in %s\n", set.Name, set.Folder(source))
	}
	return nil
}

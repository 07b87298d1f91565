package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/optzoo/optzoo/host/suite"
	"github.com/optzoo/optzoo/host/task"
	"github.com/optzoo/optzoo/internal/usage"
)

// The kinds of entry, in the order that `bench list` prints them.
const (
	optimizerKind = "optimizer"
	taskKind      = "task"
	suiteKind     = "suite"
)

// heading is the part of an entry that the list of everything shows.
type heading struct {
	kind    string
	Name    string `json:"name"`
	Summary string `json:"summary"`
}

func (h heading) head() heading { return h }

type entry interface {
	head() heading
	// details writes what follows the heading. A tab separates two cells of a table.
	details(w io.Writer)
}

func (a *app) listCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:               "list [NAME]",
		Short:             "List the optimizers, tasks and suites, or describe one",
		Example:           "  bench list\n  bench list kfac",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completeAnyName,
		RunE: func(cmd *cobra.Command, args []string) error {
			all, err := a.entries(cmd.Context())
			if err == nil && len(args) > 0 {
				all, err = a.narrow(cmd.Context(), all, args[0])
			}
			if err != nil {
				return err
			}
			if asJSON {
				return json.NewEncoder(a.stdout).Encode(struct {
					Optimizers []entry `json:"optimizers"`
					Tasks      []entry `json:"tasks"`
					Suites     []entry `json:"suites"`
				}{ofKind(optimizerKind, all), ofKind(taskKind, all), ofKind(suiteKind, all)})
			}
			return printEntries(a.stdout, all, len(args) > 0)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print every detail as JSON")
	return cmd
}

func (a *app) entries(ctx context.Context) (all []entry, err error) {
	optimizers, err := a.optimizers(ctx)
	if err != nil {
		return nil, err
	}
	for _, optimizer := range optimizers {
		all = append(all, newOptimizerEntry(optimizer))
	}
	for _, name := range task.Names() {
		found, err := task.Find(name)
		if err != nil {
			return nil, err
		}
		all = append(all, newTaskEntry(found))
	}
	for _, name := range suite.Names() {
		found, err := suite.Find(name)
		if err != nil {
			return nil, err
		}
		all = append(all, newSuiteEntry(found))
	}
	return all, nil
}

// narrow gives the entries of one name or file, and a task its blocks.
func (a *app) narrow(ctx context.Context, all []entry, name string) ([]entry, error) {
	kept, err := named(name, all)
	for _, e := range kept {
		if e, isTask := e.(*taskEntry); isTask {
			e.Blocks, err = a.blocksOf(ctx, e.task)
		}
	}
	return kept, err
}

// named may find several entries: moreau is both an optimizer and a suite.
func named(name string, all []entry) ([]entry, error) {
	if strings.EqualFold(filepath.Ext(name), ".toml") {
		return inFile(name)
	}
	var names []string
	for _, e := range all {
		names = append(names, e.head().Name)
	}
	slices.Sort(names)
	return slices.DeleteFunc(all, func(e entry) bool { return e.head().Name != name }), usage.Among("name", slices.Compact(names), name)
}

// inFile describes a task or suite file.
func inFile(path string) ([]entry, error) {
	asTask, taskErr := task.Find(path)
	if taskErr == nil {
		return []entry{newTaskEntry(asTask)}, nil
	}
	asSuite, suiteErr := suite.Find(path)
	if suiteErr == nil {
		return []entry{newSuiteEntry(asSuite)}, nil
	}
	return nil, usage.Errorf("%s is neither a task nor a suite\nas a task: %w\nas a suite: %w", path, taskErr, suiteErr)
}

func ofKind(kind string, all []entry) []entry {
	return slices.DeleteFunc(slices.Clone(all), func(e entry) bool { return e.head().kind != kind })
}

func printEntries(w io.Writer, all []entry, detailed bool) error {
	var text strings.Builder
	for i, e := range all {
		h := e.head()
		opensKind := i == 0 || h.kind != all[i-1].head().kind
		if opensKind && i > 0 {
			fmt.Fprintln(&text)
		}
		if detailed {
			fmt.Fprintf(&text, "%s\n\n", strings.TrimSuffix(h.kind+" "+h.Name+": "+oneLine(h.Summary), ": "))
			e.details(&text)
			continue
		}
		if opensKind {
			fmt.Fprintf(&text, "%ss\n", h.kind)
		}
		fmt.Fprintf(&text, "  %s\t%s\n", h.Name, oneLine(h.Summary))
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, printable(text.String()))
	return table.Flush()
}

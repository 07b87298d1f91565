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

// listing is what `bench list` prints.
type listing struct {
	Optimizers []optimizerEntry `json:"optimizers"`
	Tasks      []taskEntry      `json:"tasks"`
	Suites     []suiteEntry     `json:"suites"`
}

// heading is the part of an entry that the list of everything shows.
type heading struct {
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
			all, err := a.listing(cmd.Context())
			if err == nil && len(args) > 0 {
				err = all.narrow(args[0])
				if err == nil && len(all.Tasks) == 1 {
					all.Tasks[0].Blocks, err = a.blocksOf(cmd.Context(), all.Tasks[0].task)
				}
			}
			if err != nil {
				return err
			}
			if asJSON {
				return json.NewEncoder(a.stdout).Encode(all)
			}
			return all.print(a.stdout, len(args) > 0)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print every detail as JSON")
	return cmd
}

func (a *app) listing(ctx context.Context) (*listing, error) {
	catalog, err := a.catalog()
	if err != nil {
		return nil, err
	}
	optimizers, err := catalog.All(ctx)
	if err != nil {
		return nil, err
	}
	var all listing
	for _, optimizer := range optimizers {
		all.Optimizers = append(all.Optimizers, newOptimizerEntry(optimizer))
	}
	for _, name := range task.Names() {
		found, err := task.Find(name)
		if err != nil {
			return nil, err
		}
		all.Tasks = append(all.Tasks, newTaskEntry(found))
	}
	for _, name := range suite.Names() {
		found, err := suite.Find(name)
		if err != nil {
			return nil, err
		}
		all.Suites = append(all.Suites, newSuiteEntry(found))
	}
	return &all, nil
}

// narrow keeps the entries of one name. There may be several: moreau is both an optimizer and a suite.
func (l *listing) narrow(name string) error {
	if strings.EqualFold(filepath.Ext(name), ".toml") {
		return l.narrowToFile(name)
	}
	var names []string
	for _, s := range l.sections() {
		for _, e := range s.entries {
			names = append(names, e.head().Name)
		}
	}
	if !slices.Contains(names, name) {
		return usage.Unknown("name", name, slices.Compact(slices.Sorted(slices.Values(names))))
	}
	l.Optimizers, l.Tasks, l.Suites = named(name, l.Optimizers), named(name, l.Tasks), named(name, l.Suites)
	return nil
}

// narrowToFile describes a task or suite file in place of the built-in ones.
func (l *listing) narrowToFile(path string) error {
	*l = listing{Optimizers: []optimizerEntry{}, Tasks: []taskEntry{}, Suites: []suiteEntry{}}
	asTask, taskErr := task.Find(path)
	if taskErr == nil {
		l.Tasks = append(l.Tasks, newTaskEntry(asTask))
		return nil
	}
	asSuite, suiteErr := suite.Find(path)
	if suiteErr == nil {
		l.Suites = append(l.Suites, newSuiteEntry(asSuite))
		return nil
	}
	return usage.Errorf("%s is neither a task nor a suite\nas a task: %w\nas a suite: %w", path, taskErr, suiteErr)
}

func named[E entry](name string, entries []E) []E {
	return slices.DeleteFunc(entries, func(e E) bool { return e.head().Name != name })
}

type section struct {
	kind    string
	entries []entry
}

func (l *listing) sections() []section {
	return []section{newSection("optimizer", l.Optimizers), newSection("task", l.Tasks), newSection("suite", l.Suites)}
}

func newSection[E entry](kind string, entries []E) section {
	s := section{kind: kind}
	for _, e := range entries {
		s.entries = append(s.entries, e)
	}
	return s
}

func (l *listing) print(w io.Writer, detailed bool) error {
	var paragraphs []string
	for _, s := range l.sections() {
		var text strings.Builder
		if !detailed {
			fmt.Fprintf(&text, "%ss\n", s.kind)
		}
		for _, e := range s.entries {
			if detailed {
				fmt.Fprintf(&text, "%s\n\n", strings.TrimSuffix(s.kind+" "+e.head().Name+": "+oneLine(e.head().Summary), ": "))
				e.details(&text)
			} else {
				fmt.Fprintf(&text, "  %s\t%s\n", e.head().Name, oneLine(e.head().Summary))
			}
		}
		if text.Len() > 0 {
			paragraphs = append(paragraphs, text.String())
		}
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, printable(strings.Join(paragraphs, "\n")))
	return table.Flush()
}

package study

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite"
	"github.com/optzoo/optzoo/host/task"
	"github.com/optzoo/optzoo/internal/spec"
	"github.com/optzoo/optzoo/internal/tomlfile"
	"github.com/optzoo/optzoo/internal/usage"
)

// selectTasks gives the suite's tasks of the size asked for, or else the named ones, in the suite or not.
func selectTasks(s *suite.Suite, names []string, full bool) ([]suite.Task, error) {
	if len(names) == 0 {
		return s.TasksOfRun(full), nil
	}
	var tasks []suite.Task
	for _, name := range names {
		entry := suite.Task{Source: name, Name: tomlfile.Stem(name), Metric: s.Metric, Baseline: s.Baseline, TimeBudget: s.TimeBudget}
		if i := slices.Index(s.TaskNames(), name); i >= 0 {
			entry = s.Tasks[i]
		} else if !tomlfile.IsPath(name) && !slices.Contains(task.Names(), name) {
			choices := slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.TaskNames(), task.Names()))))
			return nil, usage.Unknown("task", name, choices)
		}
		twin := slices.IndexFunc(tasks, func(t suite.Task) bool { return t.Name == entry.Name })
		if twin < 0 {
			tasks = append(tasks, entry)
		} else if tasks[twin].Source != entry.Source {
			return nil, usage.Errorf("%s and %s would both be called %q; rename one file", tasks[twin].Source, name, entry.Name)
		}
	}
	return tasks, nil
}

// entrant is a row of the suite, or one that the command line adds.
type entrant struct {
	suite.Row
	// given holds the command line's settings, which win over all others.
	given map[string]string
	// name is the row's label in this run. Label stays the suite's, by which its tasks refer to it.
	name string
	// listed is true of a row of the suite's file, and only holds Tasks as a set.
	listed bool
	only   map[string]bool
}

func (e *entrant) givenText() string {
	return strings.TrimPrefix(spec.Spec{Settings: e.given}.String(), ":")
}

func entering(t suite.Task, entrants []entrant) (running []*entrant) {
	for i := range entrants {
		if e := &entrants[i]; len(e.only) == 0 || e.only[t.Name] {
			running = append(running, e)
		}
	}
	return running
}

// selectRows gives the suite's rows, or else those that the specs pick. A spec picks the row
// with its name as label, and its reruns, or failing that the rows of that optimizer, or failing that a new row.
func selectRows(ctx context.Context, s *suite.Suite, specs []string, catalog *plugin.Catalog) ([]entrant, error) {
	entrants, err := pickRows(ctx, s, specs, catalog)
	rows, labels := make([]store.Row, len(entrants)), s.Labels()
	for i, e := range entrants {
		rows[i] = store.Row{Label: e.Label, Given: e.givenText()}
	}
	labelRows(rows)
	for i := range entrants {
		e := &entrants[i]
		e.name, e.listed, e.only = rows[i].Label, slices.Contains(labels, e.Label), map[string]bool{}
		for _, name := range e.Tasks {
			e.only[name] = true
		}
	}
	return entrants, err
}

func pickRows(ctx context.Context, s *suite.Suite, specs []string, catalog *plugin.Catalog) ([]entrant, error) {
	var entrants []entrant
	if len(specs) == 0 {
		rows, err := allRows(ctx, s, catalog)
		for _, row := range rows {
			entrants = append(entrants, entrant{Row: row})
		}
		return entrants, err
	}
	for _, text := range specs {
		wanted, err := spec.Parse(text)
		if err != nil {
			return nil, err
		}
		for _, row := range pick(s.Rows, wanted.Name) {
			repeated := slices.ContainsFunc(entrants, func(e entrant) bool {
				return e.Label == row.Label && maps.Equal(e.given, wanted.Settings)
			})
			if !repeated {
				entrants = append(entrants, entrant{Row: row, given: wanted.Settings})
			}
		}
	}
	return entrants, nil
}

func allRows(ctx context.Context, s *suite.Suite, catalog *plugin.Catalog) ([]suite.Row, error) {
	rows := slices.Clone(s.Rows)
	if !s.EveryOptimizer {
		return rows, nil
	}
	optimizers, err := catalog.All(ctx)
	for _, optimizer := range optimizers {
		listed := slices.ContainsFunc(s.Rows, func(row suite.Row) bool {
			return row.Parsed.Name == optimizer.Name || row.Label == optimizer.Name
		})
		if !listed {
			rows = append(rows, newRow(optimizer.Name))
		}
	}
	return rows, err
}

func newRow(optimizer string) suite.Row {
	return suite.Row{Spec: optimizer, Label: optimizer, Parsed: spec.Spec{Name: optimizer}}
}

func pick(rows []suite.Row, name string) []suite.Row {
	picked := slices.DeleteFunc(slices.Clone(rows), func(row suite.Row) bool {
		return row.Label != name && (row.Rerun == nil || row.Rerun.Of != name)
	})
	if len(picked) == 0 {
		picked = slices.DeleteFunc(slices.Clone(rows), func(row suite.Row) bool { return row.Parsed.Name != name })
	}
	if len(picked) == 0 {
		return []suite.Row{newRow(name)}
	}
	return picked
}

// labelRows spells out a row's given settings only where it needs them to be told from
// another, so that `bench compare` can match a row across a change of settings.
func labelRows(rows []store.Row) {
	uses := map[string]int{}
	for _, row := range rows {
		uses[row.SuiteLabel()]++
	}
	for i, row := range rows {
		if uses[row.SuiteLabel()] > 1 {
			rows[i].Label = row.Pick()
		}
	}
}

// baseline is the label of the row that the suite names, or else of one that is rerun, or else of the first.
func baseline(rows []store.Row, label string) string {
	if i := slices.IndexFunc(rows, func(row store.Row) bool { return row.Rerun != nil }); label == "" && i >= 0 {
		label = rows[i].Rerun.Of
	}
	exact := slices.IndexFunc(rows, func(row store.Row) bool { return row.Label == label })
	if exact >= 0 {
		return label
	}
	altered := slices.IndexFunc(rows, func(row store.Row) bool { return row.SuiteLabel() == label })
	return rows[max(altered, 0)].Label
}

// selectClaims leaves out the claims about rows that the command line has altered:
// a verdict on those would not be one on the claim.
func selectClaims(claims []suite.Claim, tables []store.Task) (kept []suite.Claim, notes []error) {
	var altered []string
	for _, table := range tables {
		for _, row := range table.Rows {
			if row.Given != "" && !slices.Contains(altered, row.Label) {
				altered = append(altered, row.Label)
			}
		}
	}
	for _, claim := range claims {
		if i := slices.IndexFunc(altered, func(label string) bool { return mentions(claim, label) }); i >= 0 {
			notes = append(notes, fmt.Errorf("--opt changes %s, so this claim is not judged: %s", altered[i], claim.Text))
		} else {
			kept = append(kept, claim)
		}
	}
	return kept, notes
}

func mentions(claim suite.Claim, label string) bool {
	return slices.ContainsFunc(claim.Compare, func(c suite.Comparison) bool {
		return c.Row == label || slices.Contains(c.Against, label)
	})
}

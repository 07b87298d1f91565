package table

import (
	"slices"
	"strings"

	"github.com/optzoo/optzoo/internal/usage"
)

// selection gives columns their roles, by index.
type selection struct {
	inputs, targets []int
	unnamed         []int  // must be empty
	categorical     []bool // for each of the file's columns
	labelled        bool   // the one target holds labels
}

// numeric lists the columns that must hold numbers.
func (s selection) numeric() []int {
	columns := slices.DeleteFunc(slices.Clone(s.inputs), func(column int) bool { return s.categorical[column] })
	if s.labelled {
		return columns
	}
	return append(columns, s.targets...)
}

// choose finds the columns in the header.
func (h header) choose(columns Columns) (chosen selection, err error) {
	finder := newFinder(h)
	if chosen.targets, err = finder.takeEach(columns.Targets, true); err != nil {
		return chosen, err
	}
	chosen.labelled = columns.Labels && len(chosen.targets) == 1
	if chosen.categorical, err = finder.mark("categorical", columns.Categorical); err != nil {
		return chosen, err
	}
	if columns.Inputs != nil {
		chosen.inputs, err = finder.takeEach(columns.Inputs, false)
		return chosen, err
	}
	slices.Sort(chosen.targets)

	dropped, err := finder.mark("drop", columns.Drop)
	if err != nil {
		return chosen, err
	}
	for column, name := range h.names {
		switch {
		case finder.taken[column] || dropped[column]:
		case name == "":
			chosen.unnamed = append(chosen.unnamed, column)
		default:
			chosen.inputs = append(chosen.inputs, column)
		}
	}
	if len(chosen.inputs) == 0 {
		return chosen, usage.Errorf("%s: target and drop leave no column as an input", h.where())
	}
	return chosen, nil
}

// finder looks columns up by name: as written, or else in any letter case.
type finder struct {
	header
	exact, folded map[string][]int
	taken         []bool
}

func newFinder(h header) *finder {
	f := &finder{header: h, exact: map[string][]int{}, folded: map[string][]int{}, taken: make([]bool, len(h.names))}
	for column, name := range h.names {
		f.exact[name] = append(f.exact[name], column)
		f.folded[Fold(name)] = append(f.folded[Fold(name)], column)
	}
	return f
}

func (f *finder) matches(name string) ([]int, error) {
	if columns := f.exact[Clean(name)]; columns != nil {
		return columns, nil
	}
	if columns := f.folded[Fold(name)]; columns != nil {
		return columns, nil
	}
	hint := ""
	if f.absent {
		hint = "; without a header, columns are numbered from 0, or back from -1"
	} else if f.line == 0 {
		hint = "; inputs and targets come from one file, as numpy.savez(FILE, x=x, y=y) writes it"
	} else if f.wanted == 0 {
		hint = "; if these are not the file's columns, set separator or header_line, or header = false if it has no header"
	}
	return nil, usage.Errorf("%s: %w%s", f.where(), usage.Unknown("column", name, f.choices(name)), hint)
}

// mark flags the columns that a key names, none of which may be taken.
func (f *finder) mark(key string, names []string) ([]bool, error) {
	marked := make([]bool, len(f.names))
	for _, name := range names {
		matches, err := f.matches(name)
		if err != nil {
			return nil, err
		}
		for _, column := range matches {
			if f.taken[column] {
				return nil, usage.Errorf("%s: column %q is in both target and %s", f.file, name, key)
			}
			marked[column] = true
		}
	}
	return marked, nil
}

// choices lists the names to offer: of a wide table, the first, the last and those that start like name.
func (f *finder) choices(name string) []string {
	const some = 10
	if len(f.names) <= 3*some {
		return f.names
	}
	choices := slices.Clone(f.names[:some])
	for _, other := range f.names[some : len(f.names)-some] {
		if len(choices) < 2*some && name != "" && strings.HasPrefix(other, name[:1]) {
			choices = append(choices, other)
		}
	}
	return slices.Concat(choices, []string{"…"}, f.names[len(f.names)-some:])
}

// takeEach gives each name a column of its own. Unless names must be unique, repeats go in order.
func (f *finder) takeEach(names []string, unique bool) ([]int, error) {
	var columns []int
	for _, name := range names {
		matches, err := f.matches(name)
		if err != nil {
			return nil, err
		}
		if unique && len(matches) > 1 {
			return nil, usage.Errorf("%s: columns %d and %d are both called %q; rename one, so that target can tell them apart",
				f.where(), matches[0]+1, matches[1]+1, name)
		}
		free := slices.IndexFunc(matches, func(column int) bool { return !f.taken[column] })
		if free < 0 {
			return nil, usage.Errorf("%s: column %q is asked for twice, but is there once", f.where(), name)
		}
		f.taken[matches[free]] = true
		columns = append(columns, matches[free])
	}
	return columns, nil
}

func (h header) namesOf(columns []int) []string {
	var names []string
	for _, column := range columns {
		names = append(names, h.names[column])
	}
	return names
}

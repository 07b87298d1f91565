package table

import (
	"slices"
	"strings"

	"github.com/optzoo/optzoo/host/usage"
)

// selection gives columns their roles, by index.
type selection struct {
	inputs, targets []int
	unnamed         []int // must be empty
}

// choose finds the columns in the header.
func (h header) choose(columns Columns) (selection, error) {
	finder := newFinder(h)
	var chosen selection
	var err error
	if chosen.targets, err = finder.takeEach(columns.Targets, true); err != nil {
		return chosen, err
	}
	if columns.Inputs != nil {
		chosen.inputs, err = finder.takeEach(columns.Inputs, false)
		return chosen, err
	}
	slices.Sort(chosen.targets)

	for _, name := range columns.Drop {
		matches, err := finder.matches(name)
		if err != nil {
			return chosen, err
		}
		for _, column := range matches {
			if slices.Contains(chosen.targets, column) {
				return chosen, usage.Errorf("%s: column %q is in both target and drop", h.file, name)
			}
			finder.taken[column] = true
		}
	}
	for column, name := range h.names {
		switch {
		case finder.taken[column]:
		case name == "":
			chosen.unnamed = append(chosen.unnamed, column)
		default:
			chosen.inputs = append(chosen.inputs, column)
		}
	}
	if len(chosen.inputs) == 0 {
		return chosen, usage.Errorf("%s:%d: target and drop leave no column as an input", h.file, h.line)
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
	if f.wanted == 0 {
		hint = "; if these are not the file's columns, set separator or header_line"
	}
	return nil, usage.Errorf("%s:%d: %w%s", f.file, f.line, usage.Unknown("column", name, f.choices(name)), hint)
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
			return nil, usage.Errorf("%s:%d: columns %d and %d are both called %q; rename one, so that target can tell them apart",
				f.file, f.line, matches[0]+1, matches[1]+1, name)
		}
		free := slices.IndexFunc(matches, func(column int) bool { return !f.taken[column] })
		if free < 0 {
			return nil, usage.Errorf("%s:%d: column %q is asked for twice, but is there once", f.file, f.line, name)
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

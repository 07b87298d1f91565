package analysis

import (
	"cmp"
	"maps"
	"slices"

	"github.com/optzoo/optzoo/host/store"
)

const (
	// TunedValue stands for the value of a hyperparameter that a row searched.
	TunedValue = "tuned"
	// Precision names a row's own precision among its hyperparameters, none of which has a space in its name.
	Precision = "model precision"
	// TaskPrecision is that of a row which has none of its own.
	TaskPrecision = "the task's"
)

// Setting is a hyperparameter, with the values that the rows of a table give it.
type Setting struct {
	Name string `json:"name"`
	// Values has the most common one last.
	Values []Group `json:"values"`
}

// Group is the names that have one value, such as the labels of the rows that share a setting.
type Group struct {
	Value string   `json:"value"`
	Names []string `json:"rows"`
}

// Groups keeps its values, and the names of each, in the order that they first came.
type Groups []Group

// With adds names to the group of a value.
func (g Groups) With(value string, names ...string) Groups {
	i := slices.IndexFunc(g, func(group Group) bool { return group.Value == value })
	if i < 0 {
		i, g = len(g), append(g, Group{Value: value})
	}
	for _, name := range names {
		g[i].Names = appendNew(g[i].Names, name)
	}
	return g
}

// Of gives a row's value, if the row has the setting.
func (s Setting) Of(label string) (value string, ok bool) {
	for _, group := range s.Values {
		if slices.Contains(group.Names, label) {
			return group.Value, true
		}
	}
	return "", false
}

// DifferingSettings lists, by name, the fixed settings that two or more of the rows have, and not all with
// one value. To search what another row holds fixed is such a difference, and so is a row's own precision.
func DifferingSettings(rows []*store.Row) []Setting {
	byName := map[string]Groups{}
	for _, row := range rows {
		if row.NotApplicable != "" {
			continue
		}
		settings := SettingsInEffect(row)
		settings[Precision] = cmp.Or(row.Precision, TaskPrecision)
		for name, value := range settings {
			byName[name] = byName[name].With(value, row.Label)
		}
	}
	var differing []Setting
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		if groups := byName[name]; len(groups) > 1 {
			slices.SortStableFunc(groups, func(a, b Group) int { return cmp.Compare(len(a.Names), len(b.Names)) })
			differing = append(differing, Setting{name, groups})
		}
	}
	return differing
}

// LackedKeys lists each key of the recipe that some of the rows ran without, with those rows.
func LackedKeys(rows []*store.Row) (groups Groups) {
	for _, row := range rows {
		if row.NotApplicable != "" {
			continue
		}
		for _, key := range row.Lacks {
			groups = groups.With(key, row.Label)
		}
	}
	return groups
}

// switches says when a hyperparameter of the SDKs' schedule or weight decay is switched off by the value of another.
var switches = []struct {
	name, by string
	off      func(value string) bool
}{
	{"drop", "schedule", func(schedule string) bool { return schedule != "step" }},
	{"decay_share", "schedule", func(schedule string) bool { return schedule != "wsd" }},
	{"weight_decay_on", "weight_decay", func(decay string) bool { return decay == "0" }},
}

// SettingsInEffect gives a row's hyperparameters, with TunedValue for those that it searched, and without those that are switched off.
func SettingsInEffect(row *store.Row) map[string]string {
	settings := map[string]string{}
	maps.Copy(settings, row.Settings)
	for _, dimension := range row.Space {
		settings[dimension.Name] = TunedValue
	}
	for _, s := range switches {
		if value, has := settings[s.by]; has && value != TunedValue && s.off(value) {
			delete(settings, s.name)
		}
	}
	return settings
}

// StoredRows lists the ranked rows as the manifest has them.
func (t *Task) StoredRows() []*store.Row {
	rows := make([]*store.Row, len(t.Ranked))
	for i, row := range t.Ranked {
		rows[i] = row.Row
	}
	return rows
}

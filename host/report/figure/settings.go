package figure

import (
	"fmt"
	"slices"
	"strings"

	"github.com/optzoo/optzoo/host/report/analysis"
	"github.com/optzoo/optzoo/host/report/document"
	"github.com/optzoo/optzoo/host/store"
)

// UntunedNote explains the mark that Label puts on a row.
const UntunedNote = "untuned: it runs with its default hyperparameters, which were not chosen for this task"

// Label is a row's label, marked if the row is untuned.
func Label(label string, untuned bool) string {
	if untuned {
		return label + " (untuned)"
	}
	return label
}

// Unlike says in what the rows of a table differ, apart from their update rules: their
// fixed hyperparameters, and the keys of the recipe that they ran without. No list is empty.
func Unlike(rows []*store.Row) []document.List {
	differing := document.List{Title: "Fixed hyperparameters that differ, among the rows that have them:"}
	for _, setting := range analysis.DifferingSettings(rows) {
		differing.Items = append(differing.Items, settingText(setting))
	}
	lacking := document.List{
		Title: "Keys of the recipe that an optimizer doesn't have, and so ran without:",
		Items: lackTexts(analysis.LackedKeys(rows)),
	}
	return slices.DeleteFunc([]document.List{differing, lacking}, func(list document.List) bool { return len(list.Items) == 0 })
}

// settingText only counts the rows of the most common value, if they are many: "schedule: wsd (adamw), constant (22 others)".
func settingText(setting analysis.Setting) string {
	const mostNamed = 3
	var values []string
	for i, group := range setting.Values {
		rows := strings.Join(group.Names, ", ")
		if i == len(setting.Values)-1 && len(group.Names) > mostNamed {
			rows = fmt.Sprintf("%d others", len(group.Names))
		}
		values = append(values, fmt.Sprintf("%s (%s)", group.Value, rows))
	}
	return setting.Name + ": " + strings.Join(values, ", ")
}

// lackTexts gives one line to the keys that the same rows lack: "clip_grad, schedule (lbfgs)".
func lackTexts(keys analysis.Groups) (texts []string) {
	var byRows analysis.Groups
	for _, key := range keys {
		byRows = byRows.With(strings.Join(key.Names, ", "), key.Value)
	}
	for _, group := range byRows {
		texts = append(texts, fmt.Sprintf("%s (%s)", strings.Join(group.Names, ", "), group.Value))
	}
	return texts
}

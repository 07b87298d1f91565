package analysis

import (
	"slices"

	"github.com/optzoo/optzoo/host/store"
)

// Only is the study with just these of its Labels, and their reruns. Their figures stay as they were:
// a row is still compared with the baseline and its target, even if the baseline is not among them.
func (s *Study) Only(labels []string) *Study {
	unwanted := func(label string) bool { return !slices.Contains(labels, label) }
	part := *s
	part.Labels = slices.DeleteFunc(slices.Clone(s.Labels), unwanted)
	part.Tasks = nil
	for _, whole := range s.Tasks {
		task, stored := *whole, *whole.Task
		task.Task = &stored
		task.Ranked = slices.DeleteFunc(slices.Clone(task.Ranked), func(row *Row) bool { return unwanted(row.Label) })
		task.Reruns = slices.DeleteFunc(slices.Clone(task.Reruns), func(row *Row) bool { return !slices.ContainsFunc(task.Ranked, row.repeats) })
		stored.Rows = slices.DeleteFunc(slices.Clone(stored.Rows), func(row store.Row) bool { return !slices.Contains(task.All(), task.Row(row.Label)) })
		if len(task.Ranked) > 0 {
			part.Tasks = append(part.Tasks, &task)
		}
	}
	part.Series = findSeries(part.Tasks)
	return &part
}

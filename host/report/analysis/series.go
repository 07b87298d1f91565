package analysis

import (
	"slices"

	"github.com/optzoo/optzoo/host/suite/metric"
)

// Series is the tables of one task along a sweep: of a hyperparameter, or of the batch size.
type Series struct {
	// Name is the suite's for the task. Setting is empty where the batch size varies.
	Name, Setting string
	Tasks         []*Task
}

func findSeries(tasks []*Task) []*Series {
	var all []*Series
	for _, task := range tasks {
		if task.Sweep == nil {
			continue
		}
		i := slices.IndexFunc(all, func(s *Series) bool { return s.Name == task.Sweep.Of && s.Setting == task.Sweep.Setting })
		if i < 0 {
			i, all = len(all), append(all, &Series{Name: task.Sweep.Of, Setting: task.Sweep.Setting})
		}
		all[i].Tasks = append(all[i].Tasks, task)
	}
	for _, series := range all {
		if series.OfBatches() {
			series.shareGoal()
		}
	}
	return all
}

// OfBatches reports whether it is the batch size that varies.
func (s *Series) OfBatches() bool { return s.Setting == "" }

// Measures are what the series is drawn by: the task's metric, and for batch sizes the steps to its target.
func (s *Series) Measures() []metric.Metric {
	first := s.Tasks[0]
	if s.OfBatches() && first.Goal != nil {
		return []metric.Metric{metric.StepsToTarget, first.Metric}
	}
	return []metric.Metric{first.Metric}
}

// Labels lists each row label once, in the suite's order.
func (s *Series) Labels() []string {
	var labels []string
	for _, task := range s.Tasks {
		for _, row := range task.Rows {
			labels = appendNew(labels, row.Label)
		}
	}
	return labels
}

// shareGoal gives every batch size the easiest of their goals, since costs to different targets can't be compared.
func (s *Series) shareGoal() {
	var goal *float64
	for _, task := range s.Tasks {
		goal = task.easier(goal, task.Goal)
	}
	for _, task := range s.Tasks {
		task.Goal = goal
	}
}

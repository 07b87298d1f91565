package analysis

import "slices"

// Family is the series that vary one thing and are ranked by one metric, such as a sweep of the learning rate at each of several widths.
type Family []*Series

// Families has each of the study's series in one of them.
func (s *Study) Families() []Family {
	var families []Family
	for _, series := range s.Series {
		i := slices.IndexFunc(families, func(f Family) bool {
			return f[0].Setting == series.Setting && f[0].Tasks[0].Metric == series.Tasks[0].Metric
		})
		if i < 0 {
			i, families = len(families), append(families, nil)
		}
		families[i] = append(families[i], series)
	}
	return families
}

// Tasks lists those of all the series.
func (f Family) Tasks() (tasks []*Task) {
	for _, series := range f {
		tasks = append(tasks, series.Tasks...)
	}
	return tasks
}

// Labels lists each row label once, in the suite's order.
func (f Family) Labels() []string { return (&Series{Tasks: f.Tasks()}).Labels() }

// Optimum is an optimizer's row at the value of a series where its median is the best. If it failed at every value, it is any of them.
type Optimum struct {
	*Row
	// Near has the rows at the other values that are not significantly worse.
	Near []*Row
	// Flat says that all values tie, as when the optimizer lacks the hyperparameter.
	Flat bool
}

// Found reports whether one value is better than some other.
func (o Optimum) Found() bool { return o.Row != nil && !o.Flat && !o.Failed(o.Task.Metric) }

// Optimum has no Row if the optimizer has no results.
func (s *Series) Optimum(label string) Optimum {
	var rows []*Row
	for _, task := range s.Tasks {
		if row := task.Row(label); row != nil && len(row.Results) > 0 {
			rows = append(rows, row)
		}
	}
	if rows == nil {
		return Optimum{}
	}
	best := BestOf(rows, rows[0].Task.Metric)
	if len(best) == 0 {
		return Optimum{Row: rows[0]}
	}
	return Optimum{Row: best[0], Near: best[0].NotClearlyAheadOf(rows), Flat: len(rows) > 1 && len(best) == len(rows)}
}

// Beats reports whether the row is significantly better than another in the task's metric.
func (r *Row) Beats(other *Row) bool {
	return Direction(r.Task.Metric).Gain(float64(r.DifferenceFrom(other).Sign())) > 0
}

// NotClearlyAheadOf lists those of the other rows that have not failed, and that this one does not beat.
func (r *Row) NotClearlyAheadOf(rows []*Row) []*Row {
	return slices.DeleteFunc(slices.Clone(rows), func(row *Row) bool { return row == r || row.Failed(r.Task.Metric) || r.Beats(row) })
}

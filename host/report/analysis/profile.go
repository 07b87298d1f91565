package analysis

import (
	"math"

	"github.com/optzoo/optzoo/host/report/stats"
	"github.com/optzoo/optzoo/host/suite/metric"
)

// Profiles gives each of the study's Labels a performance profile of its median
// cost, over the tasks that have a target. A task on which an optimizer did not
// run counts as unsolved. With fewer than two such tasks there are no profiles.
func (s *Study) Profiles(cost metric.Metric) []stats.Profile {
	var costs [][]float64
	for _, task := range s.Tasks {
		if task.Goal == nil {
			continue
		}
		medians := make([]float64, len(s.Labels))
		for i, label := range s.Labels {
			medians[i] = math.Inf(1)
			if row := task.Row(label); row != nil {
				if summary := row.Summary(cost); summary.N > 0 {
					medians[i] = summary.Median
				}
			}
		}
		costs = append(costs, medians)
	}
	if len(costs) < 2 || len(s.Labels) < 2 {
		return nil
	}
	return stats.Profiles(costs)
}

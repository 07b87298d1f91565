package stats

import (
	"math"
	"slices"
)

// Profile is one optimizer's performance profile, after Dolan and Moré: for each
// task, in ascending order, its cost as a multiple of the lowest cost on that
// task. A task that it did not solve is infinite.
type Profile []float64

// Profiles turns costs[task][optimizer], none negative, into a profile for each optimizer.
func Profiles(costs [][]float64) []Profile {
	if len(costs) == 0 {
		return nil
	}
	profiles := make([]Profile, len(costs[0]))
	for _, task := range costs {
		best := slices.Min(task)
		for i, cost := range task {
			profiles[i] = append(profiles[i], multiple(cost, best))
		}
	}
	for _, profile := range profiles {
		slices.Sort(profile)
	}
	return profiles
}

func multiple(cost, best float64) float64 {
	switch {
	case math.IsInf(cost, 1):
		return cost
	case cost == best: // also when both are zero
		return 1
	}
	// Against a best of zero, a solved task must still count as solved.
	return min(cost/best, math.MaxFloat64)
}

// Within counts the tasks on which the cost is at most factor times the lowest.
func (p Profile) Within(factor float64) int {
	count, _ := slices.BinarySearch(p, math.Nextafter(factor, math.Inf(1)))
	return count
}

// Solved counts the tasks on which the cost is finite.
func (p Profile) Solved() int { return p.Within(math.MaxFloat64) }

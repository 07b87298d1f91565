package plugin

import "strconv"

// RefreshCycle is the number of steps after which the optimizer's occasional work repeats:
// the least common multiple of its periods.
func (o *Optimizer) RefreshCycle(settings map[string]string) int {
	cycle := 1
	for _, h := range o.Hyperparameters {
		period, err := strconv.Atoi(settings[h.Name])
		if h.Role == Period && err == nil && period > 0 {
			cycle *= period / gcd(cycle, period)
		}
	}
	return cycle
}

func gcd(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

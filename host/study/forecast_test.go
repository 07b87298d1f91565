package study

import (
	"math"
	"testing"
	"time"
)

func TestThePaceSpreadsAnOccasionalFactorizationOverItsSteps(t *testing.T) {
	for name, c := range map[string]struct {
		step, factorization float64
		timings             int
	}{
		"quick steps": {0.001, 0.01, 1},
		"a first step longer than a brief timing": {0.06, 0.3, 2},
		"a step longer than any timing":           {10, 0, 1},
	} {
		const every = 20
		timings := 0
		rehearse := func(budget time.Duration) (rehearsal, error) {
			timings++
			steps, seconds := 0, 0.0
			for ; seconds < budget.Seconds(); steps++ {
				if seconds += c.step; steps%every == 0 {
					seconds += c.factorization
				}
			}
			return rehearsal{timePerStep: seconds / float64(steps)}, nil
		}
		brief, _ := rehearse(briefTiming)
		got, err := steadyPace(brief, rehearse)
		if want := c.step + c.factorization/every; err != nil || math.Abs(got/want-1) > 0.1 || timings != c.timings {
			t.Errorf("%s: %v s a step from %d timings (%v); want %v s from %d", name, got, timings, err, want, c.timings)
		}
	}
}

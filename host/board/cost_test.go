package board

import "testing"

func TestATimingCoversWholeCyclesWithinTheRun(t *testing.T) {
	for _, c := range []struct{ run, cycle, want int }{{5000, 1, 1000}, {300, 1, 100}, {300, 30, 120}, {300, 500, 299}, {40, 1, 39}} {
		if got := timedSteps(c.run, c.cycle); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}

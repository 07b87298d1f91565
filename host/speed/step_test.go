package speed

import "testing"

func TestAGrantCoversEveryKindOfRefresh(t *testing.T) {
	for want, settings := range map[int]map[string]string{
		1:  {"lr": "3", "iters": "7"},
		10: {"interval": "10"},
		12: {"stats_every": "4", "inverse_every": "6", "restart_every": "0"},
	} {
		if got := refreshCycle(settings); got != want {
			t.Errorf("%v repeats after %d steps, want %d", settings, got, want)
		}
	}
}

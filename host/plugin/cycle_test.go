package plugin_test

import (
	"testing"

	"github.com/optzoo/optzoo/host/plugin"
)

func TestACycleCoversEveryKindOfRefresh(t *testing.T) {
	optimizer := plugin.Optimizer{Hyperparameters: []plugin.Hyperparameter{
		{Name: "lr", Role: plugin.Rate}, {Name: "iters"},
		{Name: "stats", Role: plugin.Period}, {Name: "inverse", Role: plugin.Period}, {Name: "restart", Role: plugin.Period},
	}}
	for want, settings := range map[int]map[string]string{
		1:  {"lr": "3", "iters": "7"},
		10: {"stats": "10"},
		12: {"stats": "4", "inverse": "6", "restart": "0"},
	} {
		if got := optimizer.RefreshCycle(settings); got != want {
			t.Errorf("%v repeats after %d steps, want %d", settings, got, want)
		}
	}
}

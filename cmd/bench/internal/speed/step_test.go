package speed

import (
	"fmt"
	"testing"

	"github.com/optzoo/optzoo/host/plugin"
)

func TestAGrantCoversEveryKindOfRefresh(t *testing.T) {
	declared := []plugin.Hyperparameter{
		{Name: "lr", Role: plugin.Rate}, {Name: "iters"},
		{Name: "stats", Role: plugin.Period}, {Name: "inverse", Role: plugin.Period}, {Name: "restart", Role: plugin.Period},
	}
	for want, settings := range map[int]map[string]string{
		1:  {"lr": "3", "iters": "7"},
		10: {"stats": "10"},
		12: {"stats": "4", "inverse": "6", "restart": "0"},
	} {
		if got := refreshCycle(declared, settings); got != want {
			t.Errorf("%v repeats after %d steps, want %d", settings, got, want)
		}
	}
}

func TestOnlyATransformersDropoutIsLeftOut(t *testing.T) {
	got := withoutTransformerDropout([]string{"dropout:p=0.1", "transformer:heads=2,dropout=0.2", "residual:out=2,dropout=0.1"})
	if want := "[dropout:p=0.1 transformer:heads=2 residual:out=2,dropout=0.1]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

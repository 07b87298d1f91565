package probe

import (
	"math"
	"testing"
)

func TestFiguresOfKnownChanges(t *testing.T) {
	measure := func(change Curve) map[string]float64 {
		picture := (&Spec{At: 0.5, Shift: 1}).Begin([]float32{-0.5, 0.5}, func(float64) float64 { return 0 })
		picture.Complete(change)
		return picture.Figures
	}
	if got := measure(func(float64) float64 { return -3 }); math.Abs(got[FarChange]-1) > 1e-9 || got[Roughness] != 0 {
		t.Errorf("a shift of the whole curve gave %v", got)
	}
	if got := measure(func(x float64) float64 { return 2 - 8*x*x }); math.Abs(got[Roughness]-8) > 1e-6 {
		t.Errorf("a parabola of curvature 8 gave %v", got)
	}
	if got := measure(func(x float64) float64 { return max(0, 1-10*math.Abs(x)) }); got[FarChange] != 0 {
		t.Errorf("a narrow spike gave %v", got)
	}
	if got := measure(func(float64) float64 { return 0 }); got != nil {
		t.Errorf("no change gave %v", got)
	}
}

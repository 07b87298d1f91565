package watch

import (
	"math"
	"testing"

	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/host/engine/native"
	"github.com/optzoo/optzoo/host/task"
)

// topOf searches a matrix of 2,000 rows, which is given as each row of its product with a vector.
func topOf(t *testing.T, row func(i int, v []float32) float64) float64 {
	const size = 2000
	found, err := task.Find("rosenbrock")
	if err != nil {
		t.Fatal(err)
	}
	problem, err := found.Synthetic()
	if err != nil {
		t.Fatal(err)
	}
	device, _ := native.Provider{}.Open(engine.Config{Problem: problem, Arena: make([]float32, 4*size)})
	t.Cleanup(func() { _ = device.Close() })
	device.Begin()
	defer device.End()
	var vectors [3]engine.Tensor
	for i := range vectors {
		vectors[i] = device.Allocate(size, 1, false)
	}
	return topEigenvalue(t.Context(), device, vectors, func(dst, v engine.Tensor) {
		product, vector := device.Map(dst), device.Load(v)
		for i := range product {
			product[i] = float32(row(i, vector))
		}
	})
}

func TestTheTopEigenvalueIsFoundWithinTheTolerance(t *testing.T) {
	for name, eigenvalue := range map[string]func(i float64) float64{
		"zero":            func(float64) float64 { return 0 },
		"identity":        func(float64) float64 { return 3 },
		"rank one":        func(i float64) float64 { return max(0, 5-5*i) },
		"power law":       func(i float64) float64 { return 1e6 / (1 + i) },
		"tiny":            func(i float64) float64 { return 1e-9 / (1 + i) },
		"close rivals":    func(i float64) float64 { return math.Pow(0.99, i) },
		"crowded":         func(i float64) float64 { return 1 + math.Cos(math.Pi*i/2000) },
		"above a plateau": func(i float64) float64 { return max(1, 1.2-i) },
	} {
		got := topOf(t, func(i int, v []float32) float64 { return eigenvalue(float64(i)) * float64(v[i]) })
		if want := eigenvalue(0); !(math.Abs(got-want) <= tolerance*want) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func TestASearchThatDoesNotConvergeGivesNoValue(t *testing.T) {
	// A module with a wrong derivative may give products of a matrix that is not symmetric.
	shifted := topOf(t, func(i int, v []float32) float64 { return float64(v[(i+1)%len(v)]) })
	infinite := topOf(t, func(int, []float32) float64 { return math.Inf(1) })
	if !math.IsNaN(shifted) || !math.IsNaN(infinite) {
		t.Errorf("a cyclic shift gave %v, and infinite products %v", shifted, infinite)
	}
}

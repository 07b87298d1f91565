// Package probe pictures what an optimizer's steps on one displaced example do to a fitted curve.
package probe

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/optzoo/optzoo/internal/spec"
)

const (
	// inputs is the number of evenly spaced places at which a curve is read.
	inputs = 201
	// farShare is the distance from the example that counts as far, as a share of the inputs' range.
	farShare = 0.15
)

// The figures that a probe measures, each as a share of the change at the example.
const (
	// FarChange is the root mean square change of the predictions far from the example.
	FarChange = "far_change"
	// Roughness is the root mean square curvature of the change.
	Roughness = "roughness"
)

// Spec is a suite's [probe] table.
type Spec struct {
	// Fit is the optimizer that fits the curve.
	Fit      string `toml:"fit"`
	FitSteps int    `toml:"fit_steps"`
	// At places the example along the range of the inputs, from 0 to 1, and Shift is its height above the curve.
	At    float64 `toml:"at"`
	Shift float64 `toml:"shift"`
}

// Check refuses a spec that gives no example.
func (s *Spec) Check() error {
	switch _, err := spec.Parse(s.Fit); {
	case err != nil:
		return fmt.Errorf("probe.fit: %w", err)
	case !(s.At >= 0 && s.At <= 1):
		return fmt.Errorf("probe.at is %v; it must be from 0 to 1", s.At)
	case !(math.Abs(s.Shift) > 0) || math.IsInf(s.Shift, 0):
		return fmt.Errorf("probe.shift is %v; it must be a finite number other than 0", s.Shift)
	}
	return nil
}

// Picture is a probe's result.
type Picture struct {
	// Before and After are the predictions at the inputs X, which ascend.
	X      []float64 `json:"x"`
	Before []float64 `json:"before"`
	After  []float64 `json:"after"`
	// ExampleX and ExampleY are the example that the step was taken on.
	ExampleX float64 `json:"example_x"`
	ExampleY float64 `json:"example_y"`
	// Figures are what claims name as "probe:NAME".
	Figures map[string]float64 `json:"figures"`
}

// Curve is a model with one input and one output.
type Curve func(x float64) float64

// Begin reads a fitted curve over the range of the data, and places the example.
func (s *Spec) Begin(data []float32, fitted Curve) *Picture {
	p := &Picture{X: floats.Span(make([]float64, inputs), float64(slices.Min(data)), float64(slices.Max(data)))}
	example := int(math.Round(s.At * (inputs - 1)))
	p.Before = p.read(fitted)
	p.ExampleX, p.ExampleY = p.X[example], p.Before[example]+s.Shift
	return p
}

func (p *Picture) read(curve Curve) (ys []float64) {
	for _, x := range p.X {
		ys = append(ys, curve(x))
	}
	return ys
}

// Batches gives the rows of two batches. The first, which the step trains on, repeats the
// example. The second, on which it measures change in function space, is the task's own data.
func (p *Picture) Batches(xs, ys []float32) (inputs, targets []float32) {
	repeated := func(value float64) []float32 { return slices.Repeat([]float32{float32(value)}, len(xs)) }
	return append(repeated(p.ExampleX), xs...), append(repeated(p.ExampleY), ys...)
}

// Change is After less Before.
func (p *Picture) Change() []float64 {
	return floats.SubTo(make([]float64, len(p.X)), p.After, p.Before)
}

// Complete reads the curve after the steps, and measures its change against that at the example, with the
// range of the inputs as the unit of length. A curve that didn't move there has no figures.
func (p *Picture) Complete(trained Curve) {
	p.After = p.read(trained)
	change, example := p.Change(), slices.Index(p.X, p.ExampleX)
	if change[example] == 0 {
		return
	}
	floats.Scale(1/change[example], change)

	const spacing = 1.0 / (inputs - 1)
	var far, curvature []float64
	for i := range change {
		if math.Abs(float64(i-example))*spacing > farShare {
			far = append(far, change[i])
		}
		if i > 0 && i < inputs-1 {
			curvature = append(curvature, (change[i-1]-2*change[i]+change[i+1])/(spacing*spacing))
		}
	}
	p.Figures = map[string]float64{FarChange: rootMeanSquare(far), Roughness: rootMeanSquare(curvature)}
}

func rootMeanSquare(values []float64) float64 {
	return floats.Norm(values, 2) / math.Sqrt(float64(len(values)))
}

package moreau

import (
	"math"

	"github.com/optzoo/optzoo/sdk"
)

// plain is the algebra of Go slices. It computes at once, in float64.
type plain struct{}

type slice []float64

type number struct{ value float64 }

func valueOf(n sdk.Number) float64 {
	switch n := n.(type) {
	case *number:
		return n.value
	case int:
		return float64(n)
	}
	return n.(float64)
}

func truth(holds bool) *number {
	if holds {
		return &number{1}
	}
	return &number{0}
}

func (plain) Scalar(n sdk.Number) *number { return &number{valueOf(n)} }

func (plain) Scope(body func()) { body() }

func (plain) Repeat(limit sdk.Number, body func()) {
	for range int(valueOf(limit)) {
		body()
	}
}

func (plain) RepeatUntil(limit int, body func() *number) {
	for range limit {
		if body().value != 0 {
			return
		}
	}
}

func (p plain) Combined(a sdk.Number, x slice, b sdk.Number, y slice) slice {
	return p.Scaled(a, x).Blend(1, b, y)
}

func (plain) Scaled(a sdk.Number, x slice) slice { return make(slice, len(x)).SetScaled(a, x) }

func (plain) Dot(x, y slice) *number {
	sum := 0.0
	for i := range x {
		sum += x[i] * y[i]
	}
	return &number{sum}
}

func (v slice) SetScaled(a sdk.Number, x slice) slice {
	scale := valueOf(a)
	for i := range v {
		v[i] = scale * x[i]
	}
	return v
}

func (v slice) Blend(keep, a sdk.Number, x slice) slice {
	kept, scale := valueOf(keep), valueOf(a)
	for i := range v {
		v[i] = kept*v[i] + scale*x[i]
	}
	return v
}

func (s *number) Set(n sdk.Number) *number {
	s.value = valueOf(n)
	return s
}

func (s *number) Plus(n sdk.Number) *number    { return &number{s.value + valueOf(n)} }
func (s *number) Times(n sdk.Number) *number   { return &number{s.value * valueOf(n)} }
func (s *number) Over(n sdk.Number) *number    { return &number{s.value / valueOf(n)} }
func (s *number) Min(n sdk.Number) *number     { return &number{min(s.value, valueOf(n))} }
func (s *number) Abs() *number                 { return &number{math.Abs(s.value)} }
func (s *number) Less(n sdk.Number) *number    { return truth(s.value < valueOf(n)) }
func (s *number) Greater(n sdk.Number) *number { return truth(s.value > valueOf(n)) }
func (s *number) And(other *number) *number    { return s.Select(other, 0) }

func (s *number) Select(yes, no sdk.Number) *number {
	if s.value != 0 {
		return &number{valueOf(yes)}
	}
	return &number{valueOf(no)}
}

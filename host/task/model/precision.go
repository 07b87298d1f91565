package model

import (
	"math"
	"slices"

	"github.com/x448/float16"
)

// Precision says which of a model's float32 values are rounded, and to what format.
type Precision int

// The precisions.
const (
	// Float32 rounds nothing.
	Float32 Precision = iota
	// Float16 rounds every value that is stored.
	Float16
	// BFloat16 does likewise, and also rounds what Mixed does.
	BFloat16
	// Mixed rounds the two factors of each of the model's products to bfloat16, and nothing that is stored.
	Mixed
)

// RoundsStored reports whether weights, activations and gradients are rounded as they are stored.
func (p Precision) RoundsStored() bool { return p == Float16 || p == BFloat16 }

// RoundsFactors reports whether the model's products round their factors to bfloat16.
func (p Precision) RoundsFactors() bool { return p == BFloat16 || p == Mixed }

var precisionNames = []string{Float32: "float32", Float16: "float16", BFloat16: "bfloat16", Mixed: "mixed"}

// Precisions returns the names of all.
func Precisions() []string { return slices.Clone(precisionNames) }

// String returns the name that users write.
func (p Precision) String() string { return precisionNames[p] }

// ParsePrecision reads the name that String writes. Its error is a usage error.
func ParsePrecision(name string) (Precision, error) {
	return parseName[Precision]("precision", name, precisionNames)
}

// Nearest returns the nearest value that can be stored, ties to even. Float16 has its subnormals, and overflows to infinity.
func (p Precision) Nearest(v float32) float32 {
	switch {
	case !p.RoundsStored() || math.IsNaN(float64(v)):
		return v
	case p == Float16:
		return float16.Fromfloat32(v).Float32()
	}
	const dropped = 1<<16 - 1 // the bits of a float32 that bfloat16 lacks
	bits := math.Float32bits(v)
	bits += dropped>>1 + bits>>16&1
	return math.Float32frombits(bits &^ dropped)
}

// RoundEach replaces each value by the nearest. It is for work off the clock: an engine has a faster way.
func (p Precision) RoundEach(values []float32) {
	for i, v := range values {
		values[i] = p.Nearest(v)
	}
}

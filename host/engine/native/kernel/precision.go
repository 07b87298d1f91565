package kernel

import "math"

// Precision is a floating-point format that float32 values can be rounded to.
type Precision int

// The formats. The zero value rounds nothing.
const (
	Float32 Precision = iota
	Float16
	BFloat16
)

var precisionNames = [...]string{Float32: "float32", Float16: "float16", BFloat16: "bfloat16"}

// String returns the format's name in PyTorch.
func (p Precision) String() string { return precisionNames[p] }

// ParsePrecision is the inverse of [Precision.String].
func ParsePrecision(name string) (Precision, bool) {
	for p, known := range precisionNames {
		if name == known {
			return Precision(p), true
		}
	}
	return Float32, false
}

// Round replaces each element by the nearest value of the format, ties to even.
// Float16 has its subnormals, and overflows to infinity.
func (p Precision) Round(x []float32) {
	if p != Float32 {
		p.RoundTo(x, x)
	}
}

// RoundTo is Round on a copy of x, in one pass.
func (p Precision) RoundTo(dst, x []float32) {
	switch x = x[:len(dst)]; p {
	case Float32:
		copy(dst, x)
	case Float16:
		active.roundFloat16(dst, x)
	case BFloat16:
		active.roundBFloat16(dst, x)
	}
}

func roundFloat16Go(dst, x []float32) {
	const (
		smallestNormal = 0x1p-14
		subnormalStep  = 0x1p-24
		overflow       = 65520 // halfway from the largest float16 to 2¹⁶
	)
	for i, v := range x {
		switch magnitude := math.Abs(float64(v)); {
		case magnitude < smallestNormal:
			dst[i] = float32(math.RoundToEven(float64(v)/subnormalStep) * subnormalStep)
		case magnitude >= overflow:
			dst[i] = v * float32(math.Inf(1))
		default:
			dst[i] = dropBits(v, 13)
		}
	}
}

func roundBFloat16Go(dst, x []float32) {
	for i, v := range x {
		dst[i] = dropBits(v, 16)
	}
}

// dropBits rounds away the last bits of v's significand, ties to even.
func dropBits(v float32, count int) float32 {
	if math.IsNaN(float64(v)) {
		return v
	}
	bits := math.Float32bits(v)
	dropped := uint32(1)<<count - 1
	bits += dropped>>1 + bits>>count&1
	return math.Float32frombits(bits &^ dropped)
}

package kernel

import "github.com/optzoo/optzoo/host/task/model"

// Round replaces each element by the nearest value of a format.
func Round(p model.Precision, x []float32) {
	if p.RoundsStored() {
		RoundTo(p, x, x)
	}
}

// RoundTo is Round on a copy of x, in one pass.
func RoundTo(p model.Precision, dst, x []float32) {
	switch x = x[:len(dst)]; p {
	case model.Float32, model.Mixed:
		copy(dst, x)
	case model.Float16:
		active.roundFloat16(dst, x)
	case model.BFloat16:
		active.roundBFloat16(dst, x)
	}
}

func roundFloat16Go(dst, x []float32) {
	for i, v := range x {
		dst[i] = model.Float16.Nearest(v)
	}
}

func roundBFloat16Go(dst, x []float32) {
	for i, v := range x {
		dst[i] = model.BFloat16.Nearest(v)
	}
}

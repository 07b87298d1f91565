package conv

import "slices"

// axis sorts a sweep's output positions along the height or the width by the taps that reach them
// from inside the image. Positions of one kind share their tables of runs, so no product ever
// multiplies padding, or the zeros that a stride would insert on the way back.
//
// A position may stand for several adjacent pixels, which then share a filter that is that much
// wider. This fills the vectors of a layer with few channels.
type axis struct {
	taps      int // of the widened filter
	tapStep   int // between the taps of adjacent source pixels
	pixelStep int // between the taps by which one source pixel reaches adjacent output pixels
	kinds     []kind
	positions []position
}

// kind is what the positions that run alike have in common.
type kind struct {
	firstTap, sources int
	pixels            int
}

// position is a place on an axis: its first output pixel, and the first source pixel that it reads.
type position struct{ kind, dst, src int }

// plan lays out an axis from in source pixels to out, with group pixels to a position.
func (a *axis) plan(c Convolution, backward bool, in, out, group int) {
	shift := c.Pad
	a.tapStep, a.pixelStep = 1, c.Stride
	if backward {
		shift = c.Size - 1 - c.Pad
		a.tapStep, a.pixelStep = c.Stride, 1
	}
	a.taps = c.Size + (group-1)*a.pixelStep
	a.kinds, a.positions = a.kinds[:0], a.positions[:0]
	for dst := 0; dst < out; dst += group {
		// Source pixel i comes in by tap i·tapStep − origin.
		origin := dst*a.pixelStep - shift
		first := ceilDiv(max(origin, 0), a.tapStep)
		end := min(in, ceilDiv(max(origin+a.taps, 0), a.tapStep))
		k := kind{pixels: min(group, out-dst)}
		if first < end {
			k.firstTap, k.sources = first*a.tapStep-origin, end-first
		}
		index := slices.Index(a.kinds, k)
		if index < 0 {
			index = len(a.kinds)
			a.kinds = append(a.kinds, k)
		}
		a.positions = append(a.positions, position{index, dst, first})
	}
}

// positionsOf returns the first position of a kind, and how many there are. Going forward, those with sources are adjacent.
func (a *axis) positionsOf(kind int) (first position, count int) {
	for _, p := range a.positions {
		if p.kind == kind {
			if count == 0 {
				first = p
			}
			count++
		}
	}
	return first, count
}

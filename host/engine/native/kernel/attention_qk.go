package kernel

import "math"

// rotaryBase sets the longest wavelength, as in RoFormer and Llama 2.
const rotaryBase = 10000

// Rotary is a rotary position embedding (RoPE). With n = ⌊width/2⌋, it turns channels i and n + i of
// position t by the angle t / 10000^(i/n). An odd last channel stays as it is. It never changes.
type Rotary struct {
	table Matrix // for each position, n cosines and then n sines
}

// NewRotary makes the embedding for heads of a width.
func NewRotary(positions, width int) *Rotary {
	table, n := Dense(Allocate(positions*width), positions, width), width/2
	for i := range n {
		frequency := math.Pow(rotaryBase, -float64(i)/float64(n))
		for t := range positions {
			sin, cos := math.Sincos(float64(t) * frequency)
			table.Set(t, i, float32(cos))
			table.Set(t, n+i, float32(sin))
		}
	}
	return &Rotary{table}
}

// rotate turns the rows of a dense m in place, forward or back. A nil Rotary does nothing.
func (r *Rotary) rotate(m Matrix, back bool) {
	if r == nil {
		return
	}
	n, table := m.Cols/2, r.table.Data[:len(m.Data)]
	x, y := m.Data, m.Data[n:]
	if back {
		x, y = y, x
	}
	active.rotate(rowShape{rows: m.Rows, cols: n, stride: m.Cols}, x, y, table, table[n:])
}

// embedded is one head's queries or keys after RoPE and QK norm, in a copy that stays in cache.
// A rotation keeps a row's norm, so the order of the two does not matter.
type embedded struct {
	rotary          *Rotary
	normalized      bool
	values          Matrix
	deviation, dots []float32 // for each position
	memory          [4]buffer
}

// plain reports that there is nothing to do, and so no copy.
func (e *embedded) plain() bool { return e.rotary == nil && !e.normalized }

func (e *embedded) shape() rowShape {
	return rowShape{rows: e.values.Rows, cols: e.values.Cols, stride: e.values.Cols}
}

// embed comes before the other methods, for each head.
func (e *embedded) embed(a *Attention, x Matrix) Matrix {
	if e.rotary, e.normalized = a.Rotary, a.QKNorm; e.plain() {
		return x
	}
	e.values = Dense(e.memory[0].take(x.Rows*x.Cols), x.Rows, x.Cols)
	Copy(e.values, x)
	e.rotary.rotate(e.values, false)
	if e.normalized {
		e.deviation, e.dots = e.memory[1].take(x.Rows), e.memory[2].take(x.Rows)
		active.rowDot(e.shape(), e.dots, e.values.Data, e.values.Data)
		Affine(e.deviation, 1/float32(x.Cols), e.dots, normEpsilon)
		Sqrt(e.deviation, e.deviation)
		active.rowDivide(e.shape(), e.values.Data, e.deviation)
	}
	return e.values
}

// derivative gives the memory for a derivative of embed's result, given that of its input.
func (e *embedded) derivative(dx Matrix) Matrix {
	if e.plain() {
		return dx
	}
	return Dense(e.memory[3].take(dx.Rows*dx.Cols), dx.Rows, dx.Cols)
}

// pull writes the gradient dx for a gradient d in derivative's memory.
func (e *embedded) pull(dx, d Matrix) {
	if !e.plain() {
		e.project(d)
		e.rotary.rotate(d, true)
		Copy(dx, d)
	}
}

// push returns the tangent of embed's result.
func (e *embedded) push(dx Matrix) Matrix {
	d := e.derivative(dx)
	if !e.plain() {
		Copy(d, dx)
		e.rotary.rotate(d, false)
		e.project(d)
	}
	return d
}

// project multiplies d by the Jacobian of the norm, which is symmetric.
func (e *embedded) project(d Matrix) {
	if e.normalized {
		active.rowDot(e.shape(), e.dots, e.values.Data, d.Data)
		Affine(e.dots, 1/float32(d.Cols), e.dots, 0)
		active.rmsGrad(e.shape(), d.Data, e.values.Data, e.dots, e.deviation)
	}
}

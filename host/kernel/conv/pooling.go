package conv

// Pooling describes the maximum or the mean over windows that tile the image without overlap.
// Rows and columns left over are dropped. Global pooling has a window as large as the image.
type Pooling struct {
	In            Shape
	Height, Width int  // of a window
	Max           bool // as in PyTorch, the first of equal values wins, and NaN beats all
}

// Out returns the shape of the output.
func (p Pooling) Out() Shape {
	return Shape{p.In.Height / p.Height, p.In.Width / p.Width, p.In.Channels}
}

// Pool computes the output y for count images x.
func (e *Engine) Pool(p Pooling, y, x []float32, count int) {
	e.PoolTangent(p, y, x, x, count)
}

// PoolTangent computes the output's tangent dy from the input's, dx. Only Max reads the input x.
func (e *Engine) PoolTangent(p Pooling, dy, dx, x []float32, count int) {
	clear(dy[:count*p.Out().Len()])
	p.eachTerm(x, count, func(output, input int, weight float32) { dy[output] += weight * dx[input] })
}

// PoolBackward computes the input's gradient dx from the output's, dy. Only Max reads the input x.
func (e *Engine) PoolBackward(p Pooling, dx, dy, x []float32, count int) {
	clear(dx[:count*p.In.Len()])
	p.eachTerm(x, count, func(output, input int, weight float32) { dx[input] = weight * dy[output] })
}

func (p Pooling) eachTerm(x []float32, count int, visit func(output, input int, weight float32)) {
	out := p.Out()
	for o := range count * out.Len() {
		pixel := o % out.Len() / out.Channels
		corner := o/out.Len()*p.In.Len() + (pixel/out.Width*p.Height*p.In.Width+pixel%out.Width*p.Width)*out.Channels + o%out.Channels
		best := corner
		for k := range p.Height * p.Width {
			i := corner + (k/p.Width*p.In.Width+k%p.Width)*out.Channels
			if !p.Max {
				visit(o, i, 1/float32(p.Height*p.Width))
			} else if x[i] > x[best] || x[i] != x[i] {
				best = i
			}
		}
		if p.Max {
			visit(o, best, 1)
		}
	}
}

package conv

import (
	"math"

	"github.com/optzoo/optzoo/host/engine/native/kernel"
)

// Epsilon is added to the variance, as in PyTorch.
const Epsilon = 1e-5

// Norm describes one application of batch-norm to a Rows × len(Weight) matrix, a column to a channel:
//
//	Y = relu(Weight·(X − Mean)/√(Variance + Epsilon) + Bias + residual)
//
// For images, Rows counts the pixels of the whole batch. Give the derivatives the same value as Normalize.
type Norm struct {
	Rows         int
	X, Y         []float32 // the derivatives read Y only under ReLU
	Weight, Bias []float32
	// Mean and Variance are those of the batch, which Normalize writes (the variance is the biased
	// one). Under Eval they are the running statistics, and are only read.
	Mean, Variance []float32
	Eval, ReLU     bool
}

func (n *Norm) size() int { return n.Rows * len(n.Weight) }

func (n *Norm) inverseDeviation(channel int) float64 {
	return 1 / math.Sqrt(float64(n.Variance[channel])+Epsilon)
}

// gate returns the values whose signs say where the ReLU lets a derivative through, or nil.
func (n *Norm) gate() []float32 {
	if n.ReLU {
		return n.Y[:n.size()]
	}
	return nil
}

// Normalize computes n.Y, and in training n.Mean and n.Variance. residual may be nil, or n.Y itself.
func (e *Engine) Normalize(n Norm, residual []float32) {
	c := e.columns.begin(len(n.Weight))
	if !n.Eval {
		e.measure(&n)
	}
	for i, weight := range n.Weight {
		c.scale[i] = float32(float64(weight) * n.inverseDeviation(i))
	}
	c.repeat(c.mean, n.Mean)
	c.repeat(c.scale, c.scale)
	c.repeat(c.offset, n.Bias)
	e.normalize = normalizeJob{e, n.Y[:n.size()], n.X, residual, noFloor}
	if n.ReLU {
		e.normalize.floor = 0
	}
	e.runOnStrips(&e.normalize, n.size())
}

// measure computes the batch's statistics. Squares are summed about a guess at the mean, since
// E[x²] − E[x]² cancels when the mean is large. The first rows give the guess, so that one pass over
// the batch is usually enough; if they prove to be unlike the rest, it takes a second.
func (e *Engine) measure(n *Norm) {
	const sampleRows = 64
	c := &e.columns
	clear(n.Mean[:c.channels])
	e.refine(n, min(n.Rows, sampleRows))
	if accurate := e.refine(n, n.Rows); !accurate {
		e.refine(n, n.Rows)
	}
}

// refine computes the statistics of the first rows about the present n.Mean,
// and reports whether that was near enough to the true mean.
func (e *Engine) refine(n *Norm, rows int) (accurate bool) {
	const tolerance = 16 // at most four bits of the variance cancel
	c, x := &e.columns, n.X[:rows*len(n.Weight)]
	c.repeat(c.mean, n.Mean)
	sums, squares := e.correlate(x, nil, c.mean, x)
	accurate = true
	for i := range n.Weight {
		miss := sums[i] / float64(rows)
		variance := max(0, squares[i]/float64(rows)-miss*miss)
		n.Mean[i], n.Variance[i] = float32(float64(n.Mean[i])+miss), float32(variance)
		accurate = accurate && miss*miss <= tolerance*(variance+Epsilon)
	}
	return accurate
}

// NormalizeBackward computes the gradients of the input, the residual, the weight and the bias from
// the output's, dy. Any of the four may be nil. Either dx or dResidual may be dy itself.
func (e *Engine) NormalizeBackward(n Norm, dx, dResidual, dWeight, dBias, dy []float32) {
	c := e.columns.begin(len(n.Weight))
	c.repeat(c.mean, n.Mean)
	sums, crosses := e.correlate(dy[:n.size()], n.gate(), c.zeros, n.X)
	for i := range n.Weight {
		if dWeight != nil {
			dWeight[i] = float32(crosses[i] * n.inverseDeviation(i))
		}
		if dBias != nil {
			dBias[i] = float32(sums[i])
		}
	}
	if dx == nil && dResidual == nil {
		return
	}
	n.linearize(c, sums, crosses, nil, nil)
	e.derive = deriveJob{engine: e, size: n.size(), dst: dx, gated: dResidual, g: dy, gateBefore: n.gate(), x: n.X}
	e.runOnStrips(&e.derive, n.size())
}

// NormalizeTangent computes the output's tangent dy from those of the input, the residual, the weight
// and the bias. Any of the four may be nil, for zero. dy may be dx or dResidual itself.
func (e *Engine) NormalizeTangent(n Norm, dy, dx, dResidual, dWeight, dBias []float32) {
	c := e.columns.begin(len(n.Weight))
	c.repeat(c.mean, n.Mean)
	var sums, crosses []float64
	if dx != nil && !n.Eval {
		sums, crosses = e.correlate(dx[:n.size()], nil, c.zeros, n.X)
	}
	n.linearize(c, sums, crosses, dWeight, dBias)
	e.derive = deriveJob{engine: e, size: n.size(), dst: dy, g: dx, x: n.X, residual: dResidual, gateAfter: n.gate()}
	e.runOnStrips(&e.derive, n.size())
}

// linearize sets the columns so that batch-norm's Jacobian, which is symmetric, takes g to
//
//	scale·g + slope·(x − mean) + offset
//
// given the sums of g and of g·(x − mean), with the tangents of the weight and the bias added. nil is zero.
func (n *Norm) linearize(c *columns, sums, crosses []float64, dWeight, dBias []float32) {
	for i, weight := range n.Weight {
		inverse := n.inverseDeviation(i)
		scale := float64(weight) * inverse
		var slope, offset float64
		if sums != nil && !n.Eval {
			slope = -scale * inverse * inverse * crosses[i] / float64(n.Rows)
			offset = -scale * sums[i] / float64(n.Rows)
		}
		if dWeight != nil {
			slope += float64(dWeight[i]) * inverse
		}
		if dBias != nil {
			offset += float64(dBias[i])
		}
		c.scale[i], c.slope[i], c.offset[i] = float32(scale), float32(slope), float32(offset)
	}
	c.repeat(c.scale, c.scale)
	c.repeat(c.slope, c.slope)
	c.repeat(c.offset, c.offset)
}

type normalizeJob struct {
	engine         *Engine
	y, x, residual []float32
	floor          float32
}

func (j *normalizeJob) Do(worker, _ int) {
	c, k := &j.engine.columns, j.engine.kernels
	for at := range j.engine.stripsOf(worker, len(j.y)) {
		k.normalize(j.y[at.from:at.to], j.x[at.from:at.to], c.mean, c.scale, c.offset, cut(j.residual, at, c.zeros), j.floor)
	}
}

// normalizeGo, like the other kernels on strips, runs over the length of its first argument.
func normalizeGo(y, x, mean, scale, bias, residual []float32, floor float32) {
	for i := range y {
		y[i] = max(floor, (x[i]-mean[i])*scale[i]+bias[i]+residual[i])
	}
}

// deriveJob applies the map that linearize has set up. Going backward the ReLU's gate comes before it,
// and going forward it comes after the residual. Any slice but x may be nil.
type deriveJob struct {
	engine                *Engine
	size                  int
	dst, gated            []float32
	g, x, residual        []float32
	gateBefore, gateAfter []float32
}

func (j *deriveJob) Do(worker, _ int) {
	c, k := &j.engine.columns, j.engine.kernels
	spare := aligned(&j.engine.workers[worker].floats, c.strip)
	for at := range j.engine.stripsOf(worker, j.size) {
		dst := cut(j.dst, at, spare)
		mapped := dst
		if j.residual != nil {
			mapped = spare[:at.len()] // dst may be the residual
		}
		k.derive(mapped, cut(j.gated, at, spare), cut(j.g, at, c.zeros), cut(j.gateBefore, at, c.ones),
			c.scale, j.x[at.from:at.to], c.mean, c.slope, c.offset)
		if j.residual != nil {
			kernel.Axpby(dst, 1, mapped, 1, j.residual[at.from:at.to])
		}
		if j.gateAfter != nil {
			kernel.ReluGrad(dst, dst, j.gateAfter[at.from:at.to])
		}
	}
}

func deriveGo(dst, gated, g, gate, scale, x, mean, slope, offset []float32) {
	for i := range dst {
		v := g[i]
		if gate[i] <= 0 {
			v = 0
		}
		gated[i] = v
		dst[i] = scale[i]*v + slope[i]*(x[i]-mean[i]) + offset[i]
	}
}

package surrogate

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize"

	"github.com/optzoo/optzoo/host/store"
)

// kernel is the prior covariance of the warped score f:
//
//	k = signal²·Matérn₅⁄₂(r)·exp(−drift·|Δ log length|),  where r² = Σᵢ (Δxᵢ / scaleᵢ)²
//
// An observation adds the offset of its group, and noise.
type kernel struct {
	space                []store.Dimension
	steepness            Bowl
	signal, noise, drift float64
	scales               []float64
}

// The places of the kernel's parameters in a vector of their logarithms.
const (
	signalAt = iota
	noiseAt
	driftAt
	scalesAt
)

// The prior of a group's offset is wide, as little is known of it.
const offsetMean, offsetVariance = 1.0, 4

func newKernel(space []store.Dimension, bowl Bowl, logs []float64) kernel {
	k := kernel{space: space, steepness: bowl, signal: math.Exp(logs[signalAt]), noise: math.Exp(logs[noiseAt]), drift: math.Exp(logs[driftAt])}
	for _, scale := range logs[scalesAt:] {
		k.scales = append(k.scales, math.Exp(scale))
	}
	return k
}

// prior gives the mean and the deviation of the logarithm of each parameter. With so few trials they matter.
// These and the package's other constants were set on the development problems of peer/tuners.
func prior(space []store.Dimension) (means, deviations []float64) {
	means = []float64{signalAt: math.Log(1.3), noiseAt: math.Log(0.12), driftAt: math.Log(0.22)}
	deviations = []float64{signalAt: 0.5, noiseAt: 0.8, driftAt: 1}
	for _, d := range space {
		scale := 0.6 * math.Sqrt(float64(len(space))) // the more dimensions, the less each is likely to matter
		if d.Rate || len(space) == 1 {
			scale = 0.28
		}
		means, deviations = append(means, math.Log(scale)), append(deviations, 0.7)
	}
	return means, deviations
}

// Bowl is how steeply the prior mean of f rises toward the ends of each range.
type Bowl float64

// Whoever chose a range expected the best value well inside it. Centred says so, and Flat leaves it to the
// trials alone to show which hyperparameters matter.
const (
	Centred Bowl = 2.5
	Flat    Bowl = 0
)

func (k *kernel) bowl(x Position) (height float64) {
	for i, d := range k.space {
		if !d.Choice {
			height += float64(k.steepness) * (x[i] - 0.5) * (x[i] - 0.5)
		}
	}
	return height
}

// apart is (Δxᵢ / scaleᵢ)². Two choices are a whole range apart.
func (k *kernel) apart(a, b Position, i int) float64 {
	delta := a[i] - b[i]
	if k.space[i].Choice && delta != 0 {
		delta = 1
	}
	delta /= k.scales[i]
	return delta * delta
}

func (k *kernel) squaredDistance(a, b Position) (sum float64) {
	for i := range a {
		sum += k.apart(a, b, i)
	}
	return sum
}

// at gives the covariance, and its derivative in the logarithm of a scale over that dimension's apart.
func (k *kernel) at(a, b input) (covariance, slope float64) {
	r := math.Sqrt(5 * k.squaredDistance(a.x, b.x))
	decay := k.signal * k.signal * math.Exp(-r-k.drift*math.Abs(a.logLength-b.logLength))
	return (1 + r + r*r/3) * decay, 5. / 3 * (1 + r) * decay
}

// process is a Gaussian process that has seen some observations.
type process struct {
	kernel
	observations []observation
	factor       mat.Cholesky
	// residuals are y less the prior mean, and weights are K⁻¹ times them.
	residuals, weights *mat.VecDense
}

func condition(k kernel, observations []observation) *process {
	const leastNoise = 1e-6 // a variance that keeps K positive definite in float64
	n := len(observations)
	p := &process{kernel: k, observations: observations, residuals: mat.NewVecDense(n, nil), weights: mat.NewVecDense(n, nil)}
	gram := mat.NewSymDense(n, nil)
	for i, a := range observations {
		p.residuals.SetVec(i, a.y-offsetMean-k.bowl(a.x))
		for j, b := range observations[:i+1] {
			covariance, _ := k.at(a.input, b.input)
			if a.group == b.group {
				covariance += offsetVariance
			}
			if i == j {
				covariance += k.noise*k.noise + leastNoise
			}
			gram.SetSym(j, i, covariance)
		}
	}
	if !p.factor.Factorize(gram) {
		return nil
	}
	_ = p.factor.SolveVecTo(p.weights, p.residuals) // it reports only a poor condition, which leastNoise bounds
	return p
}

// mean is the posterior mean of f.
func (p *process) mean(at input) float64 {
	sum := p.bowl(at.x)
	for i, o := range p.observations {
		covariance, _ := p.at(at, o.input)
		sum += covariance * p.weights.AtVec(i)
	}
	return sum
}

// offset is the posterior mean of what a group adds to f.
func (p *process) offset(g group) float64 {
	sum := offsetMean
	for i, o := range p.observations {
		if o.group == g {
			sum += offsetVariance * p.weights.AtVec(i)
		}
	}
	return sum
}

// surprise is the negative logarithm of the observations' likelihood, less a constant.
func (p *process) surprise() float64 {
	return (mat.Dot(p.residuals, p.weights) + p.factor.LogDet()) / 2
}

// addGradient adds that of surprise in the logarithms of the kernel's parameters: ½ tr((K⁻¹ − wwᵀ) ∂K).
func (p *process) addGradient(gradient []float64) {
	var inverse mat.SymDense
	_ = p.factor.InverseTo(&inverse) // as in condition
	for i, a := range p.observations {
		for j, b := range p.observations[:i+1] {
			weight := inverse.At(j, i) - p.weights.AtVec(i)*p.weights.AtVec(j)
			if i == j {
				gradient[noiseAt] += weight * p.noise * p.noise
				weight /= 2
			}
			covariance, slope := p.at(a.input, b.input)
			gradient[signalAt] += weight * 2 * covariance
			gradient[driftAt] -= weight * covariance * p.drift * math.Abs(a.logLength-b.logLength)
			for d := range p.scales {
				gradient[scalesAt+d] += weight * slope * p.apart(a.x, b.x, d)
			}
		}
	}
}

// fitKernel finds the most probable parameters.
func fitKernel(space []store.Dimension, bowl Bowl, observations []observation) kernel {
	means, deviations := prior(space)
	// The search is over standard scores of the prior, in which the problem is well scaled.
	kernelAt := func(z []float64) kernel {
		logs := floats.MulTo(make([]float64, len(z)), z, deviations)
		floats.Add(logs, means)
		return newKernel(space, bowl, logs)
	}
	var last *process // gonum asks for a gradient just after the value at the same point
	problem := optimize.Problem{
		Func: func(z []float64) float64 {
			if last = condition(kernelAt(z), observations); last == nil {
				return math.Inf(1)
			}
			return last.surprise() + floats.Dot(z, z)/2
		},
		Grad: func(gradient, z []float64) {
			if clear(gradient); last != nil {
				last.addGradient(gradient)
			}
			floats.Mul(gradient, deviations)
			floats.Add(gradient, z)
		},
	}
	settings := &optimize.Settings{GradientThreshold: 0.1, FuncEvaluations: 25}
	// A line search that stalls is an error beside a result, and that result is still the best point found.
	result, _ := optimize.Minimize(problem, make([]float64, len(means)), settings, &optimize.BFGS{Linesearcher: &optimize.Backtracking{}})
	return kernelAt(result.X)
}

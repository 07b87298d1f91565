package model

import (
	"math"
	"math/rand/v2"

	"github.com/optzoo/optzoo/internal/usage"
)

func addRosenbrock(b *builder, name string, s *settings) error {
	b.startStage()
	block := b.biasOnly(name, 2, func(_ *rand.Rand, w []float32) { w[0], w[1] = 1, -1.5 })
	b.emit(step{op: Rosenbrock{}, params: b.reserve(2, block), out: flat(2)})
	return s.check()
}

// biasOnly declares n free parameters as a layer of fan-in 0 with a bias, an n × 1
// matrix. A preconditioner that is structured by layer is then a full one.
func (b *builder) biasOnly(name string, n int, start initializer) (block int) {
	b.nameVector(name+".weight", b.Size, n, 1)
	return b.declare(Block{Name: name, Rows: n, Cols: 1, Bias: true, Positions: 1}, start)
}

const (
	horizon     = 2   // the pendulum's, in seconds
	speedWeight = 0.1 // in its final cost (θ − π)² + 0.1 ω²
)

func addPendulum(b *builder, name string, s *settings) error {
	steps := s.integer("steps", required, 1, MaxLayers)
	if err := s.check(); err != nil {
		return err
	}
	if b.last.shape != flat(2) {
		return usage.Errorf("it takes an angle and a speed, [2], but gets %v", b.last.shape)
	}
	if b.length += steps; b.length > maxLength {
		return usage.Errorf("it takes the model past the limit of %d layers and time steps in all", maxLength)
	}
	var block int
	for t := range steps {
		b.startStage()
		if t == 0 {
			block = b.biasOnly(name, steps, constant(0))
		}
		op := PendulumStep{Time: t, Steps: steps, Dt: horizon / float64(steps), AngleScale: 1, SpeedScale: 1}
		if t == steps-1 {
			op.Goal, op.AngleScale, op.SpeedScale = math.Pi, math.Sqrt2, math.Sqrt(2*speedWeight)
		}
		b.emit(step{op: op, params: b.reserve(1, block), out: flat(2)})
	}
	return nil
}

package nn

import (
	"math"

	"github.com/optzoo/optzoo/internal/usage"
)

const (
	gravity     = 10
	friction    = 0.01
	horizon     = 2   // seconds
	speedWeight = 0.1 // in the final cost (θ − π)² + 0.1 ω²
)

func addPendulum(b *builder, name string, s *settings) error {
	steps := s.integer("steps", required, 1, MaxLayers)
	if err := s.check(); err != nil {
		return err
	}
	if b.head.shape != flat(2) {
		return usage.Errorf("it takes an angle and a speed, [2], but gets %v", b.head.shape)
	}
	if b.links += steps; b.links > maxLinks {
		return usage.Errorf("it takes the model past the limit of %d layers and time steps in all", maxLinks)
	}
	var block int
	for t := range steps {
		b.startStage()
		if t == 0 {
			block = b.biasOnly(name, steps, constant(0))
		}
		op := swing{time: t, steps: steps, dt: horizon / float64(steps), angleScale: 1, speedScale: 1}
		if t == steps-1 {
			op.goal, op.angleScale, op.speedScale = math.Pi, math.Sqrt2, math.Sqrt(2*speedWeight)
		}
		b.emit(step{op: op, params: b.reserve(1, block), out: flat(2)})
	}
	return nil
}

// swing is one explicit Euler step of a pendulum at angle θ and speed ω, under its
// one parameter, the torque u:
//
//	θ′ = θ + dt·ω
//	ω′ = ω + dt·(u − 10 sin θ − 0.01 ω)
//
// The last step shifts and scales its outputs, so that their mean square is the cost.
type swing struct {
	constantInput
	time, steps                  int
	dt                           float64
	goal, angleScale, speedScale float64
}

func (s swing) forward(f *frame) bool {
	torque := float64(f.w[0])
	for i := 0; i < len(f.y); i += 2 {
		angle, speed := float64(f.x[i]), float64(f.x[i+1])
		acceleration := torque - gravity*math.Sin(angle) - friction*speed
		f.y[i] = float32(s.angleScale * (angle + s.dt*speed - s.goal))
		f.y[i+1] = float32(s.speedScale * (speed + s.dt*acceleration))
	}
	return false
}

func (s swing) backward(f *frame, dy, dw, dx []float32) {
	var dTorque float64
	for i := 0; i < len(dy); i += 2 {
		dAngle, dSpeed := s.angleScale*float64(dy[i]), s.speedScale*float64(dy[i+1])
		dTorque += s.dt * dSpeed
		if dx != nil {
			dx[i] = float32(dAngle - s.dt*gravity*math.Cos(float64(f.x[i]))*dSpeed)
			dx[i+1] = float32(s.dt*dAngle + (1-s.dt*friction)*dSpeed)
		}
	}
	if dw != nil {
		dw[0] = float32(dTorque)
	}
}

func (s swing) tangent(f *frame, dw, dx, dy []float32) {
	var dTorque, dAngle, dSpeed float64
	if dw != nil {
		dTorque = float64(dw[0])
	}
	for i := 0; i < len(dy); i += 2 {
		if dx != nil {
			dAngle, dSpeed = float64(dx[i]), float64(dx[i+1])
		}
		dAcceleration := dTorque - gravity*math.Cos(float64(f.x[i]))*dAngle - friction*dSpeed
		dy[i] = float32(s.angleScale * (dAngle + s.dt*dSpeed))
		dy[i+1] = float32(s.speedScale * (dSpeed + s.dt*dAcceleration))
	}
}

func (s swing) saveSignals(f *frame, dy, signals []float32) {
	for row := range f.rows {
		signals[row*s.steps+s.time] = float32(s.dt * s.speedScale * float64(dy[2*row+1]))
	}
}

package nn

import (
	"math"

	"github.com/optzoo/optzoo/host/task/model"
)

const (
	gravity  = 10
	friction = 0.01
)

type pendulumStep struct {
	model.PendulumStep
	constantInput
}

func (s pendulumStep) forward(f *frame) bool {
	torque := float64(f.w[0])
	for i := 0; i < len(f.y); i += 2 {
		angle, speed := float64(f.x[i]), float64(f.x[i+1])
		acceleration := torque - gravity*math.Sin(angle) - friction*speed
		f.y[i] = float32(s.AngleScale * (angle + s.Dt*speed - s.Goal))
		f.y[i+1] = float32(s.SpeedScale * (speed + s.Dt*acceleration))
	}
	return false
}

func (s pendulumStep) backward(f *frame, dy, dw, dx []float32) {
	var dTorque float64
	for i := 0; i < len(dy); i += 2 {
		dAngle, dSpeed := s.AngleScale*float64(dy[i]), s.SpeedScale*float64(dy[i+1])
		dTorque += s.Dt * dSpeed
		if dx != nil {
			dx[i] = float32(dAngle - s.Dt*gravity*math.Cos(float64(f.x[i]))*dSpeed)
			dx[i+1] = float32(s.Dt*dAngle + (1-s.Dt*friction)*dSpeed)
		}
	}
	if dw != nil {
		dw[0] = float32(dTorque)
	}
}

func (s pendulumStep) tangent(f *frame, dw, dx, dy []float32) {
	var dTorque, dAngle, dSpeed float64
	if dw != nil {
		dTorque = float64(dw[0])
	}
	for i := 0; i < len(dy); i += 2 {
		if dx != nil {
			dAngle, dSpeed = float64(dx[i]), float64(dx[i+1])
		}
		dAcceleration := dTorque - gravity*math.Cos(float64(f.x[i]))*dAngle - friction*dSpeed
		dy[i] = float32(s.AngleScale * (dAngle + s.Dt*dSpeed))
		dy[i+1] = float32(s.SpeedScale * (dSpeed + s.Dt*dAcceleration))
	}
}

func (s pendulumStep) saveSignals(f *frame, dy, signals []float32) {
	for row := range f.rows {
		signals[row*s.Steps+s.Time] = float32(s.Dt * s.SpeedScale * float64(dy[2*row+1]))
	}
}

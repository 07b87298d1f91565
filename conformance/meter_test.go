package conformance

import (
	"time"

	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/host/engine/native"
)

// reading is what a meter has seen. Operations are those that must be done: a symmetric product has half.
type reading struct {
	operations float64
	model      time.Duration
}

// meter is an engine that counts an optimizer's arithmetic, and times it apart from the model's passes.
type meter struct {
	engine.Engine
	reading
}

func (m *meter) open(config engine.Config) (_ engine.Engine, err error) {
	m.Engine, err = native.Provider{}.Open(config)
	return m, err
}

// chargeModel counts the time until its result is called as the model's, without that of earlier commands.
func (m *meter) chargeModel() (stop func()) {
	m.Wait()
	start := time.Now()
	return func() {
		m.Wait()
		m.model += time.Since(start)
	}
}

func (m *meter) MatMul(dst, x, y engine.Tensor, a, b engine.Number, mixed bool) {
	m.operations += 2 * float64(dst.Size()) * float64(x.Cols)
	m.Engine.MatMul(dst, x, y, a, b, mixed)
}

func (m *meter) Gram(dst, x engine.Tensor, a, b engine.Number, mixed bool) {
	m.operations += float64(dst.Size()+dst.Rows) * float64(x.Cols)
	m.Engine.Gram(dst, x, a, b, mixed)
}

// QR counts Householder's 2rc² − 2c³/3 for the reflectors, and as much again for Q.
func (m *meter) QR(ok engine.Scalar, q, x engine.Tensor) {
	r, c := float64(x.Rows), float64(x.Cols)
	m.operations += 4 * c * c * (r - c/3)
	m.Engine.QR(ok, q, x)
}

func (m *meter) Forward(f engine.Forward) engine.Pass {
	defer m.chargeModel()()
	return m.Engine.Forward(f)
}

func (m *meter) Backward(p engine.Pass, dOutput, dParams, dInput engine.Tensor, keepSignals bool) {
	defer m.chargeModel()()
	m.Engine.Backward(p, dOutput, dParams, dInput, keepSignals)
}

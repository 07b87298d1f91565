package main

import (
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"time"

	"github.com/optzoo/optzoo/sdk"
)

// faultStep is where the odd plugin does what $ODD_FAULT says. A fault is no setting, and so no part of a key.
const faultStep = 20

func serveOddPlugin() {
	newOdd := func() sdk.Optimizer { return &odd{lr: 0.02} }
	sdk.Serve(sdk.Plugin{Name: "odd", Optimizers: []sdk.Definition{
		{Name: "odd", Summary: "momentum, with tricks", New: newOdd},
		{Name: "outsider", Summary: "the same, with state of its own", New: newOdd, ExternalState: true},
	}})
}

// oddFlag gives bench the odd plugin.
func (d desk) oddFlag() string { return "--plugin=" + d.program("odd-plugin") }

func (d desk) program(name string) string {
	path, err := exec.LookPath(name)
	d.must(err)
	return path
}

// odd keeps state of each kind that a resumed trial must get back: a tensor, a scalar and a Go field.
type odd struct {
	lr, drag float64
	trick    string

	velocity sdk.Tensor
	shrink   sdk.Scalar
	calls    uint64
}

func (o *odd) Declare(h *sdk.Hyperparameters) {
	h.Float(&o.lr, "lr", "step size").Above(0).SearchLog(1e-4, 100)
	h.Float(&o.drag, "drag", "loss of momentum").AtLeast(0).Search(0, 0.5)
	h.Choice(&o.trick, "trick", "what else to do", "none", "draw", "refuse", "endless")
}

func (o *odd) Setup(s *sdk.Setup) {
	if o.trick == "refuse" {
		s.Refuse("it doesn't like this task")
	}
	o.velocity, o.shrink = s.StateLike("velocity", s.Params()), s.StateScalar("shrink", 1.0)
}

func (o *odd) Step(s *sdk.Step) {
	if s.T == faultStep {
		misbehave(s, os.Getenv("ODD_FAULT"))
	}
	o.calls++
	o.velocity.Assign(o.velocity.Times(0.9 - o.drag).Plus(s.Gradient()))
	switch o.trick {
	case "draw":
		s.Normal(3, 3)
		s.ExtraBatch(1).Loss(s.Params())
		s.Batch().SampledLossAt(s.Batch().Predict(s.Params()))
	case "endless":
		s.Repeat(100_000, func() { s.Repeat(100_000, func() { s.Gradient() }) })
	}
	o.shrink.Set(o.shrink.Times(0.99))
	rate := o.shrink.Times(o.lr / (1 + float64(o.calls)/100))
	s.Record("lr", rate)
	s.Params().Assign(s.Params().Minus(o.velocity.Times(rate)))
}

func misbehave(s *sdk.Step, fault string) {
	switch fault {
	case "size":
		s.Zeros(-1, 1)
	case "shape":
		s.Batch().LossAt(s.Params())
	case "panic":
		panic("the odd plugin's last words")
	case "exit":
		os.Exit(3)
	case "flood":
		for {
			fmt.Fprintf(os.Stderr, "%4000s\n", "chatter")
		}
	case "hang":
		_ = os.WriteFile("hung.pid", []byte(strconv.Itoa(os.Getpid())+"\n"), 0o666)
		time.Sleep(time.Hour)
	}
}

func (o *odd) MarshalBinary() ([]byte, error) { return binary.AppendUvarint(nil, o.calls), nil }

func (o *odd) UnmarshalBinary(blob []byte) error {
	o.calls, _ = binary.Uvarint(blob)
	return nil
}

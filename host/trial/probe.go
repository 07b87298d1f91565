package trial

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite/probe"
	"github.com/optzoo/optzoo/host/task"
	"github.com/optzoo/optzoo/host/task/data"
	"github.com/optzoo/optzoo/host/task/model"
	"github.com/optzoo/optzoo/internal/finite"
	"github.com/optzoo/optzoo/internal/spec"
	"github.com/optzoo/optzoo/internal/usage"
)

// Probe is a suite's probe, with the optimizer that fits the curve found and its settings resolved.
type Probe struct {
	probe.Spec
	Fitter   *plugin.Optimizer
	Settings map[string]string
}

// NewProbe checks that the problem is a curve, and finds the optimizer that fits it.
func NewProbe(ctx context.Context, given probe.Spec, problem *task.Problem, catalog *plugin.Catalog) (*Probe, error) {
	if problem.Layout().Inputs != 1 || problem.Layout().Outputs != 1 || problem.Loss != model.MSE {
		return nil, usage.Errorf("a probe needs a task with one input, one output and the loss mse")
	}
	fitter, settings, err := Untuned(ctx, given.Fit, problem.Task, catalog)
	if err != nil {
		return nil, err
	}
	return &Probe{Spec: given, Fitter: fitter, Settings: settings}, nil
}

// describe gives all that determines the probe, for a key.
func (p *Probe) describe() string {
	if p == nil {
		return ""
	}
	fit := spec.Spec{Name: p.Fitter.Name, Settings: p.Settings}
	return fmt.Sprintf("at %v, shift %v, after %d steps of %v (numerics %s)", p.At, p.Shift, p.FitSteps, fit, p.Fitter.Numerics)
}

// probe fits the curve, trains on one example off it, and records the curve before and after.
func (r *run) probe(ctx context.Context) error {
	var all data.Batch
	var picture *probe.Picture
	var fitted engine.Weights
	r.Problem.Train.Read(0, r.Problem.Train.Len(), &all)
	err := r.fit(ctx, func(model engine.Predictor, at engine.Weights) error {
		picture = r.Probe.Begin(all.Inputs, curve(model))
		fitted = engine.Weights{Params: slices.Clone(at.Params), Buffers: slices.Clone(at.Buffers)}
		return nil
	})
	if err != nil {
		return err
	}

	inputs, targets := picture.Batches(all.Inputs, all.Targets)
	r.trainedOn = r.Problem.TrainedOn(inputs, targets, all.Rows)
	r.init = func(params, buffers []float32) error {
		copy(params, fitted.Params)
		copy(buffers, fitted.Buffers)
		return nil
	}
	if err := r.train(ctx); err != nil {
		return err
	}
	last, err := r.weights(ctx)
	if err != nil {
		return err
	}
	picture.Complete(curve(r.evaluator().At(last)))
	if sum := floats.Sum(picture.Change()); !finite.Is(sum) {
		return r.diverged(sum)
	}
	r.Result.Probe = picture
	return nil
}

// fit trains the model on the task as any trial would.
func (r *run) fit(ctx context.Context, trained func(engine.Predictor, engine.Weights) error) error {
	fitting := Trial{Problem: r.Problem, Engine: r.Engine, Optimizer: r.Probe.Fitter, Plan: r.Plan, Limits: r.Limits, Sharing: r.Sharing, Trained: trained}
	fitting.Settings, fitting.Steps, fitting.Points = r.Probe.Settings, r.Probe.FitSteps, 1
	fitting.TimeBudget, fitting.Watch = 0, false
	result, err := fitting.Run(ctx)
	if err != nil || result.Status == store.OK {
		return err
	}
	r.Result.Stderr = result.Stderr
	return &ending{result.Status, "while the curve was being fitted: " + result.Cause}
}

func curve(model engine.Predictor) probe.Curve {
	return func(x float64) float64 { return float64(model.Predict([]float32{float32(x)}, 1)[0]) }
}

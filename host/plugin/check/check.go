// Package check tests a plugin through its real process. It is the suite of
// `bench plugin check`, and of the bundled optimizers' own tests.
package check

import (
	"context"
	"errors"
	"iter"

	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/host/plugin"
)

// Status is a check's verdict.
type Status string

// The verdicts.
const (
	Passed  Status = "ok"
	Skipped Status = "skip" // the optimizer says that it does not apply
	Warned  Status = "warn" // the plugin works, but not on every kind of task
	Failed  Status = "FAIL"
)

// Result is what one check found.
type Result struct {
	// Optimizer is empty for a check of the plugin as a whole.
	Optimizer, Check string
	Status           Status
	// Unless the check passed: what happened, the end of a crashed plugin's output, and what to do.
	Reason, Output, Fix string
}

const (
	handshakeFix = "The program must call Serve, from an SDK of this bench's protocol version."

	descriptionFix = "Give each optimizer and hyperparameter a name of its own, and keep each default and search range within its limits."

	refusalFix = "See the reasons above. At its default settings, Setup must accept a small dense or convolutional model."

	crashFix = "Fix the fault named above; OPTZOO_PLUGIN_LOG=1 shows all that the plugin prints."
)

// Plugin checks a plugin's handshake and description, and then each of its
// optimizers. It stops early once ctx is done.
func Plugin(ctx context.Context, source plugin.Source, open engine.Opener) iter.Seq[Result] {
	return func(yield func(Result) bool) {
		optimizers, err := plugin.Describe(ctx, source)
		if ctx.Err() != nil {
			return
		}
		if _, silent := errors.AsType[*plugin.Crash](err); silent {
			yield(judge("handshake", err, handshakeFix))
			return
		}
		if !yield(judge("handshake", nil, "")) || !yield(judge("description", err, descriptionFix)) {
			return
		}
		for _, optimizer := range optimizers {
			for result := range Optimizer(ctx, optimizer, open) {
				if !yield(result) {
					return
				}
			}
		}
	}
}

// subject is an optimizer, and the engine that it is checked on.
type subject struct {
	*plugin.Optimizer
	open engine.Opener
}

// Optimizer checks one optimizer, at its default settings. It stops early once
// ctx is done, or if the optimizer can't get through the first and simplest run.
func Optimizer(ctx context.Context, optimizer *plugin.Optimizer, open engine.Opener) iter.Seq[Result] {
	return func(yield func(Result) bool) {
		tested := false
		for i, c := range checks {
			err := c.run(ctx, subject{optimizer, open})
			if ctx.Err() != nil {
				return
			}
			result := judge(c.name, err, c.fix)
			result.Optimizer = optimizer.Name
			if c.advisory && result.Status == Failed {
				result.Status = Warned
			}
			if _, crashed := errors.AsType[*plugin.Crash](err); crashed && i == 0 {
				result.Fix = crashFix
				yield(result)
				return
			}
			if !yield(result) {
				return
			}
			tested = tested || result.Status != Skipped
		}
		if !tested {
			yield(Result{
				Optimizer: optimizer.Name, Check: "applicability", Status: Failed,
				Reason: "it applied to none of the models, so nothing was tested", Fix: refusalFix,
			})
		}
	}
}

func judge(check string, err error, fix string) Result {
	if err == nil {
		return Result{Check: check, Status: Passed}
	}
	if refusal, ok := errors.AsType[*plugin.NotApplicable](err); ok {
		return Result{Check: check, Status: Skipped, Reason: refusal.Reason}
	}
	result := Result{Check: check, Status: Failed, Reason: err.Error(), Fix: fix}
	if crash, ok := errors.AsType[*plugin.Crash](err); ok {
		result.Output = crash.Stderr
	}
	return result
}

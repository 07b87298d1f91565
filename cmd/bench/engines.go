package main

import (
	"cmp"
	"context"
	"regexp"
	"slices"

	"github.com/spf13/cobra"

	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/host/engine/native"
	"github.com/optzoo/optzoo/host/engine/torch"
	"github.com/optzoo/optzoo/host/task"
	"github.com/optzoo/optzoo/internal/usage"
)

// engineFlags holds what the user has said of engines. It starts PyTorch once, for the first task that needs it.
type engineFlags struct {
	// An empty Name leaves the engine to the device and the task.
	engine.Choice
	// elsewhere says that the trials run on other machines, so that this one need not have the device.
	elsewhere bool
	started   engine.Provider
}

var engineNames = []string{native.Name, torch.Name}

func (e *engineFlags) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&e.Name, "engine", "", "what computes: native or torch (default: native, unless the task or the device needs torch)")
	flags.StringVar(&e.Device, "device", "", "where PyTorch computes: cpu, cuda or cuda:N (default: cpu)")
	flags.BoolVar(&e.TF32, "tf32", false, "let a GPU multiply in TF32, which is faster and less exact")
	completeChoices(cmd, "engine", engineNames)
	completeChoices(cmd, "device", []string{"cpu", "cuda"})
	addCheck(cmd, e.check)
}

var deviceName = regexp.MustCompile(`^(cpu|cuda(:(0|[1-9]\d{0,3}))?)?$`)

// check refuses what no machine could do. Its error is a usage error.
func (e *engineFlags) check() error {
	switch {
	case e.Name != "" && !slices.Contains(engineNames, e.Name):
		return usage.Unknown("engine", e.Name, engineNames)
	case !deviceName.MatchString(e.Device):
		return usage.Unknown("device", e.Device, []string{"cpu", "cuda", "cuda:N"})
	case e.onGPU() && e.Name == native.Name:
		return usage.Errorf("the native engine runs only on the CPU; --device %s needs --engine torch", e.Device)
	case e.TF32 && !e.onGPU():
		return usage.Errorf("--tf32 is for a GPU; add --device cuda")
	}
	return nil
}

func (e *engineFlags) onGPU() bool { return e.Device != "" && e.Device != "cpu" }

// onlyTorch reports whether every task runs on PyTorch.
func (e *engineFlags) onlyTorch() bool { return e.Name == torch.Name || e.onGPU() }

// choose is an engine.Chooser. The task may be nil.
func (e *engineFlags) choose(ctx context.Context, t *task.Task) (engine.Provider, error) {
	needsPython := t != nil && t.NeedsPython()
	switch {
	case needsPython && e.Name == native.Name:
		return nil, usage.Errorf("task %s names a Python function, which the native engine can't run; leave out --engine", t.Name)
	case !needsPython && !e.onlyTorch():
		return native.Provider{}, nil
	case e.started == nil:
		started, err := torch.Start(ctx, torch.Options{Device: cmp.Or(e.Device, "cpu"), TF32: e.TF32, Elsewhere: e.elsewhere})
		if err != nil {
			return nil, err
		}
		e.started = started
	}
	return e.started, nil
}

// close ends PyTorch, if it was started.
func (e *engineFlags) close() {
	if e.started != nil {
		e.started.Close()
	}
}

// startEngine is an engine.Starter.
func startEngine(ctx context.Context, choice engine.Choice) (engine.Provider, error) {
	return (&engineFlags{Choice: choice}).choose(ctx, nil)
}

package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/optzoo/optzoo/cmd/bench/internal/speed"
	"github.com/optzoo/optzoo/internal/hardware"
	"github.com/optzoo/optzoo/internal/usage"
)

func (a *app) speedCommand() *cobra.Command {
	const maxSeconds = 3600
	var threads int
	var seconds float64
	var precision string
	cmd := &cobra.Command{
		Use:   "speed CASE...",
		Short: "Time kernels and training steps",
		Long: "Speed prints one JSON object, with the median seconds of each case:\n\n" +
			"  gemm:MxNxK       a matrix product\n" +
			"  eigh:N           a symmetric eigendecomposition\n" +
			"  cholinv:N        the inverse of a positive definite matrix\n" +
			"  step:TASK:SPEC   a training step through the optimizer's plugin, on random data\n" +
			"  peak             not seconds: the most operations a second that the cores can do\n\n" +
			"--precision applies to steps, products and the peak.",
		Example:           "  bench speed gemm:1024x1024x1024 step:mnist-mlp:sgdm step:mnist-mlp:kfac:inverse_every=20",
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	cmd.RunE = working(func(ctx context.Context, cases []string) error {
		if !(seconds >= 0 && seconds <= maxSeconds) {
			return usage.Errorf("--seconds is %v; it must be from 0 to %d", seconds, maxSeconds)
		}
		return a.speed(ctx, cases, precision, cmp.Or(threads, hardware.Threads()), time.Duration(seconds*float64(time.Second)))
	})
	countFlag(cmd, &threads, "threads", 1, maxThreads, "threads to use (default: the cores)")
	cmd.Flags().Float64Var(&seconds, "seconds", 1.5, "time to spend on each case")
	addPrecisionFlag(cmd, &precision)
	a.engines.addFlags(cmd)
	return cmd
}

func (a *app) speed(ctx context.Context, names []string, precision string, threads int, budget time.Duration) error {
	catalog, err := a.catalog()
	if err != nil {
		return err
	}
	cases := make([]speed.Case, len(names))
	for i, name := range names {
		if kind, _, _ := strings.Cut(name, ":"); kind != "step" && a.engines.onlyTorch() {
			return usage.Errorf("%s: the PyTorch engine is timed only in steps, as in step:mnist-mlp:sgdm", usage.Quote(name))
		}
		if cases[i], err = speed.Parse(ctx, name, precision, catalog, a.engines.choose); err != nil {
			return err
		}
	}
	figures := map[string]float64{}
	for i, name := range names {
		if figures[name], err = cases[i](ctx, threads, budget); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return json.NewEncoder(a.stdout).Encode(figures)
}

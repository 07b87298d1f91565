package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/host/plugin/check"
)

func (a *app) pluginCheckCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check PATH",
		Short: "Test a plugin, and say how to fix each failure",
		Long: "Check tests a plugin's handshake and description, then each of its optimizers at their default settings:\n" +
			"descent on a convex problem, repeatability, resume, zero gradients, odd shapes, convolutions, 16 bits and a clean exit.\n" +
			"It also warns of a hyperparameter that is searched, and changes nothing.",
		Example: "  bench plugin check ./optzoo-plugin-mine",
		Args:    cobra.ExactArgs(1),
		RunE:    working(func(ctx context.Context, args []string) error { return a.checkPlugin(ctx, args[0]) }),
	}
	a.engines.addFlags(cmd)
	return cmd
}

func (a *app) checkPlugin(ctx context.Context, path string) error {
	source, err := plugin.At(path)
	if err != nil {
		return err
	}
	provider, err := a.engines.choose(ctx, nil)
	if err != nil {
		return err
	}
	counts, all, name := map[check.Status]int{}, 0, ""
	for result := range check.Plugin(ctx, source, provider.Open) {
		printCheck(a.stdout, result)
		counts[result.Status]++
		all++
		name = cmp.Or(name, result.Optimizer)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if failed := counts[check.Failed]; failed > 0 {
		return fmt.Errorf("%s failed %d of %d checks", path, failed, all)
	}
	// A name that is taken would only show at the first run.
	a.pluginPaths = append(a.pluginPaths, path)
	if _, err := a.optimizers(ctx); err != nil {
		return err
	}
	fmt.Fprintf(a.stdout, "\n%d of %d checks passed, and none failed. Try: bench run quick --plugin %s --opt %s --opt adam\n",
		counts[check.Passed], all, path, name)
	return nil
}

func printCheck(w io.Writer, result check.Result) {
	name := result.Check
	if result.Optimizer != "" {
		name = result.Optimizer + ": " + name
	}
	fmt.Fprintf(w, "%-4s  %s\n", result.Status, name)
	indent := func(prefix, text string) {
		for line := range strings.Lines(strings.TrimSpace(text)) {
			fmt.Fprintf(w, "      %s%s\n", prefix, oneLine(strings.TrimRight(line, "\r\n")))
		}
	}
	indent("", result.Reason)
	indent("| ", result.Output)
	indent("To fix: ", result.Fix)
}

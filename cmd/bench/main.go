// Bench trains models with optimizers that run as plugins, and says which is better and how sure that is.
//
// Run `bench help` for its commands, or see docs/commands.md.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"time"

	"github.com/spf13/cobra"

	"github.com/optzoo/optzoo/host/report/document"
	"github.com/optzoo/optzoo/host/trial"
	"github.com/optzoo/optzoo/internal/hardware"
	"github.com/optzoo/optzoo/internal/interrupt"
	"github.com/optzoo/optzoo/internal/subprocess"
	"github.com/optzoo/optzoo/internal/usage"
)

// The exit codes.
const (
	exitFailed = 1 // the work failed
	exitUsage  = 2 // the call or a file was wrong
)

func main() {
	subprocess.PreventStalls()
	os.Exit(bench(os.Args[1:], os.Stdout, os.Stderr))
}

// app holds what the commands share.
type app struct {
	args           []string
	stdout, stderr io.Writer
	// meter writes progress and messages to stderr.
	meter   *meter
	engines engineFlags
	// The flags that every command takes.
	pluginPaths []string
	offline     bool
}

// bench runs a command line, and returns its exit code.
func bench(args []string, stdout, stderr io.Writer) int {
	a := &app{args: args, stdout: stdout, stderr: stderr, meter: newMeter(stderr)}
	defer a.engines.close()
	root := a.rootCommand()
	understood := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups(), hardware.CheckISA())
		understood = err == nil
		return err
	}

	cmd, err := root.ExecuteContextC(context.Background())
	if err == nil {
		return 0
	}
	fmt.Fprintf(stderr, "bench: %v\n", err)
	if !understood {
		fmt.Fprintf(stderr, "See `%s --help`.\n", cmd.CommandPath())
	}
	if !understood || usage.Is(err) {
		return exitUsage
	}
	return exitFailed
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "bench",
		Short:         "Compare optimizers on equal terms",
		Example:       "  bench run quick\n  bench train mnist-small --opt adam:lr=1e-3",
		Version:       trial.BenchVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetArgs(a.args)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	flags := root.PersistentFlags()
	flags.StringArrayVar(&a.pluginPaths, "plugin", nil, "also use the optimizers of the plugin at `PATH` (repeatable)")
	flags.BoolVar(&a.offline, "offline", false, "download nothing")
	root.AddCommand(
		a.listCommand(),
		a.trainCommand(),
		a.runCommand(),
		a.scoreCommand(),
		a.reportCommand(),
		a.compareCommand(),
		a.speedCommand(),
		a.dataCommand(),
		a.pluginCommand(),
		a.servePluginCommand(),
		a.serveLoopCommand(),
		a.slurmTaskCommand(),
	)
	return root
}

// warn shows a warning on one line, whatever the files that it quotes hold.
func (a *app) warn(text string) { a.meter.say("warning: " + document.Printable(text)) }

var errInterrupted = errors.New("interrupted")

// working adapts a command that has something to save or undo when a signal comes. The others just die of it.
func working(work func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		// The heap is mostly data and activations, which hold no pointers, so
		// collections are cheap. At the default, garbage would double the memory used.
		debug.SetGCPercent(25)

		ctx := interrupt.Notify(cmd.Context(), func() { abandon(cmd.ErrOrStderr()) })
		err := work(ctx, args)
		if err != nil && ctx.Err() != nil {
			return errInterrupted
		}
		return err
	}
}

// abandon ends the process under work that is deaf to its context, such as a read from a stalled file system.
// Whatever is stored survives that, as it does `kill -9`.
func abandon(stderr io.Writer) {
	time.AfterFunc(time.Second, func() { os.Exit(exitFailed) }) // standard error may be what has stalled
	fmt.Fprintf(stderr, "bench: %v\n", errInterrupted)
	os.Exit(exitFailed)
}

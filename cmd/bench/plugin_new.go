package main

import (
	"fmt"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/optzoo/optzoo/cmd/bench/internal/scaffold"
	"github.com/optzoo/optzoo/host/trial"
	"github.com/optzoo/optzoo/internal/interpreter"
	"github.com/optzoo/optzoo/internal/usage"
	"github.com/optzoo/optzoo/plugins"
	"github.com/optzoo/optzoo/sdk"
)

func (a *app) pluginNewCommand() *cobra.Command {
	var language, checkout string
	cmd := &cobra.Command{
		Use:               "new NAME",
		Short:             "Start a plugin in a new folder",
		Long:              "New writes a folder NAME, with a working optimizer of that name, its test and a README.",
		Example:           "  bench plugin new mine\n  bench plugin new mine --lang python --sdk ~/optzoo",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(_ *cobra.Command, args []string) error { return a.newPlugin(args[0], language, checkout) },
	}
	cmd.Flags().StringVar(&language, "lang", "go", "the plugin's `LANGUAGE`: go or python")
	cmd.Flags().StringVar(&checkout, "sdk", "", "take the SDK from the checkout of optzoo at `PATH` (default: what this bench was built from)")
	completeChoices(cmd, "lang", scaffold.Languages())
	_ = cmd.MarkFlagDirname("sdk")
	return cmd
}

func (a *app) newPlugin(name, language, checkout string) error {
	for _, p := range plugins.All() {
		if slices.ContainsFunc(p.Optimizers, func(d sdk.Definition) bool { return d.Name == name }) {
			return usage.Errorf("a bundled optimizer is named %q; choose another name, such as my-%s", name, name)
		}
	}
	source, err := chooseSDK(checkout)
	if err != nil {
		return err
	}
	p := scaffold.Plugin{Name: name, Language: language, SDK: source, Python: interpreter.Chosen()}
	if err := p.Write("."); err != nil {
		return err
	}
	fmt.Fprintf(a.stdout, "Wrote %s, on %v. Next:\n\n  cd %s\n  %s\n", name, source, name, strings.Join(p.Commands(), "\n  "))
	if language == "python" && p.Python != "" {
		fmt.Fprintf(a.stdout, "\nIt runs under %s.\n", p.Python)
	} else if language == "python" && source.Checkout != "" {
		fmt.Fprintln(a.stdout, "\nIf python3 already has grpcio, protobuf and NumPy, there is nothing to install: go straight to the check.")
	}
	return nil
}

// chooseSDK prefers the given checkout, then whatever this bench was built from, then the latest version.
func chooseSDK(checkout string) (scaffold.SDK, error) {
	if checkout != "" {
		return scaffold.Local(checkout)
	}
	if trial.Release != "" {
		return scaffold.SDK{Version: trial.Release}, nil
	}
	var built debug.Module
	if build, ok := debug.ReadBuildInfo(); ok {
		built = build.Main
	}
	if built.Sum != "" { // only a module that was downloaded has a checksum
		return scaffold.SDK{Version: built.Version}, nil
	}
	if _, thisFile, _, _ := runtime.Caller(0); filepath.IsAbs(thisFile) {
		if local, err := scaffold.Local(filepath.Join(filepath.Dir(thisFile), "..", "..")); err == nil {
			return local, nil
		}
	}
	// The checkout has gone, as pip's does, but Go has made a version of its tag or commit.
	return scaffold.SDK{Version: strings.TrimSuffix(strings.TrimPrefix(built.Version, "(devel)"), "+dirty")}, nil
}

package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/optzoo/optzoo/cmd/bench/internal/loop"
	"github.com/optzoo/optzoo/host/engine/torch"
)

func (a *app) serveLoopCommand() *cobra.Command {
	var version int
	cmd := &cobra.Command{
		Use:    "serve-loop",
		Short:  "Run an optimizer for the optzoo.torch.Optimizer that started this bench",
		Hidden: true,
		Args:   cobra.NoArgs,
	}
	cmd.RunE = working(func(ctx context.Context, _ []string) error {
		catalog, err := a.catalog()
		if err != nil {
			return err
		}
		return loop.Serve(ctx, torch.NewLink(cmd.InOrStdin(), a.stdout), version, catalog)
	})
	cmd.Flags().IntVar(&version, "speaks", loop.Version, "the version of the conversation")
	return cmd
}

package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/internal/usage"
	"github.com/optzoo/optzoo/plugins"
	"github.com/optzoo/optzoo/sdk"
)

const servePlugin = "serve-plugin"

// bundled lists the plugins that bench serves by starting itself again.
func bundled() ([]plugin.Source, error) {
	self, err := plugin.Self()
	if err != nil {
		return nil, err
	}
	var sources []plugin.Source
	for _, p := range plugins.All() {
		sources = append(sources, plugin.Source{Path: self, Args: []string{servePlugin, p.Name}, Bundled: true})
	}
	return sources, nil
}

// catalog knows the bundled optimizers, those of --plugin, and those on PATH.
func (a *app) catalog() (*plugin.Catalog, error) {
	sources, err := bundled()
	if err != nil {
		return nil, err
	}
	return plugin.NewCatalog(sources, a.pluginPaths), nil
}

// optimizers lists those of the catalog.
func (a *app) optimizers(ctx context.Context) ([]*plugin.Optimizer, error) {
	catalog, err := a.catalog()
	if err != nil {
		return nil, err
	}
	return catalog.All(ctx)
}

func (a *app) servePluginCommand() *cobra.Command {
	return &cobra.Command{
		Use:    servePlugin + " NAME",
		Short:  "Serve a bundled plugin to the bench that started this one",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			p, err := usage.Find("plugin", args[0], plugins.All(), func(p sdk.Plugin) string { return p.Name })
			if err == nil {
				sdk.Serve(p)
			}
			return err
		},
	}
}

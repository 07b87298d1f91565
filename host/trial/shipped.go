package trial

import (
	"context"
	"fmt"
	"slices"

	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/host/spec"
	"github.com/optzoo/optzoo/host/task"
	"github.com/optzoo/optzoo/host/usage"
)

// Shipped lays the settings of an optimizer's spec over those that the task ships for it.
func Shipped(t *task.Task, optimizer spec.Spec) spec.Spec {
	return spec.Spec{Name: optimizer.Name, Settings: t.Shipped(optimizer.Name)}.With(optimizer.Settings)
}

// CheckShipped looks for unknown names in a task's [optimizers] table. One that seems meant for an optimizer
// about to run without settings is an error. Any other is a warning: its plugin may just not be loaded.
func CheckShipped(ctx context.Context, t *task.Task, catalog *plugin.Catalog, running ...string) (warnings []error, err error) {
	optimizers, err := catalog.All(ctx)
	if err != nil {
		return nil, err
	}
	var known []string
	for _, optimizer := range optimizers {
		known = append(known, optimizer.Name)
	}
	shipped := t.ShippedNames()
	for _, name := range shipped {
		if slices.Contains(known, name) {
			continue
		}
		fault := fmt.Errorf("%s: [optimizers]: %w", t.Origin, usage.Unknown("optimizer", name, known))
		if meant, _ := usage.Nearest(name, known); slices.Contains(running, meant) && !slices.Contains(shipped, meant) {
			return nil, fmt.Errorf("%w; if it is a plugin's, name that with --plugin", fault)
		}
		warnings = append(warnings, fmt.Errorf("%w; its settings are not used", fault))
	}
	return warnings, nil
}

package trial

import (
	"context"
	"fmt"
	"slices"

	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/host/task"
	"github.com/optzoo/optzoo/host/task/recipe"
	"github.com/optzoo/optzoo/internal/spec"
	"github.com/optzoo/optzoo/internal/usage"
)

// Untuned finds the optimizer that a spec names, and its settings for a run without tuning. Over the optimizer's
// defaults go those that the task ships for it, then what it can take of the task's recipe, and then the spec's.
func Untuned(ctx context.Context, text string, t *task.Task, catalog *plugin.Catalog) (*plugin.Optimizer, map[string]string, error) {
	wanted, err := spec.Parse(text)
	if err != nil {
		return nil, nil, err
	}
	optimizer, err := catalog.Find(ctx, wanted.Name)
	if err != nil {
		return nil, nil, err
	}
	shared, _ := t.Recipe.For(optimizer.Keys())
	settings, err := optimizer.Resolve(spec.Spec{Settings: t.Shipped(optimizer.Name)}.With(shared.Fixed).With(wanted.Settings).Settings)
	return optimizer, settings, err
}

// CheckRecipe refuses a key that no known optimizer has, as every row would run without it.
func CheckRecipe(ctx context.Context, r recipe.Recipe, catalog *plugin.Catalog) error {
	optimizers, err := catalog.All(ctx)
	if err != nil {
		return err
	}
	var known []string
	for _, optimizer := range optimizers {
		known = append(known, optimizer.Keys()...)
	}
	slices.Sort(known)
	if err := usage.Among("hyperparameter", slices.Compact(known), r.Keys()...); err != nil {
		return fmt.Errorf("recipe: %w", err)
	}
	return nil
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

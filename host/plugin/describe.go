package plugin

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// Describe starts a plugin, asks for its optimizers, and checks what it says.
// The error is a *Crash if the plugin never answered.
func Describe(ctx context.Context, source Source) ([]*Optimizer, error) {
	d, err := launchUnchanged(ctx, source, []string{source.Path}, source.command)
	if err != nil {
		return nil, err
	}
	_ = d.close() // a trial's Close is what reports an unclean exit
	if len(d.description.GetOptimizers()) == 0 {
		return nil, errors.New("it describes no optimizer")
	}

	var optimizers []*Optimizer
	for _, declared := range d.description.GetOptimizers() {
		o, err := newOptimizer(declared)
		if err != nil {
			return nil, fmt.Errorf("optimizer %q: %w", declared.GetName(), err)
		}
		if slices.ContainsFunc(optimizers, func(other *Optimizer) bool { return other.Name == o.Name }) {
			return nil, fmt.Errorf("it has two optimizers named %q", o.Name)
		}
		o.Plugin, o.Source, o.code = d.description.GetName(), source, d.code
		if !source.Bundled {
			o.Numerics += "-" + d.code.sums.Hash()
		}
		optimizers = append(optimizers, o)
	}
	return optimizers, nil
}

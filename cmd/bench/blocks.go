package main

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/optzoo/optzoo/host/task"
	"github.com/optzoo/optzoo/host/task/model"
)

type blockEntry struct {
	Name string `json:"name"`
	// Shape is that of the block's weight in PyTorch, which for one matrix of a stack is the whole stack's.
	Shape  []int  `json:"shape"`
	Role   string `json:"role"`
	Bias   bool   `json:"bias,omitempty"`
	Opaque bool   `json:"opaque,omitempty"`
}

// blocksOf lists a task's blocks. Where that takes data or Python that is not there, it warns and lists none.
func (a *app) blocksOf(ctx context.Context, t *task.Task) ([]blockEntry, error) {
	layout, err := a.foundLayout(ctx, *t)
	if err != nil {
		a.meter.Warn(fmt.Errorf("the blocks are not known: %w", err))
		return nil, ctx.Err()
	}
	if layout, err = layout.WithRoles(t.Roles); err != nil {
		return nil, fmt.Errorf("%s: %w", t.Origin, err)
	}
	var entries []blockEntry
	for i, weight := range layout.Weights() {
		b := layout.Blocks[i]
		entries = append(entries, blockEntry{b.Name, weight.Shape, b.Role.String(), b.Bias, b.Opaque})
	}
	return entries, nil
}

// foundLayout is that of a task's model before the task's own roles are applied. It fetches no data.
func (a *app) foundLayout(ctx context.Context, t task.Task) (*model.Layout, error) {
	if network, known, err := t.Model(); err == nil && known {
		return &network.Layout, nil
	}
	provider, err := a.engines.choose(ctx, &t)
	if err != nil {
		return nil, err
	}
	source := a.dataSource()
	source.Offline, t.Roles = true, nil
	problem, err := provider.Load(ctx, &t, source)
	if err != nil {
		return nil, err
	}
	return problem.Layout(), nil
}

func printBlocks(w io.Writer, blocks []blockEntry) {
	if len(blocks) > 0 {
		fmt.Fprintln(w, "\n  block\tshape\trole")
	}
	for _, b := range blocks {
		shape, role := strings.ReplaceAll(fmt.Sprint(b.Shape), " ", ", "), b.Role
		if b.Bias {
			shape += " and a bias"
		}
		if b.Opaque {
			role += ", without inputs and signals"
		}
		fmt.Fprintf(w, "  %s\t%s\t%s\n", oneLine(b.Name), shape, role)
	}
}

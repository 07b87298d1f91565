package shampoo

import (
	"slices"

	"github.com/optzoo/optzoo/plugins/internal/modes"
	"github.com/optzoo/optzoo/sdk"
)

// cut lists the parts of θ that are whitened, or reports that they are more than maxTiles.
func cut(blocks []sdk.Block, merge bool, longest int) (parts []modes.Tile, ok bool) {
	split := func(length int) []modes.Span { return modes.Evenly(length, longest) }
	if merge {
		split = func(length int) []modes.Span { return inChunks(length, longest) }
		blocks = slices.Collect(modes.Tensors(blocks))
	}
	for _, block := range blocks {
		for _, tensor := range tensors(block, merge, longest) {
			for part := range tensor.Cut(split) {
				if parts = append(parts, part); len(parts) > maxTiles {
					return nil, false
				}
			}
		}
	}
	return parts, true
}

func tensors(block sdk.Block, merge bool, longest int) []modes.Tile {
	if !merge {
		if block.Vector {
			return nil
		}
		return []modes.Tile{modes.Whole(block)}
	}
	parameters := modes.Parameters(block)
	for i, parameter := range parameters {
		parameters[i] = parameter.Merged(longest)
	}
	return parameters
}

// inChunks cuts a length into spans of longest, and what is left.
func inChunks(length, longest int) (spans []modes.Span) {
	for first := 0; first < length; first += longest {
		spans = append(spans, modes.Span{First: first, Count: min(longest, length-first)})
	}
	return spans
}

package apoprecond

import (
	"fmt"

	"github.com/optzoo/optzoo/plugins/internal/modes"
	"github.com/optzoo/optzoo/sdk"
	"github.com/optzoo/optzoo/sdk/rule"
)

// Past this many tiles, a meta-step's values would not fit among the host's handles.
const maxTiles = 10_000

// tile is a part of θ that has a block of P to itself.
type tile struct {
	modes.Tile
	name   string
	vector bool
	// multiplier is that of its role's learning rate.
	multiplier float64
	preconditioner
}

// cut covers θ with vectors, and with matrices whose sides are at most longest unless that is 0.
// The tiles have no preconditioner yet. It reports false if splitting would make more than maxTiles.
func cut(blocks []sdk.Block, longest int, roles *rule.Roles) (tiles []tile, ok bool) {
	split := func(length int) []modes.Span { return modes.Evenly(length, longest) }
	for _, block := range blocks {
		if longest == 0 || block.Vector || max(block.Rows, block.Cols) <= longest {
			tiles = append(tiles, tile{Tile: modes.Whole(block), name: block.Name, vector: block.Vector, multiplier: roles.Of(block)})
			continue
		}
		for part := range modes.Whole(block).Cut(split) {
			if len(tiles) >= maxTiles {
				return nil, false
			}
			tiles = append(tiles, tile{Tile: part, name: fmt.Sprintf("%s.tile%d", block.Name, len(tiles)), multiplier: roles.Of(block)})
		}
	}
	return tiles, true
}

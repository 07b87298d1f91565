package kfac

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/optzoo/optzoo/sdk"
)

// A report has one line for a warning, which holds about so many names.
const mostNames = 4

// coverage decides what is said of the weights that have no Fisher matrix, and so take the steps of SGD with momentum.
type coverage struct{ mostPlain float64 }

func (c *coverage) declare(h *sdk.Hyperparameters) {
	h.Float(&c.mostPlain, "max_plain",
		"the largest share of the weights that may be in tables, LSTMs and other layers that get the plain gradient").
		AtLeast(0).AtMost(1)
}

// check warns of the layers and tables among those weights. It reports false, and refuses, if they have too many.
// Vectors count only in a model with nothing to precondition, as the method's authors give them the plain gradient too.
func (c *coverage) check(s *sdk.Setup) bool {
	plain := slices.DeleteFunc(slices.Clone(s.Blocks()), sdk.Block.HasSignals)
	if len(plain) < len(s.Blocks()) {
		plain = slices.DeleteFunc(plain, func(b sdk.Block) bool { return b.Vector })
	}
	weights := 0
	for _, block := range plain {
		weights += size(block)
	}
	share := float64(weights) / float64(s.Params().Size())
	text := fmt.Sprintf("the plain gradient to %.3g%% of the weights", 100*share)
	if share > c.mostPlain {
		s.Refuse(fmt.Sprintf("would give %s, which is more than max_plain=%g: %s", text, c.mostPlain, largest(plain)))
		return false
	}
	if len(plain) > 0 {
		s.Warn(fmt.Sprintf("it gives %s, since it can't precondition %s", text, largest(plain)))
	}
	return true
}

func size(b sdk.Block) int { return b.Rows * b.Cols }

// largest names the blocks with the most weights, and counts the others.
func largest(blocks []sdk.Block) string {
	slices.SortStableFunc(blocks, func(a, b sdk.Block) int { return cmp.Compare(size(b), size(a)) })
	var names []string
	for _, block := range blocks[:min(len(blocks), mostNames)] {
		names = append(names, block.Name)
	}
	if others := len(blocks) - len(names); others > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), others)
	}
	return strings.Join(names, ", ")
}

package model

import (
	"fmt"
	"math"

	"github.com/optzoo/optzoo/internal/usage"
)

// The limits on a model. For scale, WRN-28-10 has 36 million parameters, and
// computes 5 million activations for an example.
const (
	MaxLayers      = 4096    // in the list; also the time steps of a pendulum
	MaxParameters  = 1 << 30 // in all
	MaxActivations = 1 << 28 // for one example, over all layers; also one convolution's patches
	MaxWidth       = 1 << 24 // a layer's out, and each dimension of the input
	MaxWindow      = 1024    // a size, stride or pad
	MaxVocabulary  = 256     // so that every precision holds a token exactly
)

// maxLength limits layers and time steps together.
const maxLength = 2 * MaxLayers

// shape is that of one example's activations. A flat row is one position of many channels,
// and a sequence is a column of positions.
type shape struct {
	channels, height, width int
	image, sequence         bool
	vocabulary              int // not 0 only for a sequence of tokens
}

func flat(n int) shape { return shape{channels: n, height: 1, width: 1} }

// withChannels is the shape that results from mapping each position to so many values.
func (s shape) withChannels(n int) shape {
	s.channels, s.vocabulary = n, 0
	return s
}

func textShape(context, vocabulary int) (shape, error) {
	if context < 1 || context > MaxWidth || vocabulary < 1 || vocabulary > MaxVocabulary {
		return shape{}, usage.Errorf("the context is %d and the vocabulary %d; want 1 to %d, and 1 to %d",
			context, vocabulary, MaxWidth, MaxVocabulary)
	}
	return shape{channels: 1, height: context, width: 1, sequence: true, vocabulary: vocabulary}, nil
}

func inputShape(input []int) (shape, error) {
	for _, n := range input {
		if n < 1 || n > MaxWidth {
			return shape{}, usage.Errorf("input is %v; each dimension must be from 1 to %d", input, MaxWidth)
		}
	}
	if Product(input...) > MaxActivations {
		return shape{}, usage.Errorf("input %v has more values than the limit of %d", input, MaxActivations)
	}
	switch len(input) {
	case 1:
		return flat(input[0]), nil
	case 3:
		return shape{channels: input[0], height: input[1], width: input[2], image: true}, nil
	}
	return shape{}, usage.Errorf("input is %v; want [features] or [channels, height, width]", input)
}

func (s shape) positions() int { return s.height * s.width }

func (s shape) size() int { return Product(s.channels, s.height, s.width) }

// interleaved reports whether the values lie in another order than PyTorch's.
func (s shape) interleaved() bool { return s.image && s.channels > 1 && s.positions() > 1 }

func (s shape) String() string {
	if s.image {
		return fmt.Sprintf("an image [%d, %d, %d]", s.channels, s.height, s.width)
	}
	if s.sequence {
		return fmt.Sprintf("a sequence [%d, %d]", s.height, s.channels)
	}
	return fmt.Sprintf("a flat row [%d]", s.channels)
}

// Product multiplies sizes. In place of overflow it gives a number past every limit,
// to which a few more such numbers can still be added.
func Product(factors ...int) int {
	const ceiling = math.MaxInt >> 6
	result := 1
	for _, factor := range factors {
		if factor > 0 && result > ceiling/factor {
			return ceiling
		}
		result *= factor
	}
	return result
}

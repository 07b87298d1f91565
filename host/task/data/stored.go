package data

// Stored is the rows of all of a task's splits as they are kept, for an engine that makes batches on its own device.
type Stored struct {
	// Identity is equal only among sets with the same rows.
	Identity                any
	InputWidth, TargetWidth int

	// One of these holds the inputs. In Tokens, a row is the place where a window starts.
	Inputs         []float32
	Pixels, Tokens []byte
	// Targets is nil for a text, and where each row is its own target.
	Targets []float32

	// Pixels have a Shape of [channels, height, width], and may be Interleaved, with the channels last.
	// Levels gives the input value of each byte, channel by channel.
	Shape       []int
	Interleaved bool
	Levels      []float32
}

// Stored returns slices that must not be written.
func (s *Set) Stored() Stored {
	stored := Stored{Identity: s.storage, InputWidth: s.inputWidth, TargetWidth: s.targetWidth, Inputs: s.inputs, Targets: s.targets}
	if s.text != nil {
		stored.Tokens = s.text.tokens
	}
	if im := s.images; im != nil {
		stored.Pixels, stored.Shape, stored.Interleaved = im.pixels, []int{im.channels, im.height, im.width}, im.interleaved
		for _, levels := range im.levels[:im.channels] {
			stored.Levels = append(stored.Levels, levels[:]...)
		}
	}
	return stored
}

// Choice is one example of a batch: its row of Stored and, for an image, its crop and flip.
// The crop's top left is the pixel at Down and Right, and what lies outside the image is black.
type Choice struct{ Row, Down, Right, Flip int32 }

// Choose appends the examples that Read gives, or in a set without values, those to score.
func (s *Set) Choose(dst []Choice, first, count int) []Choice {
	members := s.members
	if s.scored != nil {
		members = s.scored
	}
	for _, row := range members[first : first+count] {
		dst = append(dst, Choice{Row: row})
	}
	return dst
}

// Choose appends the examples that Fill gives.
func (b *Batches) Choose(dst []Choice, step, which int) []Choice {
	random := generator(b.seed, forViews, which, step)
	for _, row := range b.members(step, which) {
		choice := Choice{Row: row}
		if b.order.Augment {
			seen := randomView(&random)
			if choice.Down, choice.Right = int32(seen.down), int32(seen.right); seen.flip {
				choice.Flip = 1
			}
		}
		dst = append(dst, choice)
	}
	return dst
}

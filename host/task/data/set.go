// Package data turns users' tables, texts and built-in data sets into splits and seeded batches.
//
// Open reads the examples that a Recipe names, fetching them if need be. Prepare splits, scales
// and encodes them for one model. The resulting sets are immutable, and may be shared.
package data

import "slices"

// Version changes whenever the same recipe, files and seed would give other batches.
const Version = 1

// Batch holds examples row by row. Images are laid out [height][width][channel].
type Batch struct {
	Inputs, Targets []float32
	Rows            int
}

// Set is one split of a task's examples.
type Set struct {
	*storage
	members []int32 // rows of storage, ascending
	// scored, unless nil, has the members in the order of scoring: shuffled, since a Dataset is often sorted by class.
	scored []int32
	places int // in a text, the number of places from the first member on where a window may start
}

// storage holds the rows of all the splits of a task.
type storage struct {
	inputWidth, targetWidth int

	inputs  []float32 // nil where images holds them
	images  *images
	text    *text     // in place of inputs and targets; a row is then the place where a window starts
	targets []float32 // nil where each row is its own target
	oneHot  bool      // whether the targets were made from class labels, with a column for each
}

// Len is the number of examples.
func (s *Set) Len() int { return len(s.members) }

// OneHot reports whether each row's targets stand for a class label: 1 at its class, and 0 elsewhere.
func (s *Set) OneHot() bool { return s.oneHot }

// Read fills dst with count examples from first on, without augmentation.
func (s *Set) Read(first, count int, dst *Batch) {
	s.size(dst, count)
	for i, row := range s.members[first : first+count] {
		s.put(dst, i, int(row), view{})
	}
}

func (s *storage) size(batch *Batch, rows int) {
	inputs, targets := rows*s.inputWidth, rows*s.targetWidth
	batch.Rows = rows
	batch.Inputs = slices.Grow(batch.Inputs[:0], inputs)[:inputs]
	batch.Targets = slices.Grow(batch.Targets[:0], targets)[:targets]
}

// put makes a row of the storage the i-th example of the batch.
func (s *storage) put(batch *Batch, i, row int, seen view) {
	input := rowOf(batch.Inputs, i, s.inputWidth)
	switch {
	case s.text != nil:
		s.text.window(input, row)
		s.text.window(rowOf(batch.Targets, i, s.targetWidth), row+1)
		return
	case s.images != nil:
		s.images.decode(input, row, seen)
	default:
		copy(input, rowOf(s.inputs, row, s.inputWidth))
	}
	target := input
	if s.targets != nil {
		target = rowOf(s.targets, row, s.targetWidth)
	}
	copy(rowOf(batch.Targets, i, s.targetWidth), target)
}

func rowOf[T any](matrix []T, row, width int) []T {
	return matrix[row*width : (row+1)*width]
}

// NewSet makes a set of rows that are ready for a model. It keeps the slices.
func NewSet(inputs, targets []float32, rows int) *Set {
	stored := &storage{inputWidth: len(inputs) / rows, targetWidth: len(targets) / rows, inputs: inputs, targets: targets}
	return stored.subset(allRows(rows))
}

func allRows(count int) []int32 {
	rows := make([]int32, count)
	for row := range rows {
		rows[row] = int32(row)
	}
	return rows
}

package data

import (
	"math/bits"
	"math/rand/v2"

	"github.com/optzoo/optzoo/internal/splitmix"
)

// Streams is the number of independent sequences of batches: the steps' own, and the extra ones.
const Streams = 8

// Order says how a set is cut into batches.
type Order struct {
	Rows    int  // of a batch
	Shuffle bool // a new permutation for each epoch; in a text, windows from random places
	Augment bool // random crops and flips of images
}

// Batches draws the batches of one trial. Each stream is for one goroutine at a time.
type Batches struct {
	set   *Set
	order Order
	seed  uint64

	perEpoch, lastRows int
	epochs             [Streams]permutation
	fillings           [Streams]Filling
}

// permutation caches the order of the examples in one epoch.
type permutation struct {
	epoch   int
	members []int32
}

// Batches cuts the set into batches that the seed determines.
func (s *Set) Batches(order Order, seed uint64) *Batches {
	if order.Rows >= s.Len() {
		order.Rows, order.Shuffle = s.Len(), false
	}
	b := &Batches{set: s, order: order, seed: seed, perEpoch: s.Len() / order.Rows, lastRows: order.Rows}
	if remainder := s.Len() % order.Rows; remainder > 0 && !order.Shuffle {
		b.perEpoch++
		b.lastRows = remainder
	}
	return b
}

// Layout gives the rows of a batch, the batches of an epoch, and the rows of an epoch's last
// batch. Shuffled, the remainder is dropped; in file order, the last batch is short.
func (b *Batches) Layout() (rows, perEpoch, lastRows int) {
	return b.order.Rows, b.perEpoch, b.lastRows
}

// Fill writes a batch that depends only on the seed, step and which. Stream 0 has the step's own
// batch and the others have extra ones; in file order, that is batch step+which. Once a stream
// and dst have been used, Fill allocates nothing.
func (b *Batches) Fill(step, which int, dst *Batch) { b.Begin(step, which, dst).Do(0, 1) }

// Begin chooses a batch's examples, and sizes dst for them. The job that it returns is the rest of Fill, which threads may share.
func (b *Batches) Begin(step, which int, dst *Batch) *Filling {
	members := b.members(step, which)
	b.set.size(dst, len(members))
	b.fillings[which] = Filling{b.set, members, b.order.Augment, generator(b.seed, forViews, which, step), dst}
	return &b.fillings[which]
}

func (b *Batches) members(step, which int) []int32 {
	members, batch := b.set.members, (step+which)%b.perEpoch
	switch {
	case b.order.Shuffle && b.set.text != nil:
		members, batch = b.randomWindows(step, which), 0
	case b.order.Shuffle:
		members, batch = b.shuffled(step/b.perEpoch, which), step%b.perEpoch
	}
	first := batch * b.order.Rows
	return members[first:min(first+b.order.Rows, len(members))]
}

// Filling is the job of copying chosen examples into a batch.
type Filling struct {
	set     *Set
	members []int32
	augment bool
	views   rand.PCG
	dst     *Batch
}

// Do copies one worker's share. It draws the views of the earlier examples too, so that no view depends on the number of workers.
func (f *Filling) Do(worker, workers int) {
	from, to := len(f.members)*worker/workers, len(f.members)*(worker+1)/workers
	random := f.views
	for i, row := range f.members[:to] {
		var seen view
		if f.augment {
			seen = randomView(&random)
		}
		if i >= from {
			f.set.put(f.dst, i, int(row), seen)
		}
	}
}

func (b *Batches) shuffled(epoch, which int) []int32 {
	cached := &b.epochs[which]
	if cached.members == nil || cached.epoch != epoch {
		cached.epoch = epoch
		cached.members = append(cached.members[:0], b.set.members...)
		shuffle(cached.members, generator(b.seed, forOrder, which, epoch))
	}
	return cached.members
}

// randomWindows draws the places where a batch's windows start.
func (b *Batches) randomWindows(step, which int) []int32 {
	starts, random := b.epochs[which].members[:0], generator(b.seed, forOrder, which, step)
	for range b.order.Rows {
		starts = append(starts, b.set.members[0]+int32(below(&random, b.set.places)))
	}
	b.epochs[which].members = starts
	return starts
}

// purpose keeps the random numbers of one use apart from those of another.
type purpose int

const (
	forOrder purpose = iota
	forViews
	forSplit
	forGenerated
)

// generator starts the sequence that belongs to its arguments. It is a value, and stays on the stack.
func generator(seed uint64, use purpose, stream, index int) rand.PCG {
	var random rand.PCG
	random.Seed(splitmix.At(seed, 0), splitmix.At(uint64(use)<<60|uint64(stream)<<56|uint64(index), 0))
	return random
}

// below draws from [0, n), with a bias under n/2⁶⁴.
func below(random *rand.PCG, n int) int {
	high, _ := bits.Mul64(random.Uint64(), uint64(n))
	return int(high)
}

func shuffle(items []int32, random rand.PCG) {
	for i := len(items) - 1; i > 0; i-- {
		j := below(&random, i+1)
		items[i], items[j] = items[j], items[i]
	}
}

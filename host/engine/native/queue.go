package native

import "github.com/optzoo/optzoo/host/engine"

const (
	// A product of a size between these, in multiply-adds, is worth a thread of its own and too small to keep several busy.
	minQueuedProduct, maxQueuedProduct = 1 << 16, 1 << 27
	// These bound the search for dependencies, and a thread's memory for temporaries.
	maxQueuedCommands, maxQueuedStrands = 4096, 256
	maxPrivateFloats                    = 2 << 20
)

// strand is consecutive commands that one runner takes in order: as a rule, a scope of the optimizer's.
type strand struct {
	first, end int // in the queue's commands
	// Its temporaries begin at privateFrom, unless that is nothingPrivate, and end at top. The next scope has the same addresses,
	// so these lie in the runner's own memory, and make no strand wait for another.
	privateFrom, top int
}

// queue holds commands back, from a small product until a result is needed, and cuts them into strands where scopes begin and end.
// A queued number that is a scalar names the command whose value it is, since scopes reuse scalars too.
type queue struct {
	commands []command
	strands  []strand
	// writers has, for each scalar, one more than the index of the last command that sets it, or 0.
	writers []int

	allocations []allocation // the part of the stack that is newer than the first command
	// A release takes effect with whatever comes next. So that at the end of a step joins no strands.
	releasedFrom int
	cut          bool
}

type allocation struct{ offset, strand int }

func (q *queue) isEmpty() bool { return len(q.commands) == 0 }

func (q *queue) isFull() bool {
	return len(q.commands) >= maxQueuedCommands || len(q.strands) >= maxQueuedStrands
}

// accepts reports whether a command should wait.
func (q *queue) accepts(c *command) bool {
	if !c.multiplies() {
		return !q.isEmpty()
	}
	cost := c.cost()
	return cost <= maxQueuedProduct && (cost >= minQueuedProduct || !q.isEmpty())
}

func (q *queue) add(c *command) {
	q.current().end++
	q.commands = append(q.commands, *c)
	if c.setsScalar() {
		q.writers = grownTo(q.writers, c.result)
		q.writers[c.result] = len(q.commands)
	}
}

// writerOf returns the index of the queued command that a scalar waits for, or −1.
func (q *queue) writerOf(x engine.Scalar) int {
	if int(x) >= len(q.writers) {
		return -1
	}
	return q.writers[x] - 1
}

// forget notes that a scalar has been set since any queued command.
func (q *queue) forget(x engine.Scalar) {
	if int(x) < len(q.writers) {
		q.writers[x] = 0
	}
}

func (q *queue) allocate(offset, top int) {
	if !q.isEmpty() {
		q.current().top = top
		q.allocations = append(q.allocations, allocation{offset, len(q.strands) - 1})
	}
}

func (q *queue) beginScope() { q.cut = true }

func (q *queue) release(mark int) { q.cut, q.releasedFrom = true, min(q.releasedFrom, mark) }

// current returns the strand that takes the next command.
func (q *queue) current() *strand {
	if q.cut || q.isEmpty() {
		q.joinReleased()
		q.strands = append(q.strands, strand{first: len(q.commands), end: len(q.commands), privateFrom: nothingPrivate})
		q.cut = false
	}
	return &q.strands[len(q.strands)-1]
}

// joinReleased makes one strand of all that may have used the released temporaries, which become its own.
// Large ones stay in the arena, where they order the strands as any other tensor does.
func (q *queue) joinReleased() {
	alive := len(q.allocations)
	for alive > 0 && q.allocations[alive-1].offset >= q.releasedFrom {
		alive--
	}
	released := q.allocations[alive:]
	q.allocations, q.releasedFrom = q.allocations[:alive], nothingPrivate
	if len(released) == 0 {
		return
	}
	oldest := released[0]
	joined := strand{first: q.strands[oldest.strand].first, end: len(q.commands), privateFrom: oldest.offset}
	for _, s := range q.strands[oldest.strand:] {
		joined.top = max(joined.top, s.top)
	}
	if joined.top-joined.privateFrom <= maxPrivateFloats {
		q.strands = append(q.strands[:oldest.strand], joined)
	}
}

func (q *queue) clear() {
	q.commands, q.strands, q.allocations = q.commands[:0], q.strands[:0], q.allocations[:0]
}

// grownTo returns a table of scalars that has a place for x.
func grownTo[T any](table []T, x engine.Scalar) []T {
	if missing := int(x) + 1 - len(table); missing > 0 {
		return append(table, make([]T, missing)...)
	}
	return table
}

package conv

import (
	"math/bits"
	"unsafe"

	"github.com/optzoo/optzoo/host/engine/native/kernel"
)

// product is a matrix product whose operands are gathered through tables, so that a convolution and
// both its gradients run on the images where they lie, and skip the padding. It equals
//
//	for each row, for j in [0, width):
//		v := 0
//		for each run, for k in [0, run.length):
//			v += a[row.a + run.a + k·aStep] · b[run.b + k·bStep + j]
//		finish c[row.c + j] with v
//
// A stack is a few such products, each at most a vector wide, that share a. Their b and c lie bGap and cGap apart.
type product struct {
	a, b, c      *float32
	rows         []row
	runs         []run
	aStep, bStep int
	bGap, cGap   int
	width        int // at most widest()
	finish       finish
	ahead        streams
	format       kernel.Format // of a and b
}

// stream is memory that will be needed soon. Products leave the memory bus idle, so they prefetch
// burst lines of it before each run, and then skip a gap.
type stream struct {
	next, end, gap uintptr
	burst          int
}

// newStream walks over pieces of x that begin stride values apart.
func newStream(x []float32, lines, stride int) stream {
	start := uintptr(unsafe.Pointer(unsafe.SliceData(x)))
	return stream{start, start + 4*uintptr(len(x)), 4 * uintptr(stride-lines*cacheLine), lines}
}

// streams is what one kernel prefetches.
type streams [2]stream

// prefetch spreads the prefetching of two slices over about so many of the kernels' runs.
func (s *streams) prefetch(first, second []float32, runs int) {
	for i, x := range [...][]float32{first, second} {
		lines := ceilDiv(len(x), cacheLine*max(runs, 1))
		s[i] = newStream(x, lines, lines*cacheLine)
	}
}

// row places one row of a product in a and in c.
type row struct{ a, c int }

// run places a stretch of a product's inner dimension in a and in b.
type run struct{ a, b, length int }

// maxHeight is the most rows that a kernel computes at a time.
const maxHeight = 8

// widest returns the width of the widest product.
func (k *kernelSet) widest() int { return len(k.multiply) * k.lanes }

// panel returns the width of the products into which so many columns are best cut.
func (k *kernelSet) panel(columns int) int { return evenSize(columns, k.widest(), k.lanes) }

// passes returns how many times a kernel goes through the runs for a product of this size.
func (k *kernelSet) passes(rows, width int) int {
	return ceilDiv(rows, 2*len(k.multiply[ceilDiv(width, k.lanes)-1]))
}

// multiply computes s.product for any number of rows.
func (s *scratch) multiply(k *kernelSet, rows []row) {
	s.multiplyWith(k.of(s.product.format).multiply[(s.product.width-1)>>bits.TrailingZeros(uint(k.lanes))], rows)
}

// tallestStack returns the most products that a stack may have.
func (k *kernelSet) tallestStack() int { return 1 + len(k.multiplyStack) }

// multiplyStack computes a stack of so many products, of which s.product is the first.
func (s *scratch) multiplyStack(k *kernelSet, products int, rows []row) {
	if products == 1 {
		s.multiply(k, rows)
	} else {
		s.multiplyWith(k.of(s.product.format).multiplyStack[products-2], rows)
	}
}

func (s *scratch) multiplyWith(byHeight []func(*product), rows []row) {
	p := &s.product
	whole := len(rows) - int(uint32(len(rows))%uint32(2*len(byHeight)))
	if whole > 0 {
		p.rows = rows[:whole]
		byHeight[len(byHeight)-1](p)
	}
	if whole < len(rows) {
		rest := copy(s.tail[:], rows[whole:])
		// An odd row is computed twice. Kernels load all their rows of c before they store any.
		s.tail[rest] = s.tail[rest-1]
		p.rows = s.tail[:roundUp(rest, 2)]
		byHeight[len(p.rows)/2-1](p)
	}
}

// addRun appends a run, or lengthens the last one if the new one continues it.
func (p *product) addRun(next run) {
	if n := len(p.runs); n > 0 {
		last := &p.runs[n-1]
		if next.a == last.a+last.length*p.aStep && next.b == last.b+last.length*p.bStep {
			last.length += next.length
			return
		}
	}
	p.runs = append(p.runs, next)
}

// evenRows returns a table of n evenly spaced rows.
func evenRows(buffer []row, n, aStride, cStride int) []row {
	for i := range n {
		buffer[i] = row{i * aStride, i * cStride}
	}
	return buffer[:n]
}

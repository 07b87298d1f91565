package conv

// product is a matrix product whose operands are gathered through tables, so that a convolution and
// both its gradients run on the images where they lie, and skip the padding. It equals
//
//	for each row, for j in [0, width):
//		v := 0
//		for each run, for k in [0, run.length):
//			v += a[row.a + run.a + k·aStep] · b[run.b + k·bStep + j]
//		finish c[row.c + j] with v
type product struct {
	a, b, c      *float32
	rows         []row
	runs         []run
	aStep, bStep int
	width        int // at most panel()
	finish       finish
}

// row places one row of a product in a and in c.
type row struct{ a, c int }

// run places a stretch of a product's inner dimension in a and in b.
type run struct{ a, b, length int }

// maxHeight is the most rows that a kernel computes at a time.
const maxHeight = 8

// panel returns the width of the widest product.
func (k *kernelSet) panel() int { return len(k.multiply) * k.lanes }

// multiply computes s.product for any number of rows.
func (s *scratch) multiply(k *kernelSet, rows []row) {
	p := &s.product
	byHeight := k.multiply[ceilDiv(p.width, k.lanes)-1]
	height := 2 * len(byHeight)
	whole := len(rows) / height * height
	if whole > 0 {
		p.rows = rows[:whole]
		byHeight[height/2-1](p)
	}
	if rest := copy(s.tail[:], rows[whole:]); rest > 0 {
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

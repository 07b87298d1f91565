package kernel

import "fmt"

// A Multiplier computes products on a pool's threads, with their factors in one format.
// A bias, a sum of rows and what c held are never rounded.
type Multiplier struct {
	pool   *Pool
	format Format
}

// Products returns the pool's Multiplier for float32 or, if mixed, for factors that are rounded to bfloat16.
func (p *Pool) Products(mixed bool) Multiplier { return Multiplier{p, FormatFor(mixed)} }

// Gemm computes c = alpha·a·b + beta·c. When beta is 0, c is never read.
//
// c has ColStride 1, and shares no element with a or b. Those two may have any
// strides, and are fastest when one of them is 1.
func (m Multiplier) Gemm(alpha float32, a, b Matrix, beta float32, c Matrix) {
	m.pool.product.operands = operands{a: a, b: b, c: c, alpha: alpha, beta: beta}
	m.pool.multiply(m.format)
}

// SumOuter computes c = aᵀ·b, the sum of the outer products of their rows. Where it can, each
// thread sums its own share of the rows, which the work before has left in its cache.
//
// c may have one more column than b, as the gradient of Linear's w has under bias. That gets a's ColumnSums.
func (m Multiplier) SumOuter(a, b, c Matrix) {
	m.pool.product.operands = outerOperands(a, b, c)
	m.pool.multiply(m.format)
}

func outerOperands(a, b, c Matrix) operands {
	c.check()
	o := operands{a: a.T(), b: b, c: c, alpha: 1, byDepth: true, rowSums: c.Cols == b.Cols+1}
	if o.rowSums {
		o.c.Cols--
	}
	return o
}

// Syrk computes c = alpha·a·aᵀ + beta·c in about half the time of Gemm. Only
// the lower triangle of c counts as input. Both are written, exactly alike.
func (m Multiplier) Syrk(alpha float32, a Matrix, beta float32, c Matrix) {
	m.pool.product.operands = operands{a: a, b: a.T(), c: c, alpha: alpha, beta: beta, symmetric: true}
	m.pool.multiply(m.format)
}

// Linear computes y = x·wᵀ + b, through a ReLU if asked. w is out × in, with
// one more column for b under bias.
func (m Multiplier) Linear(x, w Matrix, bias, relu bool, y Matrix) {
	w.check()
	m.pool.product.operands = operands{a: x, b: w.T(), c: y, alpha: 1, relu: relu}
	if bias {
		inputs := w.Cols - 1
		m.pool.product.b = w.T().Block(0, 0, inputs, w.Rows)
		m.pool.product.bias = w.T().Block(inputs, 0, 1, w.Rows)
	}
	m.pool.multiply(m.format)
}

// operands describe c = act(alpha·a·b + beta·c + bias), where a is m × k and b is k × n.
type operands struct {
	a, b, c     Matrix
	bias        Matrix // 1 × n, or empty
	alpha, beta float32
	format      Format
	aIsPacked   bool // a holds words of that format, and is row-major
	relu        bool
	symmetric   bool // the lower triangle is computed, and mirrored
	byDepth     bool // threads had better share out k
	rowSums     bool // the sums of a's rows go in the column after c's last
}

func (o *operands) check() {
	o.a.check()
	o.b.check()
	o.c.check()
	if o.a.Rows != o.c.Rows || o.a.Cols != o.b.Rows || o.b.Cols != o.c.Cols {
		panic(fmt.Sprintf("kernel: the product of a %d×%d and a %d×%d matrix is not %d×%d",
			o.a.Rows, o.a.Cols, o.b.Rows, o.b.Cols, o.c.Rows, o.c.Cols))
	}
	if c := o.wholeRows(); !c.rowMajor() && !c.empty() {
		panic(fmt.Sprintf("kernel: the result of a product has ColStride %d, not 1", o.c.ColStride))
	}
}

// finish stores element (i, j) of c, given that of a·b.
func (o *operands) finish(i, j int, sum float32) {
	out := &o.c.Data[i*o.c.RowStride+j]
	sum *= o.alpha
	if o.bias.Rows > 0 {
		sum += o.bias.Data[j*o.bias.ColStride]
	}
	if o.beta != 0 {
		sum += o.beta * *out
	}
	if o.relu {
		sum = max(sum, 0)
	}
	*out = sum
}

// span is the indices [from, to).
type span struct{ from, to int }

func (s span) len() int { return s.to - s.from }

// compute fills a part of c on one thread.
func (o *operands) compute(s *scratch, rows, cols span) {
	if rows.len() <= 0 || cols.len() <= 0 {
		return
	}
	switch {
	case o.b.Rows == 0:
		for i := rows.from; i < rows.to; i++ {
			for j := cols.from; j < cols.to; j++ {
				o.finish(i, j, 0)
			}
		}
	case o.format == Exact && o.fewColumns():
		o.dotsByColumn(s, rows, cols)
	case o.format == Exact && o.fewRows():
		o.dotsByRow(s, rows, cols)
	case o.suitsSwapping():
		o.swapped(s, rows, cols)
	default:
		o.blocked(s, rows, cols)
	}
	if o.symmetric {
		mirror(o.c, cols)
	}
}

// sumRows stores some of the row sums, if they are wanted.
func (o *operands) sumRows(s *scratch, rows span) {
	if !o.rowSums {
		return
	}
	sums := s.vector.take(rows.len())
	ColumnSums(sums, o.a.Block(rows.from, 0, rows.len(), o.a.Cols).T())
	for i, sum := range sums {
		o.c.Set(rows.from+i, o.c.Cols, sum)
	}
}

// wholeRows is c with the column of the row sums, if there is one.
func (o *operands) wholeRows() Matrix {
	c := o.c
	if o.rowSums {
		c.Cols++
	}
	return c
}

// mirror copies some columns of c's lower triangle to the rows of the upper, a cache line's width at a time.
func mirror(c Matrix, cols span) {
	stride := c.RowStride
	for first := cols.from; first < cols.to; first += lineFloats {
		end := min(first+lineFloats, cols.to)
		for i := first + 1; i < end; i++ {
			at := first*stride + i
			for _, x := range c.Data[i*stride:][first:i] {
				c.Data[at] = x
				at += stride
			}
		}
		if end < c.Rows {
			active.transpose(c.from(first, end), stride, c.from(end, first), stride, c.Rows-end, end-first)
		}
	}
}

func ceilDiv(n, unit int) int { return (n + unit - 1) / unit }
func roundUp(n, unit int) int { return ceilDiv(n, unit) * unit }

package kernel

import (
	"fmt"
	"iter"
	"math"

	"github.com/optzoo/optzoo/host/task/model"
)

// Format is the form in which the factors of a product reach its innermost kernel: as words of 32 bits,
// which are moved about as float32. The sums are float32 in every format.
type Format uint8

// The formats.
const (
	// Exact words are the factors themselves.
	Exact Format = iota
	// Rounded words are the factors rounded to bfloat16. It is the specification of Paired.
	Rounded
	// Paired words hold two bfloat16 factors that are adjacent along the product's depth, the first
	// in the low half. One instruction multiplies and adds both. An odd last factor is paired with zero.
	Paired
)

// FormatFor returns Exact or, for a mixed-precision product, the faster of the others on this CPU.
func FormatFor(mixed bool) Format {
	switch {
	case !mixed:
		return Exact
	case active.pairAlong == nil:
		return Rounded
	}
	return Paired
}

// PerWord is the number of factors in a word.
func (f Format) PerWord() int { return 1 + f.shift() }

// Words is the number of words that hold so many factors.
func (f Format) Words(factors int) int { return (factors + f.shift()) >> f.shift() }

func (f Format) shift() int { return int(f / Paired) }

// An Encoder turns factors into words, for one thread. The zero value is ready for use.
type Encoder struct{ staging buffer }

// Encode writes each row of src as the words of that row of dst. Both may have any strides, and must not overlap.
func (e *Encoder) Encode(f Format, dst, src Matrix) {
	switch f {
	case Exact:
		Copy(dst, src)
	case Rounded:
		Copy(dst, src)
		roundMatrix(dst)
	case Paired:
		e.pair(dst, src)
	}
}

func roundMatrix(m Matrix) {
	if m.empty() {
		return
	}
	if !m.rowMajor() || m.Cols == 1 && m.colMajor() {
		m = m.T()
	}
	switch {
	case !m.rowMajor():
		for i := range m.Rows {
			for j := range m.Cols {
				m.Set(i, j, model.BFloat16.Nearest(m.At(i, j)))
			}
		}
	case m.RowStride == m.Cols:
		Round(model.BFloat16, m.Data[:m.Rows*m.Cols])
	default:
		for i := range m.Rows {
			Round(model.BFloat16, m.Row(i))
		}
	}
}

// Where the layouts differ, pairing comes first, and halves what is transposed. It goes through a block of so many
// lines of words, each from contiguous memory, which stays in the first-level cache.
const stagedLines, stagedWords = 16, 256

func (e *Encoder) pair(dst, src Matrix) {
	if dst.Rows != src.Rows || dst.Cols != Paired.Words(src.Cols) {
		panic(fmt.Sprintf("kernel: cannot pair a %d×%d matrix into a %d×%d one", src.Rows, src.Cols, dst.Rows, dst.Cols))
	}
	dst.check()
	src.check()
	switch {
	case dst.empty():
	case src.ColStride == 1 && dst.rowMajor():
		active.pairAlong(dst.Data, dst.RowStride, src.Data, src.RowStride, src.Rows, src.Cols)
	case src.RowStride == 1 && dst.colMajor():
		active.pairAcross(dst.Data, dst.ColStride, src.Data, src.ColStride, src.Cols, src.Rows)
	case src.ColStride == 1 && dst.colMajor():
		staging := e.staging.take(stagedLines * stagedWords)
		for row, word := range corners(&dst, stagedLines, stagedWords) {
			rows, factors := min(stagedLines, src.Rows-row), min(2*stagedWords, src.Cols-2*word)
			active.pairAlong(staging, stagedWords, src.from(row, 2*word), src.RowStride, rows, factors)
			active.transpose(dst.from(row, word), dst.ColStride, staging, stagedWords, rows, Paired.Words(factors))
		}
	case src.RowStride == 1 && dst.rowMajor():
		staging := e.staging.take(stagedLines * stagedWords)
		for row, word := range corners(&dst, stagedWords, stagedLines) {
			rows, factors := min(stagedWords, src.Rows-row), min(2*stagedLines, src.Cols-2*word)
			active.pairAcross(staging, stagedWords, src.from(row, 2*word), src.ColStride, factors, rows)
			active.transpose(dst.from(row, word), dst.RowStride, staging, stagedWords, Paired.Words(factors), rows)
		}
	default:
		pairGo(dst, src)
	}
}

// corners yields the first row and column of each block of a size.
func corners(m *Matrix, rows, cols int) iter.Seq2[int, int] {
	return func(yield func(row, col int) bool) {
		for row := 0; row < m.Rows; row += rows {
			for col := 0; col < m.Cols; col += cols {
				if !yield(row, col) {
					return
				}
			}
		}
	}
}

// pairGo is the loop that pairAlong and pairAcross equal, but that they flush denormal numbers to zero.
func pairGo(dst, src Matrix) {
	half := func(i, j int) uint32 {
		if j == src.Cols {
			return 0
		}
		return math.Float32bits(model.BFloat16.Nearest(src.At(i, j))) >> 16
	}
	for i := range dst.Rows {
		for j := range dst.Cols {
			dst.Set(i, j, math.Float32frombits(half(i, 2*j)|half(i, 2*j+1)<<16))
		}
	}
}

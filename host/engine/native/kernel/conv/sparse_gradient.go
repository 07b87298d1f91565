package conv

import (
	"math"

	"github.com/optzoo/optzoo/host/engine/native/kernel"
)

// terms is a weighted sum of patches, a vector of them for each row. It equals
//
//	for each row, for j in [0, lanes):
//		c[row.c + j] = the sum, for k in [0, count), of values[k] · b[row.a + places[k] + j]
type terms struct {
	b, c   *float32
	rows   []row
	values []float32 // with room for a vector more than there can be terms
	places []int32   // likewise
	count  int
}

// sparseGradient is directGradientJob's way for a dy that is mostly zeros, as it is before a max-pool.
// It adds the other terms in the same order, so for finite images the bits are the same, but for a zero's sign.
type sparseGradient struct {
	chosen bool
	places []int32 // of each output pixel's patch, in a chunk of images
	rows   []row   // the vectors of a patch, in the image and in a filter; an even number of them
}

// sparseLimit bounds what a worker holds for a chunk: its signals, transposed, and their sums.
const sparseLimit = 64 << 10

func (sp *sparseGradient) plan(g *gradient) {
	c, k := &g.layer, g.engine.kernels
	columns, pixels := c.Size*c.In.Channels, g.chunkImages()*g.out.Pixels()
	sp.chosen = k.sumTerms != nil && c.Pad == 0 && columns >= k.lanes && len(g.x) <= math.MaxInt32 &&
		(pixels+c.Cols())*min(c.Filters, filterBlock) <= sparseLimit && gainsFromSkipping(g.dy, c.Size*ceilDiv(columns, k.lanes))
	if !sp.chosen {
		return
	}
	sp.places, sp.rows = sp.places[:0], sp.rows[:0]
	for image := range g.chunkImages() {
		for y := range g.out.Height {
			for x := range g.out.Width {
				sp.places = append(sp.places, int32(image*c.In.Len()+(y*c.In.Width+x)*c.Stride*c.In.Channels))
			}
		}
	}
	for tap := range c.Size {
		for from := 0; from < columns; from += k.lanes {
			column := min(from, columns-k.lanes) // the last vector overlaps the one before
			sp.rows = append(sp.rows, row{a: tap*c.In.Width*c.In.Channels + column, c: tap*columns + column})
		}
	}
	if len(sp.rows)%2 == 1 {
		sp.rows = append(sp.rows, sp.rows[0])
	}
}

// gainsFromSkipping judges by the first values of dy, for patches of so many vectors.
func gainsFromSkipping(dy []float32, vectors int) bool {
	// Costs are in multiply-adds of a vector in a dense product.
	const (
		listCost = 3 // of looking at a signal
		termCost = 2 // of a multiply-add that has to load its vector
	)
	sample, nonzero := dy[:min(len(dy), 1024)], 0
	for _, v := range sample {
		if v != 0 {
			nonzero++
		}
	}
	return listCost*len(sample)+termCost*nonzero*vectors < len(sample)*vectors
}

// addChunk adds some images' share to dw, which holds the rows of these filters.
func (sp *sparseGradient) addChunk(g *gradient, s *scratch, dw, x []float32, byPixel kernel.Matrix) {
	k, t := g.engine.kernels, &s.terms
	pixels, filters, cols := byPixel.Rows, byPixel.Cols, g.layer.Cols()
	memory := aligned(&s.floats, filters*pixels+len(dw)+pixels+k.lanes)
	signals, sums := kernel.Dense(takeFloats(&memory, filters*pixels), filters, pixels), takeFloats(&memory, len(dw))
	kernel.Copy(signals, byPixel.T())

	t.b, t.values = &x[0], memory
	grow(&t.places, len(t.values))
	for filter := range filters {
		k.keepNonzero(t, signals.Row(filter), sp.places)
		sums[(filter+1)*cols-1] = 0 // no row covers a bias, and stale scratch would be added to it
		t.c = &sums[filter*cols]
		for t.rows = sp.rows; len(t.rows) > 0; {
			pairs := min(len(t.rows)/2, len(k.sumTerms))
			k.sumTerms[pairs-1](t)
			t.rows = t.rows[2*pairs:]
		}
	}
	kernel.Axpby(dw, 1, dw, 1, sums)
}

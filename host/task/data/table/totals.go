package table

import "math"

// endsInTotals reports whether each number of the last row is the sum of its column, with the rows that were dropped. In a few
// rows, or within the range of the others, that can happen by chance.
func (b *builder) endsInTotals() bool {
	const fewestRows, rounding = 7, 1e-3
	if b.Rows+b.dropped < fewestRows || b.Rows == 0 {
		return false
	}
	standsOut := false
	for part, matrix := range [][]float64{b.Inputs, b.Targets} {
		width := len(matrix) / b.Rows
		above := len(matrix) - width
		for column, last := range matrix[above:] {
			if math.IsNaN(last) || part == 0 && b.Categories[column] != nil {
				continue
			}
			sum, largest := b.droppedSums[part][column], 0.0
			for i := column; i < above; i += width {
				if !math.IsNaN(matrix[i]) {
					sum += matrix[i]
					largest = max(largest, math.Abs(matrix[i]))
				}
			}
			if math.Abs(last-sum) > rounding*math.Abs(sum) {
				return false
			}
			standsOut = standsOut || math.Abs(last) > 1.01*largest
		}
	}
	return standsOut
}

// sumDropped counts the inputs, or else the targets, of a row that is left out.
func (b *builder) sumDropped(part int, values []float64) {
	for column, value := range values {
		if !math.IsNaN(value) {
			b.droppedSums[part][column] += value
		}
	}
}

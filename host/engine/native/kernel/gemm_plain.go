package kernel

// plainLanes is how many sums the plain Go kernels keep in registers.
const plainLanes = 8

// tileGo computes a tile of one vector's width, row by row.
func tileGo(t *tile) {
	for i := range t.rows {
		sums := rowSumsGo(t.a[i*t.aRowStride:], t.aColStride, t.b, t.bStride, t.depth)
		out := t.c[i*t.cStride:][:t.width]
		for j, sum := range sums[:t.width] {
			sum *= t.alpha
			if t.bias != nil {
				sum += t.bias[j]
			}
			if t.beta != 0 {
				sum += t.beta * out[j]
			}
			if t.relu {
				sum = max(sum, 0)
			}
			out[j] = sum
		}
	}
}

// rowSumsGo names each sum, since the compiler would keep an array in memory.
func rowSumsGo(a []float32, aStride int, b []float32, bStride, depth int) [plainLanes]float32 {
	var s0, s1, s2, s3, s4, s5, s6, s7 float32
	for l := range depth {
		factor, row := a[l*aStride], (*[plainLanes]float32)(b[l*bStride:])
		s0 += factor * row[0]
		s1 += factor * row[1]
		s2 += factor * row[2]
		s3 += factor * row[3]
		s4 += factor * row[4]
		s5 += factor * row[5]
		s6 += factor * row[6]
		s7 += factor * row[7]
	}
	return [plainLanes]float32{s0, s1, s2, s3, s4, s5, s6, s7}
}

func peakGo(rounds int) {
	var zeros [plainLanes]float32
	rowSumsGo(zeros[:], 0, zeros[:], 0, rounds*tileRows)
}

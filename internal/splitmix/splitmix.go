// Package splitmix is the generator SplitMix64, which keeps neighbouring seeds from giving related numbers.
package splitmix

// Mix is the output function: every bit of z reaches every bit of the result.
func Mix(z uint64) uint64 {
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// At is the index-th number of the sequence that starts from seed. Any of them can be had at once.
func At(seed uint64, index int) uint64 {
	const golden = 0x9e3779b97f4a7c15
	return Mix(seed + uint64(index+1)*golden)
}

// Uniform is At as a number in [0, 1).
func Uniform(seed uint64, index int) float32 { return float32(int32(At(seed, index)>>40)) / (1 << 24) }

package nn

// mix is the output function of SplitMix64: every bit of z reaches every bit of the result.
func mix(z uint64) uint64 {
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// uniform is the index-th number in [0, 1) of the stream that key names. As any
// of them can be had at once, no result depends on how threads divide the work.
func uniform(key uint64, index int) float32 {
	const golden = 0x9e3779b97f4a7c15
	return float32(int32(mix(key+uint64(index+1)*golden)>>40)) / (1 << 24)
}

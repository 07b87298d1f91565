package data

// These loops turn bytes into inputs on the step's clock. They work on small arrays, so that
// one bounds check serves several values.

// lookUp is dst[i] = scale[src[i]].
func lookUp(dst []float32, src []byte, scale *levels) {
	i := 0
	for ; i+8 <= len(dst); i += 8 {
		d, s := (*[8]float32)(dst[i:i+8]), (*[8]byte)(src[i:i+8])
		d[0], d[1], d[2], d[3] = scale[s[0]], scale[s[1]], scale[s[2]], scale[s[3]]
		d[4], d[5], d[6], d[7] = scale[s[4]], scale[s[5]], scale[s[6]], scale[s[7]]
	}
	for ; i < len(dst); i++ {
		dst[i] = scale[src[i]]
	}
}

// lookUpColor is dst[i] = scales[i%3][src[i]].
func lookUpColor(dst []float32, src []byte, scales *[3]levels) {
	i := 0
	for ; i+12 <= len(dst); i += 12 {
		d, s := (*[12]float32)(dst[i:i+12]), (*[12]byte)(src[i:i+12])
		d[0], d[1], d[2] = scales[0][s[0]], scales[1][s[1]], scales[2][s[2]]
		d[3], d[4], d[5] = scales[0][s[3]], scales[1][s[4]], scales[2][s[5]]
		d[6], d[7], d[8] = scales[0][s[6]], scales[1][s[7]], scales[2][s[8]]
		d[9], d[10], d[11] = scales[0][s[9]], scales[1][s[10]], scales[2][s[11]]
	}
	for ; i < len(dst); i += 3 {
		d, s := (*[3]float32)(dst[i:i+3]), (*[3]byte)(src[i:i+3])
		d[0], d[1], d[2] = scales[0][s[0]], scales[1][s[1]], scales[2][s[2]]
	}
}

// lookUpColorMirrored is lookUpColor with the pixels written from right to left.
func lookUpColorMirrored(dst []float32, src []byte, scales *[3]levels) {
	i, end := 0, len(dst)
	for ; end >= 12; i, end = i+12, end-12 {
		d, s := (*[12]float32)(dst[end-12:end]), (*[12]byte)(src[i:i+12])
		d[9], d[10], d[11] = scales[0][s[0]], scales[1][s[1]], scales[2][s[2]]
		d[6], d[7], d[8] = scales[0][s[3]], scales[1][s[4]], scales[2][s[5]]
		d[3], d[4], d[5] = scales[0][s[6]], scales[1][s[7]], scales[2][s[8]]
		d[0], d[1], d[2] = scales[0][s[9]], scales[1][s[10]], scales[2][s[11]]
	}
	for ; end > 0; i, end = i+3, end-3 {
		d, s := (*[3]float32)(dst[end-3:end]), (*[3]byte)(src[i:i+3])
		d[0], d[1], d[2] = scales[0][s[0]], scales[1][s[1]], scales[2][s[2]]
	}
}

package nn

import "github.com/optzoo/optzoo/internal/splitmix"

// uniform is the index-th number in [0, 1) of the stream that key names. As any
// of them can be had at once, no result depends on how threads divide the work.
func uniform(key uint64, index int) float32 {
	return float32(int32(splitmix.At(key, index)>>40)) / (1 << 24)
}

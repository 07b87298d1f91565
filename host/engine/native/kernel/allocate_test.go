package kernel

import "testing"

func TestAllocate(t *testing.T) {
	for _, n := range []int{0, 1, 100, largeBytes/floatBytes - 1, largeBytes / floatBytes, 1_000_003} {
		data := Allocate(n)
		if len(data) != n || cap(data) != n || MaxAbs(data) != 0 {
			t.Errorf("%d elements: got %d, with room for %d, up to %v in size", n, len(data), cap(data), MaxAbs(data))
		}
		if n > 0 && addressOf(&data[0])%lineBytes != 0 {
			t.Errorf("%d elements start at %p", n, data)
		}
	}
}

package sharedmem

import "testing"

func TestHugePagesKeepTheContents(t *testing.T) {
	const bytes = 5<<20 + 4096
	region, err := New(bytes)
	if err != nil {
		t.Fatal(err)
	}
	floats := region.Floats()
	for i := range floats {
		floats[i] = float32(i)
	}
	region.UseHugePages(3 << 20)
	region.UseHugePages(2 * bytes)
	for i, x := range floats {
		if x != float32(i) {
			t.Fatalf("element %d is %v", i, x)
		}
	}
	if err := region.Close(); err != nil {
		t.Error(err)
	}
}

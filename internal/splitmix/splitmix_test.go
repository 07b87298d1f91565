package splitmix

import "testing"

func TestTheSequenceFromZeroIsTheKnownOne(t *testing.T) {
	for index, want := range []uint64{0xe220a8397b1dcdaf, 0x6e789e6aa1b965f4, 0x06c45d188009454f} {
		if got := At(0, index); got != want {
			t.Errorf("number %d is %#x, want %#x", index, got, want)
		}
	}
}

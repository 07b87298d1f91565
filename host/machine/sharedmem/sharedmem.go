// Package sharedmem provides memory that a child process can map too. It has no
// name in the file system, so nothing is left of it when both are gone, however they end.
package sharedmem

import (
	"cmp"
	"fmt"
	"math"
	"unsafe"

	"github.com/optzoo/optzoo/internal/headroom"
)

// Region is a range of addresses. Only the pages that are touched take memory.
type Region struct {
	bytes []byte
	system
}

// Floats returns the whole region.
func (r *Region) Floats() []float32 {
	return unsafe.Slice((*float32)(unsafe.Pointer(&r.bytes[0])), len(r.bytes)/4)
}

// Capacity returns the bytes that regions may have together, beside what the process holds now.
func Capacity() int64 { return withinFileLimit(headroom.Bytes()) }

// Limit names what holds Capacity below the machine's memory. It is empty if nothing does.
func Limit() string {
	if allowed := withinFileLimit(math.MaxInt64); allowed <= Capacity() {
		return fmt.Sprintf("`ulimit -f` limits files to %d bytes, and memory that is shared with a plugin counts as one", allowed)
	}
	return headroom.Limit()
}

// New maps a region of zeros.
func New(size int64) (*Region, error) {
	const float = 4
	if size < float {
		return nil, fmt.Errorf("there is no room for shared memory, because %s", cmp.Or(Limit(), "the machine's is full"))
	}
	return newRegion(size)
}

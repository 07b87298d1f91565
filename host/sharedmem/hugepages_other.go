//go:build !linux

package sharedmem

// UseHugePages does nothing on this system.
func (r *Region) UseHugePages(int) {}

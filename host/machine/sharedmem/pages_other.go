//go:build !linux

package sharedmem

// UseHugePages does nothing on this system.
func (r *Region) UseHugePages(int) {}

// GiveBackPages frees the memory that the region has taken, where the system can.
func (*Region) GiveBackPages() {}

//go:build !linux

package sharedmem

func withinUlimits(bytes uint64) uint64 { return bytes }

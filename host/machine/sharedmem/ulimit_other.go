//go:build !linux

package sharedmem

func withinFileLimit(bytes int64) int64 { return bytes }

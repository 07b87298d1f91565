//go:build !linux

package headroom

func withinAddressLimit(bytes uint64) uint64 { return bytes }

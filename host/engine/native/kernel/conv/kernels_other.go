//go:build !amd64 || purego

package conv

// available returns the kernels that may run, best first.
func available() []*kernelSet { return []*kernelSet{&plain} }

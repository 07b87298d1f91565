// Package kernel provides float32 matrix products, elementwise functions and
// reductions, and the pool of threads that they run on.
//
// Each kernel exists in plain Go, which is its specification, and in assembly
// for AVX-512, AVX2 and NEON. The best set that the CPU can run is chosen at
// start-up; see hardware.ISA. The same inputs, instruction set and thread count give
// the same bits.
//
// Mismatched shapes are a fault of the caller's code, and panic.
package kernel

//go:generate go run -C gen . -out ../kernels_amd64.s

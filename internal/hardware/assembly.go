//go:build !purego

package hardware

const pureGo = false

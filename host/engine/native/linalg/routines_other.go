//go:build !amd64 || purego

package linalg

var assembly map[string]routines

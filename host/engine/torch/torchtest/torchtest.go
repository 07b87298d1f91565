// Package torchtest gives tests the PyTorch engine, where they are told of a Python that has it.
package torchtest

import (
	"cmp"
	"context"
	"os"
	"sync"
	"testing"

	"github.com/optzoo/optzoo/host/engine/torch"
)

// Options has the interpreter of $OPTZOO_TEST_PYTHON, and the device of $OPTZOO_TEST_DEVICE or else the CPU.
func Options() torch.Options {
	return torch.Options{Python: os.Getenv("OPTZOO_TEST_PYTHON"), Device: cmp.Or(os.Getenv("OPTZOO_TEST_DEVICE"), "cpu")}
}

// Shared is one pool for a whole test program. Its workers end with that.
var Shared = sync.OnceValues(func() (*torch.Pool, error) { return torch.Start(context.Background(), Options()) })

// Need skips a test if there is no interpreter.
func Need(t *testing.T) {
	t.Helper()
	if Options().Python == "" {
		t.Skip("set OPTZOO_TEST_PYTHON to an interpreter that has torch")
	}
}

// Pool is Need, and then Shared.
func Pool(t *testing.T) *torch.Pool {
	t.Helper()
	Need(t)
	pool, err := Shared()
	if err != nil {
		t.Fatal(err)
	}
	return pool
}

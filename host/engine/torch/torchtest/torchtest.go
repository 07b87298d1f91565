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

// Shared is one provider for a whole test program. Its workers end with that.
var Shared = sync.OnceValues(func() (*torch.Provider, error) { return torch.Start(context.Background(), Options()) })

// Need skips a test if there is no interpreter.
func Need(t *testing.T) {
	t.Helper()
	if Options().Python == "" {
		t.Skip("set OPTZOO_TEST_PYTHON to an interpreter that has torch")
	}
}

// Provider is Need, and then Shared.
func Provider(t *testing.T) *torch.Provider {
	t.Helper()
	Need(t)
	provider, err := Shared()
	if err != nil {
		t.Fatal(err)
	}
	return provider
}

package headroom

import (
	"runtime"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/optzoo/optzoo/internal/usage"
)

func TestWhatTheHeapHoldsIsNotLeft(t *testing.T) {
	const size = 256 << 20
	debug.FreeOSMemory()
	before := Bytes()
	held := make([]byte, size)
	// Under `ulimit -v`, half of each address counts.
	if drop := before - Bytes(); drop < size/4 {
		t.Errorf("%d bytes were taken, and %d fewer are left", size, drop)
	}
	runtime.KeepAlive(held)
}

func TestRequire(t *testing.T) {
	if err := Require("small.csv", 1<<20); err != nil {
		t.Error(err)
	}
	if err := Require("vast.csv", 1<<60); !usage.Is(err) || !strings.Contains(err.Error(), "vast.csv needs at least 1099511627776 MiB") {
		t.Errorf("got %v", err)
	}
}

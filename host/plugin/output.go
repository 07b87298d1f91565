package plugin

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/optzoo/optzoo/internal/subprocess"
)

// More than this in one grant is a flood.
const maxOutputBytes = 32 << 20

// output keeps the end of what a plugin prints, and stops one that prints too much.
type output struct {
	tail    *subprocess.Tail
	flooded context.CancelCauseFunc
	written atomic.Int64
}

func (o *output) Write(text []byte) (int, error) {
	defer o.count(len(text))
	return o.tail.Write(text)
}

// count takes bytes from the allowance.
func (o *output) count(bytes int) {
	if o.written.Add(int64(bytes)) > maxOutputBytes {
		o.resetAllowance()
		o.flooded(fmt.Errorf("it flooded its output with more than %d MiB", maxOutputBytes>>20))
	}
}

func (o *output) resetAllowance() { o.written.Store(0) }

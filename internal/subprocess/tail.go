package subprocess

import (
	"os"
	"regexp"
	"strings"
	"sync"
)

const tailBytes = 8 << 10

// controlCodes matches colours, and control characters other than tabs and newlines.
var controlCodes = regexp.MustCompile(`\x1b\[[0-9;]*m|[^\P{Cc}\t\n]`)

// Plain returns text that can be shown without steering the terminal.
func Plain(text string) string {
	return controlCodes.ReplaceAllString(strings.ToValidUTF8(text, "\uFFFD"), "")
}

// Tail keeps the end of what a child prints.
type Tail struct {
	echo  bool
	mutex sync.Mutex
	last  []byte
}

// NewTail returns one that also shows everything, if $OPTZOO_PLUGIN_LOG is set.
func NewTail() *Tail { return &Tail{echo: os.Getenv("OPTZOO_PLUGIN_LOG") != ""} }

func (t *Tail) Write(text []byte) (int, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.echo {
		_, _ = os.Stderr.Write(text)
	}
	if t.last = append(t.last, text...); len(t.last) > 2*tailBytes {
		t.last = append(t.last[:0], t.last[len(t.last)-tailBytes:]...)
	}
	return len(text), nil
}

// String is plain text.
func (t *Tail) String() string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return Plain(string(t.last[max(len(t.last)-tailBytes, 0):]))
}

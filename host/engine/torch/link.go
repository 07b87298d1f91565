package torch

import (
	"bufio"
	"encoding/json"
	"io"
	"unsafe"

	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/internal/subprocess"
	"github.com/optzoo/optzoo/internal/usage"
)

// Link is two pipes to Python. A message is a line of JSON, and then the bytes of any arrays that it speaks of.
// After a failure it does nothing more, and Err tells why.
type Link struct {
	to   *bufio.Writer
	from *bufio.Reader
	// explain is given the first failure.
	explain func(error) error
	err     error

	frame  frame
	arrays [][]byte
	unread int // bytes of the last answer's arrays
}

// frame is a message of the host's.
type frame struct {
	// Floats is how large the arena must be.
	Floats int
	// A command is a method's name and its arguments.
	Commands [][]any
	// Asks for the result of the last command.
	Asks bool
}

// errMiscount would otherwise leave each end waiting for the other.
var errMiscount = &engine.Failure{Cause: "it answered with an array of another size than the model's layout has"}

// namedMistake is a user's, and says which function it is in.
type namedMistake struct{ error }

func (m namedMistake) Unwrap() error { return m.error }

// NewLink returns a link that reports its errors as they are.
func NewLink(from io.Reader, to io.Writer) *Link {
	return &Link{to: bufio.NewWriter(to), from: bufio.NewReader(from), explain: func(err error) error { return err }}
}

// Err returns the link's failure.
func (l *Link) Err() error { return l.err }

func (l *Link) fail(err error) {
	if l.err == nil && err != nil {
		l.err = l.explain(err)
	}
}

// Send queues a command.
func (l *Link) Send(command ...any) { l.frame.Commands = append(l.frame.Commands, command) }

// Attach queues an array, for the commands to take in order. It must not change before the next Flush or Ask.
func (l *Link) Attach(array []byte) { l.arrays = append(l.arrays, array) }

// Flush sends what is queued. It waits only while the pipe is full.
func (l *Link) Flush() {
	if l.err == nil && len(l.frame.Commands) > 0 {
		l.fail(json.NewEncoder(l.to).Encode(l.frame))
		for _, array := range l.arrays {
			_, _ = l.to.Write(array) // its error stays for Flush
		}
		if l.to.Flush() != nil {
			l.hear(nil) // the last words of a worker that has gone
		}
	}
	l.frame.Commands, l.frame.Asks, l.arrays = nil, false, nil
}

// Ask waits for all that is queued, and decodes the last command's result into value unless that is nil.
func (l *Link) Ask(value any) {
	if l.frame.Asks = true; l.unread > 0 {
		l.fail(errMiscount)
	}
	if l.Flush(); l.err == nil {
		l.hear(value)
	}
}

func (l *Link) hear(value any) {
	answer := struct {
		Bytes                   int
		Value                   any
		Mistake, Unfit, Failure string
		Named                   bool
	}{Value: value}
	line, err := l.from.ReadBytes('\n')
	if err == nil {
		err = json.Unmarshal(line, &answer)
	}
	switch {
	case answer.Named:
		err = namedMistake{usage.Errorf("%s", subprocess.Plain(answer.Mistake))}
	case answer.Mistake != "":
		err = usage.Errorf("%s", subprocess.Plain(answer.Mistake))
	case answer.Unfit != "":
		err = &engine.Unmet{Reason: subprocess.Plain(answer.Unfit)}
	case answer.Failure != "":
		err = &engine.Failure{Cause: subprocess.Plain(answer.Failure)}
	}
	l.unread = answer.Bytes
	l.fail(err)
}

// Receive reads the next array of an answer.
func (l *Link) Receive(array []byte) {
	if l.unread -= len(array); l.unread < 0 {
		l.fail(errMiscount)
	}
	if l.err == nil {
		_, err := io.ReadFull(l.from, array)
		l.fail(err)
	}
}

// Bytes is the memory of numbers, which both ends keep in the same form.
func Bytes[T any](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(values[0])))
}

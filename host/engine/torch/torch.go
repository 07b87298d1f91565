// Package torch is the engine that computes in PyTorch, on a CPU or a GPU.
//
// Its worker is a Python process, whose sources are in sdk/python/optzoo/_engine. Commands go to it
// down a pipe, so that the host runs ahead of the worker as the worker does of its device. The worker has
// its own copy of the stack of tensors, and the shared memory holds only what has been loaded or mapped.
package torch

import (
	"strconv"
	"sync"
	"time"

	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/host/engine/fuse"
)

const (
	// A frame is sent at the end of a step once it has so many commands.
	frameCommands = 64
	// An interrupted worker has this long to catch up, and so to be kept for the next trial.
	grace = 2 * time.Second
)

// remote is one trial on a worker.
type remote struct {
	engine.Config
	memory
	oracles
	onDemand

	chain      fuse.Chain
	link       *Link
	device     string
	inList     bool
	evaluating bool
	warnings   []string
	preparing  time.Duration
	loading    time.Duration

	awaited int // numbers that have been watched, and have not arrived
	watched []float64
	// inUsersLoop says that the user makes the batches, and that nobody needs those numbers, or to know when commands have run.
	inUsersLoop bool

	// kill ends the worker, and leave gives it back.
	kill, leave func()
	ending      sync.Mutex
	closed      bool
	deadline    *time.Timer
}

func newEngine(link *Link, config engine.Config) *remote {
	e := &remote{Config: config, link: link, memory: memory{shared: config.Arena}, oracles: newOracles(config), kill: func() {}, leave: func() {}}
	e.chain = fuse.NewChain(e.sendChain)
	return e
}

// send queues a command behind all that has been asked for.
func (e *remote) send(command ...any) {
	if e.evaluating {
		e.evaluating = false
		e.link.Send("end_evaluation")
	}
	e.chain.Flush()
	e.link.Send(command...)
}

// fetch waits for the array that the last command gives.
func (e *remote) fetch(array []byte) {
	e.link.Ask(nil)
	e.link.Receive(array)
}

func (e *remote) failure() error { return naming(e.Problem.Task.Build, e.link.err) }

func (e *remote) check() {
	if err := e.failure(); err != nil {
		engine.Abandon(err)
	}
}

func (e *remote) Begin() {
	e.uploadMapped()
	e.uploadBuffers()
	e.flush()
	e.check()
	e.inList = true
}

// End leaves a chain open, since where lists end must change no bits.
func (e *remote) End() {
	e.inList = false
	e.flush()
}

// flush lets the worker begin. A user's loop gets its step in one frame, with the question that ends it.
func (e *remote) flush() {
	if !e.inUsersLoop {
		e.link.Flush()
	}
}

func (e *remote) EndStep() {
	e.refuseHeld(e.held...) // no checkpoint would have them
	if !e.inUsersLoop {
		e.send("end_step", e.top)
	}
	if e.chain.Flush(); len(e.link.frame.Commands) >= frameCommands {
		e.link.Flush()
		e.check()
	}
}

func (e *remote) Wait() {
	if e.chain.Flush(); !e.inUsersLoop {
		e.catchUp()
	}
	if !e.inList {
		for _, t := range e.lent {
			e.Map(t)
		}
	}
	e.check()
}

// catchUp waits for the device, and takes the watched numbers and the worker's account.
func (e *remote) catchUp() {
	arrived := make([]float64, e.awaited)
	var account struct {
		Warnings           []string
		Preparing, Loading float64 // in seconds
	}
	e.send("wait")
	e.link.Ask(&account)
	e.link.Receive(Bytes(arrived))
	e.warnings, e.preparing = account.Warnings, e.preparing+time.Duration(account.Preparing*float64(time.Second))
	e.loading += time.Duration(account.Loading * float64(time.Second))
	e.awaited, e.watched = 0, append(e.watched, arrived...)
}

func (e *remote) Read(x engine.Scalar) float64 {
	value := make([]float64, 1)
	e.send("read", x)
	e.fetch(Bytes(value))
	e.check()
	return value[0]
}

func (e *remote) Watch(x engine.Number) {
	if e.inUsersLoop {
		e.chain.Flush() // so that chains end where they do in a trial
		e.watched = append(e.watched, 0)
		return
	}
	e.send("watch", exact(x))
	e.awaited++
}

func (e *remote) Warnings() []string       { return e.warnings }
func (e *remote) Watched() []float64       { return take(&e.watched) }
func (e *remote) Preparing() time.Duration { return take(&e.preparing) }
func (e *remote) Loading() time.Duration   { return take(&e.loading) }

// take returns what has been collected in a variable, and empties it.
func take[T any](collected *T) (value T) {
	value, *collected = *collected, value
	return value
}

func (e *remote) Interrupt() {
	e.ending.Lock()
	defer e.ending.Unlock()
	if !e.closed && e.deadline == nil {
		e.deadline = time.AfterFunc(grace, e.kill)
	}
}

// Close reports no failure: a worker that is lost after its trial costs only the start of another.
func (e *remote) Close() error {
	e.send("close")
	e.link.Ask(nil)

	e.ending.Lock()
	defer e.ending.Unlock()
	e.closed = true
	if e.deadline != nil && !e.deadline.Stop() {
		e.link.fail(&engine.Failure{Cause: "it was interrupted"})
	}
	e.leave()
	return nil
}

// exact is a number as the worker takes it: a scalar's index, or a constant as text, which may be infinite.
func exact(x engine.Number) any {
	if x.IsScalar {
		return x.Scalar
	}
	return strconv.FormatFloat(x.Constant, 'g', -1, 64)
}

// factor is a number as it multiplies a tensor.
func factor(x engine.Number) any {
	x.Constant = float64(float32(x.Constant))
	return exact(x)
}

// place names a view of the worker's arena. It is empty for an operand that was left out.
func place(t tensor) string {
	if t.Rows == 0 {
		return ""
	}
	text := strconv.Itoa(t.Offset)
	for _, n := range [...]int{t.Rows, t.Cols, t.RowStride, t.ColStride} {
		text += " " + strconv.Itoa(n)
	}
	return text
}

// tensor is short for what nearly every function here takes.
type tensor = engine.Tensor

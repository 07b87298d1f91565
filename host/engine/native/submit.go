package native

import "github.com/optzoo/optzoo/host/engine"

// submit runs a command, or queues it.
func (e *cpu) submit(c *command) {
	if e.queue.isFull() {
		e.runQueue()
	}
	queues := e.pool.Threads() > 1 && e.queue.accepts(c)
	if !queues {
		e.runQueue()
	}
	waits := false
	for _, x := range c.numbers() {
		if !x.IsScalar {
			continue
		}
		if writer := e.queue.writerOf(x.Scalar); writer >= 0 {
			x.Scalar, waits = engine.Scalar(writer), true
		} else {
			*x = engine.Number{Constant: e.scalars[x.Scalar]}
		}
	}
	if queues && (waits || c.kind != calculateCommand) {
		e.chain.Flush()
		e.queue.add(c)
		return
	}
	if e.scheduler.together.run(c); c.setsScalar() {
		e.set(c.result, c.value)
	}
}

func (e *cpu) runQueue() {
	if e.queue.isEmpty() {
		return
	}
	defer e.queue.clear()
	e.scheduler.run(&e.queue)
	for i := range e.queue.commands {
		if c := &e.queue.commands[i]; c.setsScalar() && e.queue.writerOf(c.result) == i {
			e.set(c.result, c.value)
		}
	}
}

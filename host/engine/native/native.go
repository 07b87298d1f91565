// Package native is the engine that computes on this process's CPU, with packages kernel, linalg and nn.
// It runs each command as it comes, but for chains of elementwise ones, and for those
// around small products, which wait in a queue so that independent ones can run side by side.
package native

import (
	"time"

	"math/rand/v2"

	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/host/engine/native/kernel"
	"github.com/optzoo/optzoo/host/engine/native/linalg"
)

type cpu struct {
	engine.Config
	pool *kernel.Pool
	memory
	oracles
	evaluator

	scalars, watched []float64
	chain            *tiledChain // of the runner that has all threads
	queue            queue
	scheduler        scheduler
	solver           *linalg.Solver
	source           rand.PCG
	random           *rand.Rand
	keepDenormals    func()
}

func newCPU(config engine.Config) *cpu {
	pool := kernel.NewPool(config.Threads)
	together := newRunner(config, pool, pool)
	e := &cpu{
		Config:    config,
		pool:      pool,
		oracles:   newOracles(config, pool),
		chain:     together.chain,
		scheduler: scheduler{config: config, together: together, apart: make([]*runner, pool.Threads())},
		solver:    linalg.NewSolver(pool),
	}
	e.random = rand.New(&e.source)
	return e
}

func (e *cpu) Begin() {
	e.keepDenormals = kernel.FlushDenormals()
	for _, t := range e.mapped {
		e.wrote(t)
	}
	e.mapped = e.mapped[:0]
}

func (e *cpu) End() {
	e.Wait()
	e.keepDenormals()
}

func (e *cpu) EndStep() { e.runQueue() }

func (e *cpu) Interrupt() {}

func (e *cpu) Warnings() []string { return nil }

func (e *cpu) Preparing() time.Duration { return 0 }

func (e *cpu) Loading() time.Duration { return 0 }

func (e *cpu) Close() error {
	e.pool.Close()
	return nil
}

func (e *cpu) Wait() {
	e.runQueue()
	e.chain.Flush()
}

// tensor is short for what nearly every function here takes.
type tensor = engine.Tensor

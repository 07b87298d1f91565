package native

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/host/plugin/check"
	"github.com/optzoo/optzoo/host/task/model"
	"github.com/optzoo/optzoo/sdk/proto"
)

// Products of a side × long matrix and its transpose are deep, and its sums are shared out.
const side, long = 48, 1400

func openCPU(t *testing.T, threads int) *cpu {
	problem, err := check.Example{Input: []int{3}, Loss: model.MSE, Rows: 2, Batch: 2, Layers: []string{"linear:out=2"}}.Problem()
	if err != nil {
		t.Fatal(err)
	}
	e := newCPU(engine.Config{Problem: problem, Seed: 1, Threads: threads, Arena: make([]float32, 1<<21)})
	t.Cleanup(func() { _ = e.Close() })
	return e
}

func drawn(e *cpu, rows, cols int) tensor {
	x := e.Allocate(rows, cols, false)
	e.Normal(x, uint64(x.Offset))
	return x
}

// randomProgram issues commands in nested scopes, which reuse memory and scalars as the machine's do.
type randomProgram struct {
	*cpu
	*rand.Rand
	wide         tensor
	squares      []tensor
	alive        engine.Scalar
	afterCommand func()
}

func (p *randomProgram) scope(depth int) {
	mark, squares, alive := p.Top(), len(p.squares), p.alive
	for range 1 + p.IntN(6) {
		if depth > 0 && p.IntN(3) > 0 {
			p.scope(depth - 1)
		} else {
			p.command()
			p.afterCommand()
		}
	}
	p.Release(mark)
	p.squares, p.alive = p.squares[:squares], alive
}

// square favours the newest, so that scopes are often independent.
func (p *randomProgram) square() tensor {
	x := p.squares[p.IntN(len(p.squares))]
	if p.IntN(2) == 0 {
		x = p.squares[len(p.squares)-1]
	}
	if p.IntN(4) == 0 {
		return x.Transposed()
	}
	return x
}

func (p *randomProgram) number() engine.Number {
	return engine.Number{Scalar: engine.Scalar(p.IntN(int(p.alive))), IsScalar: true}
}

// command keeps all values near 1, so that none hides a difference by overflowing.
func (p *randomProgram) command() {
	switch x, y := p.square(), p.square(); p.IntN(8) {
	case 0, 1:
		z := p.Allocate(side, side, false)
		p.MatMul(z, x, y, engine.Number{Constant: 0.1}, engine.Number{}, p.IntN(2) == 0)
		p.squares = append(p.squares, z)
	case 2:
		p.Gram(x, p.wide, engine.Number{Constant: 1.0 / long}, engine.Number{}, p.IntN(2) == 0)
	case 3:
		p.MatMul(x, x, y, engine.Number{Constant: 0.1}, p.number(), false)
		p.Elementwise(proto.Op_OP_TANH, x, [3]tensor{x}, [2]engine.Number{})
	case 4:
		p.Elementwise(proto.Op_OP_COMBINE, x, [3]tensor{x, y}, [2]engine.Number{p.number(), {Constant: 0.5}})
	case 5, 6:
		p.Reduce(proto.Op_OP_SUM, p.alive, []tensor{x, p.wide}[p.IntN(2)], tensor{})
		sum := engine.Number{Scalar: p.alive, IsScalar: true}
		p.Calculate(p.alive+1, proto.Function_FUNCTION_ABS, sum, engine.Number{}, engine.Number{})
		p.Calculate(p.alive, proto.Function_FUNCTION_DIV, engine.Number{Constant: 1}, engine.Number{Scalar: p.alive + 1, IsScalar: true}, engine.Number{})
		p.Calculate(p.alive, proto.Function_FUNCTION_MIN, sum, engine.Number{Constant: 1}, engine.Number{})
		p.alive++
	default:
		p.Calculate(p.number().Scalar, proto.Function_FUNCTION_COPY, p.number(), engine.Number{}, engine.Number{})
	}
}

func TestQueuedCommandsGiveTheBitsOfRunningOneByOne(t *testing.T) {
	run := func(e *cpu, seed uint64, afterCommand func()) (floats []float32, scalars []float64) {
		defer e.Release(e.Top())
		e.Begin()
		defer e.End()
		p := randomProgram{cpu: e, Rand: rand.New(rand.NewPCG(seed, 0)), wide: drawn(e, side, long), alive: 3, afterCommand: afterCommand}
		for range 24 {
			p.squares = append(p.squares, drawn(e, side, side))
		}
		for x := range p.alive {
			e.set(x, 1/float64(2+x))
		}
		for range 12 {
			p.scope(int(seed % 3))
		}
		for x := range p.alive {
			scalars = append(scalars, e.Read(x))
		}
		e.Wait()
		return slices.Clone(e.Arena[:e.top]), scalars
	}
	for _, threads := range []int{2, 3} {
		e := openCPU(t, threads)
		for seed := range uint64(30) {
			floats, scalars := run(e, seed, func() {})
			wantFloats, wantScalars := run(e, seed, e.Wait)
			if !slices.Equal(floats, wantFloats) || !slices.Equal(scalars, wantScalars) || math.IsNaN(scalars[0]) {
				t.Fatalf("on %d threads, queueing changed the results of program %d", threads, seed)
			}
		}
		if !slices.ContainsFunc(e.scheduler.apart, func(r *runner) bool { return r != nil && len(r.chain.private) > 0 }) {
			t.Errorf("on %d threads, no scope ran on a thread of its own", threads)
		}
	}
}

func TestScopesThatShareOnlyAddressesAreIndependent(t *testing.T) {
	e := openCPU(t, 2)
	var states []tensor
	for range 4 {
		states = append(states, drawn(e, side, side))
	}
	one, norm := engine.Number{Constant: 1}, engine.Number{Scalar: 0, IsScalar: true}
	for _, state := range append(states, states[0], states[0]) {
		mark := e.Top()
		product := e.Allocate(side, side, false)
		e.MatMul(product, state, state, one, engine.Number{}, false)
		e.Reduce(proto.Op_OP_MAX_ABS, 0, product, tensor{})
		e.Elementwise(proto.Op_OP_AFFINE, state, [3]tensor{product}, [2]engine.Number{norm})
		e.Release(mark)
	}
	e.scheduler.plan(&e.queue)
	var waves []int
	for _, task := range e.scheduler.tasks {
		waves = append(waves, task.wave)
	}
	if want := []int{0, 0, 0, 0, 1, 2}; !slices.Equal(waves, want) {
		t.Errorf("the scopes are in waves %v, want %v", waves, want)
	}
}

func TestAStrandRunsOnAllThreadsIfTheOthersWouldLeaveThemIdle(t *testing.T) {
	for _, c := range []struct {
		costs         []int
		threads, want int
	}{
		{[]int{1}, 2, 1},
		{[]int{1, 1}, 2, 0},
		{[]int{1, 1, 1}, 2, 1},
		{[]int{20, 1, 1}, 2, 1},
		{[]int{4, 1, 1, 1, 1}, 2, 0},
		{[]int{1, 1}, 8, 2},
	} {
		var wave []scheduled
		for _, cost := range c.costs {
			cost <<= 24
			wave = append(wave, scheduled{costApart: cost, costTogether: cost / c.threads * 5 / 4})
		}
		if got := countTogether(wave, c.threads); got != c.want {
			t.Errorf("of %v on %d threads, %d run on all, want %d", c.costs, c.threads, got, c.want)
		}
	}
}

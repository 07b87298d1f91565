package machine

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/optzoo/optzoo/sdk/proto"
)

// Random views of one tensor overlap in every way. The chain must give what the
// commands would one by one, each reading all its inputs before it writes.
func TestChainEqualsCommandsInOrder(t *testing.T) {
	const side = 400
	m := newMachine(t, testProblem(t, "float32"), newPool(t, 2), 1<<22)
	mustPlay(t, m, list(op(proto.Op_OP_STATE, 0, side, side, 0)))
	memory := m.floats(m.table[1].tensor)
	random := rand.New(rand.NewPCG(3, 4))

	for _, shape := range slices.Repeat([][2]int{{1, 1}, {5, 1}, {1, 7}, {6, 6}, {3, 9}, {190, 190}, {40_000, 1}}, 6) {
		for i := range memory {
			memory[i] = float32(random.IntN(9) - 4)
		}
		want := slices.Clone(memory)

		var commands []command
		views := make([]tensor, 6)
		for i := range views {
			v := tensor{offset: []int{0, 1, 40_000, 80_000}[random.IntN(4)], rows: shape[0], cols: shape[1]}
			if i >= 4 { // inputs that are repeated to fit
				v.rows, v.cols = []int{1, v.rows}[random.IntN(2)], []int{1, v.cols}[random.IntN(2)]
			}
			strides := [][2]int{{v.cols, 1}, {v.cols, 1}, {v.cols + 1, 1}, {1, v.rows}, {2 * v.cols, 2}}[random.IntN(5)]
			v.rowStride, v.colStride = strides[0], strides[1]
			views[i] = v
			commands = append(commands, op(proto.Op_OP_VIEW, 1, v.offset, v.rows, v.cols, v.rowStride, v.colStride))
		}
		for range 8 {
			z, x, y := random.IntN(4), random.IntN(6), random.IntN(6)
			if random.IntN(4) == 0 {
				commands = append(commands, op(proto.Op_OP_COPY, 2+z, 2+x))
				combine(want, views[z], views[x], views[x], 0)
			} else {
				commands = append(commands, op(proto.Op_OP_COMBINE, 2+z, 2+x, 2+y, one, two))
				combine(want, views[z], views[x], views[y], 2)
			}
		}
		if mustPlay(t, m, step(commands...)); !slices.Equal(memory, want) {
			t.Fatalf("wrong result from %v", commands)
		}
	}
}

// combine is z ← x + by, written plainly.
func combine(memory []float32, z, x, y tensor, b float32) {
	at := func(t tensor, row, col int) int {
		return t.offset + row%t.rows*t.rowStride + col%t.cols*t.colStride
	}
	before := slices.Clone(memory)
	for row := range z.rows {
		for col := range z.cols {
			memory[at(z, row, col)] = before[at(x, row, col)] + b*before[at(y, row, col)]
		}
	}
}

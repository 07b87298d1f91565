package machine_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/host/engine/native"
	"github.com/optzoo/optzoo/host/machine/rig"
	"github.com/optzoo/optzoo/host/task"
	"github.com/optzoo/optzoo/host/task/data"
	"github.com/optzoo/optzoo/sdk/proto"
)

// The test model has two stages of 9 and 8 parameters, a batch of 4, and two outputs.
const (
	modelSize = 17
	batchRows = 4
)

func testProblem(tb testing.TB, precision string) *task.Problem {
	tb.Helper()
	dir := tb.TempDir()
	for name, content := range map[string]string{
		"rows.csv": "a,b,y,z\n1,2,0,1\n-1,0.5,1,0\n0,-2,1,1\n2,1,0,0\n",
		"task.toml": fmt.Sprintf(`name = "tiny"
loss = "mse"
batch = 4
steps = 1
precision = %q
data = {train = "rows.csv", target = ["y", "z"]}
model = {layers = ["linear:out=3", "tanh", "linear:out=2"]}
`, precision),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			tb.Fatal(err)
		}
	}
	tiny, err := task.Find(filepath.Join(dir, "task.toml"))
	if err != nil {
		tb.Fatal(err)
	}
	problem, err := tiny.Load(tb.Context(), data.Source{Offline: true})
	if err != nil {
		tb.Fatal(err)
	}
	return problem
}

// player is a machine on the native engine, or on one that is opened in its place.
type player struct {
	*rig.Rig
	setUp bool
}

func newMachine(tb testing.TB, problem *task.Problem, threads, floats int, open ...engine.Opener) *player {
	tb.Helper()
	r, err := rig.New(rig.Config{Problem: problem, Threads: threads, Seed: 1, Steps: 100, MemoryLimit: 4 * int64(floats), Open: append(open, native.Provider{}.Open)[0]})
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = r.Close() })
	return &player{Rig: r}
}

// Every test list has these constants and names.
const (
	zero = -1 - iota
	one
	two
	half
)

type command []int64

func op(code proto.Op, operands ...int) command {
	words := command{int64(code), int64(len(operands))}
	for _, operand := range operands {
		words = append(words, int64(operand))
	}
	return words
}

func list(commands ...command) *proto.Commands {
	l := &proto.Commands{Constants: []float64{0, 1, 2, 0.5}, Names: []string{"a", "b", "c"}}
	for _, c := range commands {
		l.Code = append(l.Code, c...)
	}
	return l
}

func step(commands ...command) *proto.Commands {
	return list(append(append([]command{op(proto.Op_OP_STEP)}, commands...), op(proto.Op_OP_END))...)
}

// play runs one list as a whole setup or grant.
func play(m *player, l *proto.Commands) error {
	if m.setUp {
		m.Grant(1)
	}
	m.setUp = true
	if err := m.Execute(l); err != nil {
		return err
	}
	return m.Finish()
}

func mustPlay(tb testing.TB, m *player, l *proto.Commands) {
	tb.Helper()
	if err := play(m, l); err != nil {
		tb.Fatal(err)
	}
}

// gradient leaves the output in handle first, the pass in first+1, the output's
// gradient in first+2, the loss in first+3 and the gradient in first+4.
func gradient(first int) []command {
	return []command{
		op(proto.Op_OP_TENSOR, batchRows, 2),
		op(proto.Op_OP_FORWARD, 0, 0, 2, 0, proto.None, first),
		op(proto.Op_OP_TENSOR, batchRows, 2),
		op(proto.Op_OP_LOSS, 0, 0, first, first+2),
		op(proto.Op_OP_TENSOR, modelSize, 1),
		op(proto.Op_OP_BACKWARD, first+1, first+2, first+4, proto.None, 0),
	}
}

func momentum() (setup, oneStep *proto.Commands) {
	return list(op(proto.Op_OP_STATE, 0, modelSize, 1, 0)), step(append(gradient(2),
		op(proto.Op_OP_COMBINE, 1, 1, 6, half, half),
		op(proto.Op_OP_AFFINE, 6, 1, half, zero),
		op(proto.Op_OP_AFFINE, 6, 6, half, zero),
		op(proto.Op_OP_CALCULATE, int(proto.Function_FUNCTION_SUB), zero, half, zero),
		op(proto.Op_OP_COMBINE, 0, 0, 6, one, 7),
		op(proto.Op_OP_RECORD, 1, 5),
	)...)
}

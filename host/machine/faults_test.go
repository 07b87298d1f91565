package machine_test

import (
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/host/machine"
	"github.com/optzoo/optzoo/sdk/proto"
)

func TestFaultsNameTheirCause(t *testing.T) {
	scope, end := op(proto.Op_OP_SCOPE), op(proto.Op_OP_END)
	matrix := op(proto.Op_OP_TENSOR, 2, 3)
	for want, bad := range map[string]*proto.Commands{
		"no such operation":             step(op(999)),
		"ends inside the command":       list(op(proto.Op_OP_STEP), command{int64(proto.Op_OP_FILL), 2, 0}),
		"an operand is missing":         step(op(proto.Op_OP_FILL, 0)),
		"1 operands too many":           step(op(proto.Op_OP_FILL, 0, one, one)),
		"handle 7 is not among the 1":   step(op(proto.Op_OP_FILL, 7, one)),
		"handle 1 is not among the 1":   step(scope, matrix, end, op(proto.Op_OP_FILL, 1, one)),
		"is a tensor, where a scalar":   step(op(proto.Op_OP_FILL, 0, 0)),
		"constant 8 is not among":       step(op(proto.Op_OP_FILL, 0, -9)),
		"the number of rows is -1":      step(op(proto.Op_OP_TENSOR, -1, 1)),
		"a 2×3 tensor doesn't fit":      step(matrix, op(proto.Op_OP_COPY, 0, 1)),
		"the right factor is 2×3":       step(matrix, op(proto.Op_OP_MATMUL, 1, 1, 1, one, zero)),
		"must be square":                step(matrix, op(proto.Op_OP_INVERT, 1, 1)),
		"ends 1 elements past":          step(op(proto.Op_OP_VIEW, 0, 1, modelSize, 1, 1, 1)),
		"run into each other":           step(op(proto.Op_OP_VIEW, 0, 0, 3, 3, 1, 1)),
		"must be made in the setup":     step(op(proto.Op_OP_STATE, 0, 1, 1, 0)),
		"belongs in an OP_STEP block":   list(op(proto.Op_OP_FILL, 0, one)),
		"no step was granted":           list(op(proto.Op_OP_STEP), end, op(proto.Op_OP_STEP)),
		"was granted steps up to 1":     list(),
		"done inside an OP_STEP":        list(op(proto.Op_OP_STEP)),
		"not inside an OP_REPEAT":       step(op(proto.Op_OP_UNTIL, one)),
		"OP_REPEAT block must end":      list(op(proto.Op_OP_STEP), op(proto.Op_OP_REPEAT, two)),
		"a skipped block must end":      list(op(proto.Op_OP_STEP), op(proto.Op_OP_IF, zero)),
		"the batch is 8":                step(op(proto.Op_OP_LOSS, 8, 0, 0, proto.None)),
		"the output is 17×1":            step(op(proto.Op_OP_LOSS, 0, 0, 0, proto.None)),
		"the pass has no signals":       step(append(gradient(1), op(proto.Op_OP_SIGNAL_MOMENT, 2, 0, 0))...),
		"the number of examples is 5":   step(append(gradient(1), op(proto.Op_OP_LAYER_INPUTS, 2, 0, 0, 5, 0))...),
		"nested more than 256":          step(slices.Repeat([]command{scope}, 300)...),
		"belongs in the setup, outside": step(op(proto.Op_OP_EVALUATE_AT, 0)),
	} {
		m := tinyMachine(t, "float32")
		mustPlay(t, m, list())
		err := play(m, bad)
		if _, ok := errors.AsType[*machine.Fault](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %q, want a fault that says %q", err, want)
		}
	}
}

func TestSetupKeepsOnlyNamedState(t *testing.T) {
	state := op(proto.Op_OP_STATE, 0, 1, 1, 0)
	for want, bad := range map[string]*proto.Commands{
		"must be named state": list(op(proto.Op_OP_TENSOR, 1, 1)),
		"two pieces of state": list(state, state),
		"no batches":          list(op(proto.Op_OP_LOSS, 0, 0, 0, proto.None)),
	} {
		if err := play(tinyMachine(t, "float32"), bad); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %q, want one that says %q", err, want)
		}
	}
}

// everyKindOfCommand is a valid step, from which damage reaches deep into the machine.
func everyKindOfCommand() *proto.Commands {
	return step(append(gradient(1),
		op(proto.Op_OP_BACKWARD, 2, 3, proto.None, proto.None, 1),
		op(proto.Op_OP_VIEW, 5, 0, 3, 3, 3, 1), // 6
		op(proto.Op_OP_TENSOR, 3, 3),           // 7
		op(proto.Op_OP_VIEW, 7, 0, 3, 3, 1, 3), // 8
		op(proto.Op_OP_VIEW, 6, 0, 3, 1, 4, 1), // 9
		op(proto.Op_OP_INPUT_MOMENT, 2, 0, 7),
		op(proto.Op_OP_SIGNAL_MOMENT, 2, 0, 7),
		op(proto.Op_OP_LAYER_INPUTS, 2, 0, 1, 3, 7),
		op(proto.Op_OP_LAYER_SIGNALS, 2, 0, 0, 3, 7),
		op(proto.Op_OP_JVP, 2, 5, proto.None, 3),
		op(proto.Op_OP_CURVATURE, 3, 1, 3),
		op(proto.Op_OP_DISCREPANCY, 1, 3, proto.None),
		op(proto.Op_OP_REPEAT, two),
		op(proto.Op_OP_NORMAL, 8),
		op(proto.Op_OP_MATMUL, 8, 6, 7, one, half),
		op(proto.Op_OP_GRAM, 7, 6, one, zero),
		op(proto.Op_OP_MUL_ADD, 8, 6, 9, 7, one, half),
		op(proto.Op_OP_INVERT, 8, 7),
		op(proto.Op_OP_EIGH, 9, 8, 7),
		op(proto.Op_OP_QR, 7, 8),
		op(proto.Op_OP_DOT, 7, 8),
		op(proto.Op_OP_UNTIL, 12),
		op(proto.Op_OP_END),
		op(proto.Op_OP_WARN, 0),
		op(proto.Op_OP_DISCREPANCY, 1, 3, proto.None, 0),
		op(proto.Op_OP_LABELED_SHARE, 0),
	)...)
}

// survive runs any code, and fails unless it ends well or with one of the machine's own errors.
func survive(t *testing.T, m *player, code []int64) {
	mustPlay(t, m, list())
	l := list(code)
	switch err := play(m, l); err.(type) { //nolint:errorlint // these are never wrapped
	case nil, *machine.Fault, *engine.Shortage:
	default:
		t.Errorf("code %v gave %v", code, err)
	}
}

func TestDamagedListsNeverPanic(t *testing.T) {
	problem := testProblem(t, "float16")
	m := newMachine(t, problem, 1, 1<<16)
	mustPlay(t, m, list())
	mustPlay(t, m, everyKindOfCommand())

	random := rand.New(rand.NewPCG(1, 2))
	odd := []int64{-1 << 63, -5, 1 << 30, 1<<63 - 1, 1<<32 + int64(proto.Op_OP_FILL)}
	for range 2000 {
		code := everyKindOfCommand().GetCode()
		for range 1 + random.IntN(2) {
			word := random.Int64N(14) - 2
			if random.IntN(8) == 0 {
				word = odd[random.IntN(len(odd))]
			}
			code[random.IntN(len(code))] = word
		}
		survive(t, newMachine(t, problem, 1, 1<<16), code)
	}
}

func FuzzExecute(f *testing.F) {
	var seed []byte
	for _, word := range everyKindOfCommand().GetCode() {
		seed = binary.AppendVarint(seed, word)
	}
	f.Add(seed)
	problem := testProblem(f, "float32")
	f.Fuzz(func(t *testing.T, encoded []byte) {
		var code []int64
		for word, n := binary.Varint(encoded); n > 0; word, n = binary.Varint(encoded) {
			code, encoded = append(code, word), encoded[n:]
		}
		survive(t, newMachine(t, problem, 1, 1<<16), code)
	})
}

package sdk

import (
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/optzoo/optzoo/sdk/proto"
)

// commandsOf returns the commands of an assignment in testdata/formulas.txt.
func commandsOf(assignment string) string {
	s := Setup{Host: newHost(nil, new(proto.Setup))}
	names := []string{"θ", "s", "t", "x", "y", "row"}
	tensors := map[string]Tensor{"s": s.State("s", 3, 3), "t": s.empty(3, 3), "x": s.empty(3, 3), "y": s.empty(3, 3), "row": s.empty(1, 3)}
	s.out.list.Code = nil

	unaries := map[string]func(Operand) Expr{"sqrt": Sqrt, "square": Square, "gram": func(x Operand) Expr { return Expr{nodeOf(x)}.Gram() }}
	unaries["gram16"] = func(x Operand) Expr { return unaries["gram"](x).InBFloat16() }
	binaries := map[string]func(Expr, Operand) Expr{"+": Expr.Plus, "-": Expr.Minus, "*": Expr.Times, "/": Expr.Over, "@": Expr.MatMul}
	binaries["@16"] = func(x Expr, y Operand) Expr { return x.MatMul(y).InBFloat16() }
	place, formula, _ := strings.Cut(assignment, " = ")
	var stack []Operand
	for _, word := range strings.Fields(formula) {
		top := len(stack) - 1
		if number, err := strconv.ParseFloat(word, 64); err == nil {
			stack = append(stack, number)
		} else if f := unaries[word]; f != nil {
			stack[top] = f(stack[top])
		} else if f := binaries[word]; f != nil {
			stack = append(stack[:top-1], f(Expr{nodeOf(stack[top-1])}, stack[top]))
		} else {
			stack = append(stack, tensors[word])
		}
	}
	tensors[place].Assign(stack[0])

	var commands []string
	for code := s.out.list.GetCode(); len(code) > 0; code = code[2+code[1]:] {
		if proto.Op(code[0]) == proto.Op_OP_TENSOR {
			names = append(names, "new"+strconv.Itoa(len(names)-len(tensors)))
			continue
		}
		command := strings.TrimPrefix(proto.Op(code[0]).String(), "OP_")
		for _, operand := range code[2 : 2+code[1]] {
			if operand < 0 {
				command += " " + strconv.FormatFloat(s.out.list.GetConstants()[-1-operand], 'g', -1, 64)
			} else {
				command += " " + names[operand]
			}
		}
		commands = append(commands, command)
	}
	return strings.Join(commands, "; ")
}

func TestFormulasGiveTheCommandsThatPythonsDo(t *testing.T) {
	table, err := os.ReadFile("testdata/formulas.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(table)) {
		assignment, want, _ := strings.Cut(strings.TrimSpace(line), "|")
		if !strings.HasPrefix(line, "#") && commandsOf(assignment) != strings.TrimSpace(want) {
			t.Errorf("%s gave %s, want%s", assignment, commandsOf(assignment), want)
		}
	}
}

"""The Go SDK's TestFormulasGiveTheCommandsThatPythonsDo reads the same table."""

import operator

import pytest
from conftest import SDK

from optzoo import Tensor
from optzoo._sdk.commands import Commands
from optzoo._sdk.tensor import empty
from optzoo._sdk.wire import optimizer_pb2 as wire

TABLE = (SDK.parent / "testdata/formulas.txt").read_text(encoding="utf-8").splitlines()
UNARIES = {"sqrt": Tensor.sqrt, "square": lambda x: x * x, "gram": Tensor.gram}
BINARIES = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "@": operator.matmul}
UNARIES["gram16"] = lambda x: x.gram(bfloat16=True)
BINARIES["@16"] = lambda x, y: x.matmul(y, bfloat16=True)


def evaluate(formula, tensors):
    stack = []
    for word in formula.split():
        if word in UNARIES:
            stack.append(UNARIES[word](stack.pop()))
        elif word in BINARIES:
            stack.append(BINARIES[word](stack.pop(-2), stack.pop()))
        else:
            stack.append(tensors[word] if word in tensors else float(word))
    return stack.pop()


@pytest.mark.parametrize(("assignment", "want"), [line.split("|") for line in TABLE if not line.startswith("#")])
def test_formulas_give_the_commands_that_gos_do(assignment, want):
    out = Commands(None, None)
    tensors = {"s": Tensor(out, (3, 3))} | {name: empty(out, (3, 3)) for name in "txy"} | {"row": empty(out, (1, 3))}
    out.code.clear()
    place, formula = assignment.split(" = ")
    tensors[place].assign(lambda: evaluate(formula, tensors))

    names, commands, code = [*tensors, "new1", "new2"], [], out.code
    while code:
        op, operands, code = code[0], code[2 : 2 + code[1]], code[2 + code[1] :]
        if op != wire.OP_TENSOR:
            words = [f"{out._constants[-1 - i]:g}" if i < 0 else names[i] for i in operands]
            commands.append(" ".join([wire.Op.Name(op).removeprefix("OP_"), *words]))
    assert "; ".join(commands) == want.strip()

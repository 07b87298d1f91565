"""Turns a formula over matrices into as few commands as it can.

This is the Go SDK's assign.go, function for function. The tests of both hold them to sdk/testdata/formulas.txt.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

from optzoo._sdk.commands import Commands, Value
from optzoo._sdk.scalar import Number, operand
from optzoo._sdk.wire import optimizer_pb2 as wire

Shape: TypeAlias = tuple[int, int]

# The operations that are more, or less, than one command.
TENSOR, NUMBER, SCALE, SUM = wire.OP_COPY, wire.OP_FILL, wire.OP_AFFINE, wire.OP_COMBINE
_PRODUCTS = (wire.OP_MATMUL, wire.OP_GRAM)
_IN_BFLOAT16: dict[int, int] = {wire.OP_MATMUL: wire.OP_MATMUL_BFLOAT16, wire.OP_GRAM: wire.OP_GRAM_BFLOAT16}


class Matrix(Value):
    """What a formula needs to know of a tensor."""

    def __init__(self, out: Commands, shape: Shape, temporary: bool = False) -> None:
        super().__init__(out)
        self.shape = shape
        self._origin = self._place
        """The handle of the tensor that owns the memory."""
        self._temporary = temporary
        """A temporary is never rounded, so it may hold a part of a formula."""

    def __repr__(self) -> str:
        return f"<{self.shape[0]}×{self.shape[1]} tensor>"

    def _must_be(self, what: str, shape: Shape) -> None:
        if self.shape != shape:
            raise ValueError(f"{what} is {self.shape[0]}×{self.shape[1]}, and must be {shape[0]}×{shape[1]}")


@dataclass(slots=True, eq=False)
class Node:
    """A tensor or a number, or else an operation on its operands."""

    op: int
    shape: Shape
    operands: Sequence[Node] = ()
    number: Number = 0
    """Also a scaling's factor, and a power's exponent."""
    subtracts: bool = False
    in_bfloat16: bool = False
    tensor: Matrix | None = None


def assign(t: Matrix, n: Node) -> None:
    """Does t ← n, as if all of n were computed first."""
    if n.tensor is not None:
        apply(t, wire.OP_COPY, [n.tensor])
    elif n.op == SUM:
        _assign_sum(t, n)
    elif n.op == SCALE and n.operands[0].op in _PRODUCTS and n.shape == t.shape:
        _accumulate(t, 0, n.number, n.operands[0])
    elif n.op == SCALE:
        apply(t, n.op, _compute(t, *n.operands), n.number, 0)
    elif n.op in _PRODUCTS:
        _accumulate(t, 0, 1, n)
    elif n.op in (NUMBER, wire.OP_POW):
        apply(t, n.op, _compute(t, *n.operands), n.number)
    elif n.op == wire.OP_DIV and _is_root_plus_number(n.operands[1]):
        root, eps = n.operands[1].operands
        a, v = _scaling(root.operands[0])
        apply(t, wire.OP_DIV_SQRT, _compute(t, n.operands[0], v), a, eps.number)
    else:
        apply(t, n.op, _compute(t, *n.operands))


def apply(t: Matrix, op: int, inputs: Sequence[Matrix], *numbers: Number) -> None:
    """Emits an elementwise command that writes t. An input with one row or one column is repeated to fit."""
    rows, cols = t.shape
    for x in inputs:
        if x.shape[0] not in (rows, 1) or x.shape[1] not in (cols, 1):
            raise ValueError(f"a {x} doesn't fit a {t}, element by element")
    _emit(t, op, inputs, *numbers)


def _assign_sum(t: Matrix, n: Node) -> None:
    (a, x), (b, y) = map(_scaling, n.operands)
    if y.op == NUMBER:
        b = y.number
    if n.subtracts:
        b = -b
    if y.op == NUMBER:
        apply(t, wire.OP_AFFINE, _compute(t, n.operands[0]), 1, b)
    elif y.op == wire.OP_MUL:
        added, *factors = _compute(t, x, *y.operands)
        apply(t, wire.OP_MUL_ADD, [*factors, added], b, a)
    elif y.op in _PRODUCTS and y.shape == t.shape and x.tensor is t:
        _accumulate(t, a, b, y)
    elif y.op == wire.OP_MATMUL and y.shape == t.shape and t._temporary and not _reads(y, t):
        assign(t, x)
        _accumulate(t, a, b, y)
    else:
        apply(t, wire.OP_COMBINE, _compute(t, x, y), a, b)


def _scaling(n: Node) -> tuple[Number, Node]:
    """Reads n as a·x."""
    return (n.number, n.operands[0]) if n.op == SCALE else (1, n)


def _is_root_plus_number(n: Node) -> bool:
    return n.op == SUM and not n.subtracts and [each.op for each in n.operands] == [wire.OP_SQRT, NUMBER]


def _accumulate(t: Matrix, keep: Number, a: Number, product: Node) -> None:
    """Does t ← keep·t + a·product."""
    t._must_be("the product's place", product.shape)
    op = _IN_BFLOAT16[product.op] if product.in_bfloat16 else product.op
    _emit(t, op, [_tensor_of(t._out, factor) for factor in product.operands], a, keep)


def _compute(t: Matrix, *operands: Node) -> list[Matrix]:
    """Gives the operands of a command that writes t. The first is computed last, and in t if that can be spared."""
    tensors = {n: _tensor_of(t._out, n) for n in dict.fromkeys(operands[1:]) if n is not operands[0]}
    for first in operands[:1]:
        is_spare = t._temporary and all(x._origin != t._origin for x in tensors.values())
        if first.operands and first.shape == t.shape and is_spare:
            assign(t, first)
            tensors[first] = t
        else:
            tensors[first] = _tensor_of(t._out, first)
    return [tensors[n] for n in operands]


def _tensor_of(out: Commands, n: Node) -> Matrix:
    if n.tensor is not None:
        return n.tensor
    out.emit(wire.OP_TENSOR, *n.shape)
    assign(t := Matrix(out, n.shape, temporary=True), n)
    return t


def _reads(n: Node, t: Matrix) -> bool:
    return n.tensor._origin == t._origin if n.tensor is not None else any(_reads(x, t) for x in n.operands)


def _emit(t: Matrix, op: int, inputs: Sequence[Matrix], *numbers: Number) -> None:
    t._out.emit(op, t._handle, *[x._handle for x in inputs], *[operand(t._out, n) for n in numbers])

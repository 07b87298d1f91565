"""Matrices that live in the host: their views, arithmetic and factorizations."""

from __future__ import annotations

import weakref
from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from optzoo._sdk.commands import Commands
from optzoo._sdk.formula import NUMBER, SCALE, SUM, TENSOR, Matrix, Node, apply, assign
from optzoo._sdk.formula import Shape as Shape
from optzoo._sdk.scalar import Number, Scalar, make_scalar
from optzoo._sdk.wire import optimizer_pb2 as wire

Array: TypeAlias = NDArray[np.float32]
Index: TypeAlias = int | slice | tuple[int | slice, int | slice]

FLOAT_BYTES = 4


class Tensor(Matrix):
    """A float32 matrix in the host.

    As in PyTorch, an operator or a method such as `sqrt` returns a new temporary. `assign`, augmented assignments, and
    the methods that begin with `set` work in place and return the tensor, which saves memory and
    passes over it. An operand with one row or one column is repeated to fit.
    """

    def __init__(self, out: Commands, shape: Shape, strides: Shape | None = None, temporary: bool = False) -> None:
        super().__init__(out, shape, temporary)
        self._take_shape(shape, strides)

    def _take_shape(self, shape: Shape, strides: Shape | None = None) -> Tensor:
        self.shape = shape
        self.rows, self.cols = shape
        self.size = self.rows * self.cols
        self._strides = strides or (self.cols, 1)
        return self

    def numpy(self) -> Array:
        """Waits for the host, and returns the tensor's own memory. See `arrays`."""
        return arrays(self)[0]

    def clone(self) -> Tensor:
        """Returns a contiguous copy."""
        return self._blank().set(self)

    # Views, which share the tensor's memory.

    @property
    def T(self) -> Tensor:
        """A transposed view."""
        return self._view(0, (self.cols, self.rows), (self._strides[1], self._strides[0]))

    def diagonal(self) -> Tensor:
        """Returns a view of the diagonal, as a column."""
        return self._view(0, (min(self.shape), 1), (sum(self._strides), 1))

    def reshape(self, rows: int, cols: int) -> Tensor:
        """Returns a view of a contiguous tensor's elements, row by row, in another shape."""
        if rows * cols != self.size or rows < 1:
            raise ValueError(f"a {self} can't be reshaped to {rows}×{cols}")
        if (self.cols > 1 and self._strides[1] != 1) or (self.rows > 1 and self._strides[0] != self.cols):
            raise ValueError("reshape needs a contiguous tensor; clone the view first")
        return self._view(0, (rows, cols), (cols, 1))

    def matrices(self) -> list[Tensor]:
        """Returns views of each layer's weights, without biases, tables or vectors, in a tensor shaped like θ."""
        return [
            self[offset : offset + rows * cols].reshape(rows, cols)[:, :fan_in]
            for offset, rows, cols, fan_in in self._out.matrices
            if fan_in
        ]

    def __getitem__(self, index: Index) -> Tensor:
        """Returns a view, which is always a matrix: `x[2]` is `x[2:3, :]`."""
        row_index, col_index = index if isinstance(index, tuple) else (index, slice(None))
        rows, cols = _select(self.rows, row_index), _select(self.cols, col_index)
        row_stride, col_stride = self._strides
        offset = rows.start * row_stride + cols.start * col_stride
        return self._view(offset, (len(rows), len(cols)), (rows.step * row_stride, cols.step * col_stride))

    def __setitem__(self, index: Index, x: Tensor | Number) -> None:
        self[index].set(x)

    # Elementwise, in place.

    def set(self, x: Tensor | Number) -> Tensor:
        """Does self ← x."""
        return self._assign(_node(x))

    def assign(self, formula: Callable[[], Tensor | Number]) -> Tensor:
        """Does self ← formula(), as in `m.assign(lambda: beta * m + (1 - beta) * g)`.

        Self is written once, so a 16-bit task rounds it once. Each of these is one command, with no temporary:

            a·X + b·Y     a·W + b·(X * Y)     a·self + b·(X @ Y)     a·self + b·X.gram()     X / ((a·V).sqrt() + ε)

        In the fourth, self must be symmetric.
        """
        self._out.settle()
        self._out.waiting = []
        try:
            return self._assign(_node(formula()))
        finally:
            self._out.waiting = None

    def set_identity(self) -> Tensor:
        """Sets the diagonal to 1 and the rest to 0."""
        self.set(0).diagonal().set(1)
        return self

    def __iadd__(self, x: Tensor | Number) -> Tensor:
        return self._assign(_binary(SUM, self, x))

    def __isub__(self, x: Tensor | Number) -> Tensor:
        return self._assign(_binary(SUM, self, x, subtracts=True))

    def __imul__(self, x: Tensor | Number) -> Tensor:
        return self._assign(_times(self, x))

    def __itruediv__(self, x: Tensor | Number) -> Tensor:
        return self._assign(_binary(wire.OP_DIV, self, x))

    def __ipow__(self, a: Number) -> Tensor:
        return self._assign(_unary(wire.OP_POW, self, a))

    # Elementwise, into a new temporary.

    def minimum(self, x: Tensor | Number) -> Tensor:
        """Returns the lesser of each element and x."""
        return self._result(_binary(wire.OP_MIN, self, x))

    def maximum(self, x: Tensor | Number) -> Tensor:
        """Returns the greater of each element and x."""
        return self._result(_binary(wire.OP_MAX, self, x))

    def sqrt(self) -> Tensor:
        """Returns the square roots."""
        return self._result(_unary(wire.OP_SQRT, self))

    def sign(self) -> Tensor:
        """Returns the signs: −1, 0 or 1."""
        return self._result(_unary(wire.OP_SIGN, self))

    def exp(self) -> Tensor:
        """Returns the exponentials."""
        return self._result(_unary(wire.OP_EXP, self))

    def log(self) -> Tensor:
        """Returns the natural logarithms."""
        return self._result(_unary(wire.OP_LOG, self))

    def tanh(self) -> Tensor:
        """Returns the hyperbolic tangents."""
        return self._result(_unary(wire.OP_TANH, self))

    def __abs__(self) -> Tensor:
        return self._result(_unary(wire.OP_ABS, self))

    def __neg__(self) -> Tensor:
        return self * -1

    def __add__(self, x: Tensor | Number) -> Tensor:
        return self._result(_binary(SUM, self, x))

    def __sub__(self, x: Tensor | Number) -> Tensor:
        return self._result(_binary(SUM, self, x, subtracts=True))

    def __mul__(self, x: Tensor | Number) -> Tensor:
        return self._result(_times(self, x))

    def __truediv__(self, x: Tensor | Number) -> Tensor:
        return self._result(_binary(wire.OP_DIV, self, x))

    def __pow__(self, a: Number) -> Tensor:
        return self._result(_unary(wire.OP_POW, self, a))

    def __radd__(self, a: Number) -> Tensor:
        return self + a

    def __rsub__(self, a: Number) -> Tensor:
        return self._result(Node(SUM, self.shape, [_times(self, -1), _node(a)]))

    def __rmul__(self, a: Number) -> Tensor:
        return self * a

    def __rtruediv__(self, a: Number) -> Tensor:
        return self._result(_binary(wire.OP_DIV, a, self))

    def __gt__(self, x: Tensor | Number) -> Tensor:
        return self._result(_binary(wire.OP_GREATER, self, x))

    def __lt__(self, x: Tensor | Number) -> Tensor:
        return self._result(_binary(wire.OP_GREATER, x, self))

    # Reductions.

    def dot(self, x: Tensor) -> Scalar:
        """Returns the sum of self⊙x."""
        x._must_be("the second tensor of a dot product", self.shape)
        return make_scalar(self._out, wire.OP_DOT, self._handle, x._handle)

    def norm(self) -> Scalar:
        """Returns the Euclidean or Frobenius norm."""
        return self.dot(self).sqrt()

    def sum(self) -> Scalar:
        """Returns the sum of the elements."""
        return make_scalar(self._out, wire.OP_SUM, self._handle)

    def mean(self) -> Scalar:
        """Returns the mean of the elements."""
        return self.sum() / self.size

    def max_abs(self) -> Scalar:
        """Returns the greatest absolute value among the elements."""
        return make_scalar(self._out, wire.OP_MAX_ABS, self._handle)

    # Matrices. A factorization that fails in float32, and again in float64, writes nothing and gives ok = 0.

    def __matmul__(self, x: Tensor) -> Tensor:
        return self._result(_product(self, x))

    def __imatmul__(self, x: Tensor) -> Tensor:
        return self._assign(_product(self, x))

    def matmul(self, x: Tensor, *, bfloat16: bool = False) -> Tensor:
        """Returns self @ x. With bfloat16, both factors are rounded to that, and the sums stay float32.

        That is up to twice as fast on a CPU with bfloat16 instructions, and a little slower elsewhere.
        """
        return self._result(_product(self, x, bfloat16))

    def gram(self, *, bfloat16: bool = False) -> Tensor:
        """Returns self·selfᵀ, at half the cost of a general product. bfloat16 is as in `matmul`."""
        return self._result(Node(wire.OP_GRAM, (self.rows, self.rows), [self._node()], in_bfloat16=bfloat16))

    def set_inverse(self, x: Tensor) -> Scalar:
        """Does self ← x⁻¹ for a symmetric positive definite x, and returns ok."""
        x._must_be("a matrix to invert", (x.rows, x.rows))
        self._must_be("the inverse's place", x.shape)
        return make_scalar(self._out, wire.OP_INVERT, self._handle, x._handle)

    def set_orthonormal(self, x: Tensor) -> Scalar:
        """Sets self to the Q of x = QR, where x is square or tall and R's diagonal is not negative, and returns ok."""
        self._must_be("the place of Q", x.shape)
        return make_scalar(self._out, wire.OP_QR, self._handle, x._handle)

    def eigh(self) -> tuple[Tensor, Tensor, Scalar]:
        """Returns a symmetric matrix's eigenvalues (an ascending column), its eigenvectors (as columns), and ok."""
        self._must_be("a matrix to decompose", (self.rows, self.rows))
        values, vectors = empty(self._out, (self.rows, 1)).set(0), self._blank().set(0)
        return values, vectors, make_scalar(self._out, wire.OP_EIGH, values._handle, vectors._handle, self._handle)

    def _blank(self) -> Tensor:
        """Returns a temporary of this shape, for a command to overwrite."""
        return empty(self._out, self.shape)

    def _write(self, op: int, *inputs: Tensor) -> Tensor:
        apply(self, op, inputs)
        return self

    def _node(self) -> Node:
        return Node(TENSOR, self.shape, tensor=self)

    def _assign(self, node: Node) -> Tensor:
        self._out.settle()
        assign(self, node)
        return self

    def _result(self, node: Node) -> Tensor:
        out = self._out
        return empty(out, node.shape)._assign(node) if out.waiting is None else _Waiting(out, node)

    def _view(self, offset: int, shape: Shape, strides: Shape) -> Tensor:
        self._out.emit(wire.OP_VIEW, self._handle, offset, *shape, *strides)
        view = Tensor(self._out, shape, strides, self._temporary)
        view._origin = self._origin
        return view


class _Waiting(Tensor):
    """A result inside `assign`. It gets memory of its own only if it is used twice, or by more than an operator."""

    def __init__(self, out: Commands, node: Node) -> None:
        self._out, self._is_used = out, False
        self._formula: Node | None = node
        self._take_shape(node.shape)
        assert out.waiting is not None
        out.waiting.append(weakref.ref(self))

    @property
    def _handle(self) -> int:
        self._compute()
        return super()._handle

    def _node(self) -> Node:
        if self._is_used:
            self._compute()
        self._is_used = True
        return self._formula or super()._node()

    def _compute(self) -> None:
        if node := self._formula:
            out, self._formula = self._out, None
            waiting, out.waiting = out.waiting, None  # no waiting result reads a new tensor
            out.emit(wire.OP_TENSOR, *self.shape)
            Tensor.__init__(self, out, self.shape, temporary=True)
            assign(self, node)
            node.op, node.operands, node.tensor = TENSOR, (), self  # for the formulas that already hold it
            out.waiting = waiting


def _node(x: Tensor | Number) -> Node:
    return x._node() if isinstance(x, Tensor) else Node(NUMBER, (1, 1), number=x)


def _unary(op: int, x: Tensor, number: Number = 0) -> Node:
    return Node(op, x.shape, [x._node()], number)


def _binary(op: int, x: Tensor | Number, y: Tensor | Number, subtracts: bool = False) -> Node:
    left = _node(x)
    right = left if y is x else _node(y)
    if any(a != b and min(a, b) > 1 for a, b in zip(left.shape, right.shape, strict=True)):
        raise ValueError(f"a {y} doesn't fit a {x}, element by element")
    shape = max(left.shape[0], right.shape[0]), max(left.shape[1], right.shape[1])
    return Node(op, shape, [left, right], subtracts=subtracts)


def _times(x: Tensor, y: Tensor | Number) -> Node:
    return _binary(wire.OP_MUL, x, y) if isinstance(y, Tensor) else _unary(SCALE, x, y)


def _product(x: Tensor, y: Tensor, bfloat16: bool = False) -> Node:
    if x.cols != y.rows:
        raise ValueError(f"a {x} can't be multiplied by a {y}")
    return Node(wire.OP_MATMUL, (x.rows, y.cols), [x._node(), y._node()], in_bfloat16=bfloat16)


def arrays(first: Tensor, *more: Tensor) -> list[Array]:
    """Waits once for the host, and returns each tensor's own memory, with no copy.

    An array may be read and written until the next command. After any later wait it may be used again, for as long
    as its tensor lives.
    """
    tensors, out = (first, *more), first._out
    return [
        np.ndarray(
            tensor.shape,
            np.float32,
            buffer=out.shared_memory,
            offset=FLOAT_BYTES * answer.offset,
            strides=[FLOAT_BYTES * stride for stride in tensor._strides],
        )
        for tensor, answer in zip(tensors, out.read(tensors), strict=True)
    ]


def empty(out: Commands, shape: Shape) -> Tensor:
    rows, cols = shape
    out.emit(wire.OP_TENSOR, rows, cols)
    return Tensor(out, (rows, cols), temporary=True)


def _select(length: int, index: int | slice) -> range:
    chosen = range(length)[index]
    if isinstance(chosen, int):
        return range(chosen, chosen + 1)
    if not chosen or chosen.step < 0:
        raise IndexError(f"{index} of {length} is empty or runs backward, as no view can")
    return chosen

"""Numbers that live in the host."""

from __future__ import annotations

from numbers import Real
from typing import TypeAlias, cast

from optzoo._sdk.commands import Commands, Value
from optzoo._sdk.wire import optimizer_pb2 as wire


class Scalar(Value):
    """A float64 in the host.

    `set` and the augmented assignments change it; all else returns a new one. As a condition 0 is false and the rest
    is true: `<` and `>` make conditions, and `&`, `|` and `~` combine them.
    """

    def set(self, n: Number) -> Scalar:
        """Does self ← n."""
        self._out.emit(wire.OP_ASSIGN, self._handle, operand(self._out, n))
        return self

    def read(self) -> float:
        """Waits for the host, and returns the value."""
        return self._out.read([self])[0].scalar

    def _with(self, function: int, n: Number) -> Scalar:
        return _operator(self._out, function, self, n)

    def __add__(self, n: Number) -> Scalar:
        return self._with(wire.FUNCTION_ADD, n)

    def __sub__(self, n: Number) -> Scalar:
        return self._with(wire.FUNCTION_SUB, n)

    def __mul__(self, n: Number) -> Scalar:
        return self._with(wire.FUNCTION_MUL, n)

    def __truediv__(self, n: Number) -> Scalar:
        return self._with(wire.FUNCTION_DIV, n)

    def __pow__(self, n: Number) -> Scalar:
        return self._with(wire.FUNCTION_POW, n)

    def __radd__(self, n: float) -> Scalar:
        return self + n

    def __rsub__(self, n: float) -> Scalar:
        return calculate(self._out, wire.FUNCTION_SUB, n, self)

    def __rmul__(self, n: float) -> Scalar:
        return self * n

    def __rtruediv__(self, n: float) -> Scalar:
        return calculate(self._out, wire.FUNCTION_DIV, n, self)

    def __rpow__(self, n: float) -> Scalar:
        return calculate(self._out, wire.FUNCTION_POW, n, self)

    def __iadd__(self, n: Number) -> Scalar:
        return self.set(self + n)

    def __isub__(self, n: Number) -> Scalar:
        return self.set(self - n)

    def __imul__(self, n: Number) -> Scalar:
        return self.set(self * n)

    def __itruediv__(self, n: Number) -> Scalar:
        return self.set(self / n)

    def __ipow__(self, n: Number) -> Scalar:
        return self.set(self**n)

    def __neg__(self) -> Scalar:
        return self * -1

    def __abs__(self) -> Scalar:
        return calculate(self._out, wire.FUNCTION_ABS, self)

    def __lt__(self, n: Number) -> Scalar:
        return self._with(wire.FUNCTION_LESS, n)

    def __gt__(self, n: Number) -> Scalar:
        return _operator(self._out, wire.FUNCTION_LESS, n, self)

    def __invert__(self) -> Scalar:
        return self.select(0, 1)

    def __and__(self, other: Scalar) -> Scalar:
        return self.select(other, 0)

    def __or__(self, other: Scalar) -> Scalar:
        return self.select(1, other)

    def min(self, n: Number) -> Scalar:
        """Returns the lesser of self and n."""
        return calculate(self._out, wire.FUNCTION_MIN, self, n)

    def max(self, n: Number) -> Scalar:
        """Returns the greater of self and n."""
        return calculate(self._out, wire.FUNCTION_MAX, self, n)

    def sqrt(self) -> Scalar:
        """Returns the square root."""
        return calculate(self._out, wire.FUNCTION_SQRT, self)

    def exp(self) -> Scalar:
        """Returns the exponential."""
        return calculate(self._out, wire.FUNCTION_EXP, self)

    def log(self) -> Scalar:
        """Returns the natural logarithm."""
        return calculate(self._out, wire.FUNCTION_LOG, self)

    def finite(self) -> Scalar:
        """Returns 0 if self is infinite or NaN, and else 1."""
        return calculate(self._out, wire.FUNCTION_FINITE, self)

    def select(self, yes: Number, no: Number) -> Scalar:
        """Returns yes if this condition holds, and else no."""
        return calculate(self._out, wire.FUNCTION_SELECT, self, yes, no)


Number: TypeAlias = float | Scalar


def operand(out: Commands, n: Number) -> int:
    if isinstance(n, Scalar):
        return n._handle
    if isinstance(n, float | int | Real):
        return out.constant(float(n))
    raise TypeError(f"a number or a Scalar belongs here, not a {type(n).__name__}")


def _operator(out: Commands, function: int, a: Number, b: Number) -> Scalar:
    if _is_tensor(a) or _is_tensor(b):
        return cast(Scalar, NotImplemented)  # a tensor's reflected operator takes over
    return calculate(out, function, a, b)


def _is_tensor(n: object) -> bool:
    return isinstance(n, Value) and not isinstance(n, Scalar)


def make_scalar(out: Commands, op: int, *operands: int) -> Scalar:
    out.emit(op, *operands)
    return Scalar(out)


def calculate(out: Commands, function: int, a: Number, b: Number = 0, c: Number = 0) -> Scalar:
    return make_scalar(out, wire.OP_CALCULATE, function, operand(out, a), operand(out, b), operand(out, c))

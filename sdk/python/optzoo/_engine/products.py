"""Reads a call of a PyTorch function as a product of a weight and an input: a convolution, or one of matrices."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from torch import Tensor

Labels = Sequence[Hashable]
"""Names each axis of a tensor, as einsum does."""


@dataclass
class Product:
    input: Tensor
    weight: Tensor
    bias: Tensor | None


@dataclass
class Contraction(Product):
    input_labels: Labels
    weight_labels: Labels
    output_labels: Labels
    is_layer: bool = False
    """Whether the function itself says which operand is the weight."""

    def swapped(self) -> "Contraction":
        labels = self.weight_labels, self.input_labels, self.output_labels
        return Contraction(self.weight, self.input, self.bias, *labels)

    def only_scales(self) -> bool:
        """Reports whether no axis of the weight is summed over, as in an einsum that stands for a broadcast product."""
        return set(self.weight_labels) <= set(self.output_labels)


@dataclass
class Convolution(Product):
    stride: Sequence[int]
    padding: Sequence[tuple[int, int]]
    """The zeros before and after each side of the input, which a transposed convolution first spreads out."""
    dilation: Sequence[int]
    groups: int
    transposed: bool


def _batch(count: int) -> range:
    """Returns labels that line up at the right, as broadcasting does."""
    return range(-count, 0)


def _linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Product:
    lead, out = _batch(input.ndim - 1), ["out"] * (weight.ndim - 1)
    return Contraction(input, weight, bias, [*lead, "in"], [*out, "in"], [*lead, *out], is_layer=True)


def _matmul(input: Tensor, other: Tensor, bias: Tensor | None = None, **_: Any) -> Product:
    rows, cols = ["row"] * (input.ndim > 1), ["col"] * (other.ndim > 1)
    left, right = [*_batch(input.ndim - 2), *rows, "inner"], [*_batch(other.ndim - 2), "inner", *cols]
    return Contraction(input, other, bias, left, right, [*_batch(max(input.ndim, other.ndim) - 2), *rows, *cols])


def _mm(input: Tensor, mat2: Tensor, *_: Any, **__: Any) -> Product:
    return _matmul(input, mat2)


def _addmm(input: Tensor, *matrices: Tensor, beta: float = 1, alpha: float = 1, **_: Any) -> Product | None:
    return _matmul(matrices[0], matrices[1], input) if len(matrices) == 2 and alpha == beta == 1 else None


def _einsum(equation: str, *operands: Any) -> Product | None:
    tensors = operands[0] if isinstance(operands[0], list | tuple) else operands
    terms, arrow, result = equation.replace(" ", "").partition("->")
    if len(tensors) != 2:
        return None
    if not arrow:
        result = "..." + "".join(sorted(label for label in terms if label.isalpha() and terms.count(label) == 1))

    def labels(term: str, unnamed: int) -> Labels:
        before, dots, after = term.partition("...")
        return [*before, *_batch(unnamed if dots else 0), *after]

    unnamed = [x.ndim - len(term.replace("...", "")) for x, term in zip(tensors, terms.split(","), strict=True)]
    left, right = map(labels, terms.split(","), unnamed)
    if len(set(left)) < len(left) or len(set(right)) < len(right):  # a diagonal
        return None
    return Contraction(tensors[0], tensors[1], None, left, right, labels(result, max(unnamed)))


def _sides(weight: Tensor, value: int | Sequence[int]) -> list[int]:
    values = [value] if isinstance(value, int) else list(value)
    return values * ((weight.ndim - 2) // len(values))


def _reaches(weight: Tensor, dilation: int | Sequence[int]) -> list[int]:
    """Returns the distance from the kernel's first place to its last, along each side."""
    return [step * (size - 1) for step, size in zip(_sides(weight, dilation), weight.shape[2:], strict=True)]


def _convolution(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: int | Sequence[int] = 1,
    padding: str | int | Sequence[int] = 0,
    dilation: int | Sequence[int] = 1,
    groups: int = 1,
) -> Product:
    if padding == "same":
        zeros = [(reach // 2, reach - reach // 2) for reach in _reaches(weight, dilation)]
    else:
        zeros = [(count, count) for count in _sides(weight, 0 if isinstance(padding, str) else padding)]
    sides = partial(_sides, weight)
    return Convolution(input, weight, bias, sides(stride), zeros, sides(dilation), groups, transposed=False)


def _transposed_convolution(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: int | Sequence[int] = 1,
    padding: int | Sequence[int] = 0,
    output_padding: int | Sequence[int] = 0,
    groups: int = 1,
    dilation: int | Sequence[int] = 1,
) -> Product:
    sides = partial(_sides, weight)
    each_side = zip(_reaches(weight, dilation), sides(padding), sides(output_padding), strict=True)
    zeros = [(reach - cut, reach - cut + more) for reach, cut, more in each_side]
    return Convolution(input, weight, bias, sides(stride), zeros, sides(dilation), groups, transposed=True)


# Each takes the arguments of the function of that name.
_READERS: dict[str, Callable[..., Product | None]] = {
    "linear": _linear,
    "matmul": _matmul,
    "mm": _mm,
    "bmm": _mm,
    "addmm": _addmm,
    "baddbmm": _addmm,
    "einsum": _einsum,
    **{f"conv{sides}d": _convolution for sides in (1, 2, 3)},
    **{f"conv_transpose{sides}d": _transposed_convolution for sides in (1, 2, 3)},
}


def read(name: str, args: Sequence[Any], kwargs: dict[str, Any], is_weight: Callable[[Tensor], bool]) -> Product | None:
    """Returns None unless the call is a product with a weight. Of two weights it takes the second."""
    product = _READERS[name](*args, **kwargs) if name in _READERS else None
    if isinstance(product, Contraction) and not is_weight(_uncast(product.weight)):
        product = product.swapped()
    if product is None or not is_weight(weight := _uncast(product.weight)):
        return None
    product.weight, product.bias = weight, None if product.bias is None else _uncast(product.bias)
    return product


def _uncast(x: Tensor) -> Tensor:
    """Returns the parameter that x is a copy of in another type, or else x."""
    if x.grad_fn is None or x.grad_fn.name() != "ToCopyBackward0":
        return x
    return getattr(x.grad_fn.next_functions[0][0], "variable", x)

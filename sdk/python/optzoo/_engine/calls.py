"""Shows a product with a parameter as a layer: rows of inputs a and of signals s, whose gradient is G = Σ saᵀ."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from .products import Contraction, Convolution, Labels, Product

Pick = Callable[[Tensor], Tensor]
"""Replaces a tensor's leading axes by two: the chosen examples, and the positions in each."""


@dataclass(frozen=True)
class Axes:
    """Says which of a parameter's axes run over the rows and the columns of its matrix, the slowest first."""

    rows: tuple[int, ...]
    cols: tuple[int, ...]
    stack: tuple[int, ...] = ()
    """Runs over the matrices of a parameter that has several, such as one for each expert."""
    convolves: bool = False

    @staticmethod
    def of_convolution(ndim: int, transposed: bool) -> "Axes":
        outputs, channels = (1, 0) if transposed else (0, 1)
        return Axes((outputs,), (*range(2, ndim), channels), convolves=True)

    def shape(self, parameter: Tensor) -> list[int]:
        """Returns the numbers of matrices, rows and columns."""
        return [math.prod(parameter.shape[axis] for axis in side) for side in (self.stack, self.rows, self.cols)]


class Call(ABC):
    """Its inputs and signals are [examples, positions, groups, width].

    Each group of a convolution counts as a position of its own. On one side all groups lie in one row, and have a mask.
    """

    axes: Axes
    lead: torch.Size
    """The axes of the input that the weight does not touch. The examples are among them."""
    members = range(1)
    """The matrices of the stack that it applies."""
    first_row, windows, groups = 0, 1, 1

    def __init__(self, product: Product, output: Tensor) -> None:
        self.product, self.input, self.output = product, product.input.detach(), output

    @abstractmethod
    def inputs(self, member: int, pick: Pick) -> Tensor: ...

    @abstractmethod
    def signals(self, member: int, pick: Pick, gradient: Tensor) -> Tensor: ...

    def mask(self, of_signals: bool) -> Tensor | None:
        """Returns groups × width, which says what of a row is each group's."""
        return None

    def adds(self, parameter: Tensor) -> bool:
        """Reports whether the bias of each of its rows is the parameter's element of that index."""
        return self.product.bias is parameter


def source(view: Tensor) -> Tensor:
    """Returns the tensor that this is a view of, or else itself."""
    return view if view._base is None else view._base


def call_of(product: Product, output: Tensor) -> Call | None:
    """Returns None unless the product applies whole rows of its weight's source, under their own shape."""
    parameter = source(product.weight)
    if isinstance(product, Convolution):
        is_batch = product.input.ndim == parameter.ndim
        return _Sliding(product, output) if is_batch and _is_all_of(product.weight, parameter) else None
    assert isinstance(product, Contraction)
    extents = _extents(product, parameter)
    axes = None if extents is None else _axes(product, parameter, extents)
    if extents is None or axes is None:
        return None
    call = _Dense(product, output, axes, extents)
    return call if call.accounts_for_all() else None


def _is_all_of(view: Tensor, parameter: Tensor) -> bool:
    long_sides = (axis for axis, size in enumerate(view.shape) if size > 1)
    return view.shape == parameter.shape and all(view.stride(axis) == parameter.stride(axis) for axis in long_sides)


class _Extent(NamedTuple):
    """What a view has of one axis of a parameter."""

    label: Hashable | None
    indices: range


def _extents(product: Contraction, parameter: Tensor) -> dict[int, _Extent] | None:
    """Finds the weight in its parameter by its strides. Axes of length 1 are left out."""
    view, labels = product.weight, product.weight_labels
    sides = [axis for axis, size in enumerate(parameter.shape) if size != 1]
    if view is parameter:
        return {axis: _Extent(labels[axis], range(view.shape[axis])) for axis in sides}
    if not parameter.numel():
        return None
    described = zip(labels, view.shape, view.stride(), strict=True)
    by_stride = {stride: (label, size) for label, size, stride in described if size > 1 and stride}
    extents, offset = {}, int(view.storage_offset() - parameter.storage_offset())
    for axis in sorted(sides, key=parameter.stride, reverse=True):
        start, offset = divmod(offset, parameter.stride(axis))
        label, length = by_stride.pop(parameter.stride(axis), (None, 1))
        if start + length > parameter.shape[axis]:
            return None
        extents[axis] = _Extent(label, range(start, start + length))
    return None if by_stride else dict(sorted(extents.items()))


def _axes(product: Contraction, parameter: Tensor, extents: dict[int, _Extent]) -> Axes | None:
    read = {axis for axis, extent in extents.items() if extent.label in product.input_labels}
    written = {axis for axis, extent in extents.items() if extent.label in product.output_labels}
    rows, cols = written - read, read - written
    if len(extents) == 3:
        first, *matrix = extents
        if rows.intersection(matrix) and cols.intersection(matrix):  # even if all have one input, or one output
            rows, cols = rows - {first}, cols - {first}
    stack = extents.keys() - rows - cols
    partial = {axis for axis, extent in extents.items() if len(extent.indices) < parameter.shape[axis]}
    if parameter.ndim < 2 + len(stack) or len(stack) > 1 or partial & cols or (partial & rows and len(rows) > 1):
        return None
    for axis in set(range(parameter.ndim)) - extents.keys():
        (cols if axis else rows).add(axis)
    return Axes(tuple(sorted(rows)), tuple(sorted(cols)), tuple(stack))


class _Dense(Call):
    product: Contraction

    def __init__(self, product: Contraction, output: Tensor, axes: Axes, extents: dict[int, _Extent]) -> None:
        super().__init__(product, output)
        self.axes, self._input_labels, self._output_labels = axes, product.input_labels, product.output_labels
        rows, cols = ([extents[axis] for axis in side if axis in extents] for side in (axes.rows, axes.cols))
        self._rows, self._cols = [extent.label for extent in rows], [extent.label for extent in cols]
        self.first_row = rows[0].indices.start if rows else 0
        self._stack, self.members = extents[axes.stack[0]] if axes.stack else _Extent(None, range(1))
        self._lead = [each for each in self._input_labels if each in self._output_labels and each != self._stack]
        self.lead = torch.Size(self.input.shape[self._input_labels.index(label)] for label in self._lead)

    def accounts_for_all(self) -> bool:
        """Reports whether nothing else is summed over or broadcast."""
        sizes = dict(zip(self.product.weight_labels, self.product.weight.shape, strict=True))

        def fits(x: Tensor, labels: Labels, features: Labels) -> bool:
            others = (size for label, size in zip(labels, x.shape, strict=True) if label != self._stack)
            return math.prod(others) == self.lead.numel() * math.prod(sizes[label] for label in features)

        return fits(self.input, self._input_labels, self._cols) and fits(self.output, self._output_labels, self._rows)

    def adds(self, parameter: Tensor) -> bool:
        bias = self.product.bias
        if bias is None or source(bias) is not parameter or bias.stride() != (1,):
            return False
        is_in_line = bias.storage_offset() - parameter.storage_offset() == self.first_row
        return is_in_line and self._output_labels[-1] not in self._lead and len(bias) == self.output.shape[-1]

    def inputs(self, member: int, pick: Pick) -> Tensor:
        return pick(self._aligned(self.input, self._input_labels, self._cols, member))[:, :, None]

    def signals(self, member: int, pick: Pick, gradient: Tensor) -> Tensor:
        return pick(self._aligned(gradient, self._output_labels, self._rows, member))[:, :, None]

    def _aligned(self, x: Tensor, labels: Labels, features: Labels, member: int) -> Tensor:
        """Returns one member's part of x, with its features as one last axis."""
        if self._stack in labels:
            axis = labels.index(self._stack)
            x = x.narrow(axis, self.members.index(member), 1) if x.shape[axis] > 1 and len(self.members) > 1 else x
        order = [labels.index(label) for label in (*self._lead, *features)]
        x = x.movedim(order, list(range(len(order))))
        return x.reshape(*x.shape[: len(self._lead)], math.prod(x.shape[len(self._lead) :]))


class _Sliding(Call):
    """A transposed convolution is a plain one, with its kernel reversed, of an input with zeros between its pixels."""

    product: Convolution

    def __init__(self, product: Convolution, output: Tensor) -> None:
        super().__init__(product, output)
        self.axes, self.groups = Axes.of_convolution(output.ndim, product.transposed), product.groups
        self.lead, self.windows = output.shape[:1], output.shape[2:].numel()

    def inputs(self, member: int, pick: Pick) -> Tensor:
        images = pick(self.input)
        patches = self._patches(images.flatten(0, 1))
        if not self.product.transposed:
            patches = torch.unflatten(patches, -1, (self.groups, -1)).movedim(-2, self.input.ndim - 1)
        width = self.product.weight.numel() // self.product.weight.shape[self.axes.rows[0]]
        return patches.reshape(len(images), images.shape[1] * self.windows, -1, width)

    def _patches(self, x: Tensor) -> Tensor:
        """Returns [images, windows…, kernel…, channels]."""
        product, sides = self.product, range(2, x.ndim)
        if product.transposed:
            sizes = [(size - 1) * step + 1 for size, step in zip(x.shape[2:], product.stride, strict=True)]
            spread = x.new_zeros(*x.shape[:2], *sizes)
            spread[tuple(slice(None, None, step) for step in (1, 1, *product.stride))] = x
            x = spread
        x = F.pad(x, [count for side in reversed(product.padding) for count in side])
        for axis, stride, dilation in zip(sides, product.stride, product.dilation, strict=True):
            reach = dilation * (product.weight.shape[axis] - 1)
            x = x.unfold(axis, reach + 1, 1 if product.transposed else stride)[..., ::dilation]
        return (x.flip(list(range(-len(sides), 0))) if product.transposed else x).movedim(1, -1)

    def signals(self, member: int, pick: Pick, gradient: Tensor) -> Tensor:
        x = pick(gradient).movedim(2, -1)
        return x.reshape(len(x), x.shape[1] * self.windows, self.groups if self.product.transposed else 1, -1)

    def mask(self, of_signals: bool) -> Tensor | None:
        if self.groups == 1 or of_signals == self.product.transposed:
            return None
        weight = self.product.weight
        channels = torch.eye(self.groups, device=weight.device).repeat_interleave(len(weight) // self.groups, 1)
        return channels if of_signals else channels.repeat(1, weight.shape[2:].numel())

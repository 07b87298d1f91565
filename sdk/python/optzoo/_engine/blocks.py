"""Lays a module's trainable parameters out in one vector, by the native engine's rule."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from .calls import Axes
from .user import Mistake

HIDDEN, INPUT, OUTPUT, EMBEDDING, VECTOR = range(5)
"""The host's layout.Role."""


@dataclass
class Form:
    """What a parameter is to its model."""

    role: int
    axes: Axes
    bias: str = ""
    """The name of the parameter that is its matrix's last column."""
    watched: bool = False
    """Whether all of its gradient comes from calls that a tap sees."""
    first_name: str = ""
    """The parameter's name when the form was found. An optimizer's state goes by it, whatever a wrapper calls it."""


Forms = dict[str, Form]
"""By the names of the parameters."""


EncodedForms = list[dict[str, Any]]
"""In the order of the parameters, whose names a wrapper may change, and fit for JSON."""


def encode(forms: Forms) -> EncodedForms:
    indices = {name: index for index, name in enumerate(forms)}
    return [
        asdict(form) | {"bias": indices.get(form.bias), "first_name": form.first_name or name}
        for name, form in forms.items()
    ]


def decode(encoded: EncodedForms, module: nn.Module) -> Forms:
    parameters = trainable(module)
    sides = [each["axes"] for each in encoded]
    all_axes = [Axes(tuple(s["rows"]), tuple(s["cols"]), tuple(s["stack"]), s["convolves"]) for s in sides]
    if [len(axes.stack + axes.rows + axes.cols) for axes in all_axes] != [parameter.ndim for parameter in parameters]:
        raise Mistake("the module does not fit the layout of parameters that it is to have")
    names = list(parameters.values())
    biases = ["" if each["bias"] is None else names[each["bias"]] for each in encoded]
    return {
        name: Form(each["role"], axes, bias, each["watched"], each["first_name"])
        for name, each, axes, bias in zip(names, encoded, all_axes, biases, strict=True)
    }


@dataclass(eq=False)
class Place:
    """Where a tensor lies in a flat vector."""

    name: str
    tensor: Tensor
    offset: int
    strides: list[int]

    def describe(self, name: str) -> dict[str, Any]:
        """Returns the host's layout.Tensor, under the name that it has in the state_dict."""
        return {"Name": name, "Offset": self.offset, "Shape": list(self.tensor.shape), "Strides": self.strides}


def views(places: Sequence[Place], vector: Tensor) -> list[Tensor]:
    """Returns each parameter's part of a vector that starts with the first of them."""
    start = vector.storage_offset() - places[0].offset
    return [vector.as_strided(place.tensor.shape, place.strides, start + place.offset) for place in places]


def renamed(forms: Forms, places: list[Place], module: nn.Module) -> Forms:
    """Follows the parameters to the names and the order that they have now, which pruning changes."""
    names = trainable(module)
    earlier = {name: name for name in names.values()} | {names[place.tensor]: place.name for place in places}
    now = {old: new for new, old in earlier.items()}
    return {
        new: replace(forms[old], bias=now.get(forms[old].bias, ""), first_name=forms[old].first_name or old)
        for new, old in earlier.items()
    }


class BatchAxis(NamedTuple):
    """Where the examples are among a call's leading axes."""

    axis: int
    inner: int = 0
    """The length of one example's runs in an axis where they take turns, or 0 if each has a single run."""


@dataclass(eq=False)
class Block:
    name: str
    offset: int
    rows: int
    cols: int
    weight: Tensor
    form: Form
    member: int
    """Its index in a stack of matrices."""
    places: list[Place]
    """The first block of a stack has those of all."""
    positions: int = 1
    batch_axes: list[BatchAxis] = field(default_factory=list)
    """One for each of its calls, and none if its inputs and signals can't be seen."""

    @property
    def end(self) -> int:
        return self.offset + self.rows * self.cols

    @property
    def bias(self) -> bool:
        return bool(self.form.bias)

    @property
    def is_layer(self) -> bool:
        return self.form.role in (HIDDEN, INPUT, OUTPUT)

    def describe(self) -> dict[str, Any]:
        """Returns the host's layout.Block."""
        role, axes = self.form.role, self.form.axes
        return (
            {"Name": self.name, "Offset": self.offset, "Rows": self.rows, "Cols": self.cols, "Role": role}
            | {"Vector": role == VECTOR, "Bias": self.bias, "Positions": self.positions}
            | {"Opaque": self.is_layer and not self.batch_axes}
            | {"Transposed": axes.convolves and axes.rows == (1,)}
            | {"Stack": axes.shape(self.weight)[0] if axes.stack and not self.member else 0}
        )


def dense_strides(shape: torch.Size) -> list[int]:
    return [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]


def trainable(module: nn.Module) -> dict[Tensor, str]:
    """Returns the names of the parameters to train, in PyTorch's order. A tied one has its first."""
    names: dict[Tensor, str] = {p: name for name, p in module.named_parameters() if p.requires_grad}
    for parameter, name in names.items():
        if parameter.dtype != torch.float32:
            raise Mistake(f"the parameter {name} is {parameter.dtype}, and only float32 is trained; call .float()")
    if not any(parameter.numel() for parameter in names):
        raise Mistake("the module has no parameters to train")
    return names


def arrange(module: nn.Module, forms: Forms) -> list[Block]:
    """Returns the blocks, in the order of the parameters."""
    parameters = {name: parameter for parameter, name in trainable(module).items()}
    biases = {form.bias for form in forms.values()}
    blocks: list[Block] = []
    for name in parameters:
        if name not in biases:
            blocks += _blocks(name, parameters, forms[name], blocks[-1].end if blocks else 0)
    return blocks


def _blocks(name: str, parameters: dict[str, Tensor], form: Form, offset: int) -> list[Block]:
    weight, axes = parameters[name], form.axes
    count, rows, fan_in = axes.shape(weight)
    cols, strides = fan_in + bool(form.bias), [0] * weight.ndim
    for side, unit in (axes.cols, 1), (axes.rows, cols), (axes.stack, rows * cols):
        for axis, stride in zip(side, dense_strides(torch.Size(weight.shape[axis] for axis in side)), strict=True):
            strides[axis] = stride * unit
    places = [Place(name, weight, offset, strides)] if weight.numel() else []
    if form.bias:
        places.append(Place(form.bias, parameters[form.bias], offset + fan_in, [cols]))
    label = (form.first_name or name).removesuffix("" if form.role == VECTOR else ".weight")
    labels = [f"{label}[{member}]" for member in range(count)] if axes.stack else [label]
    return [
        Block(label, offset + member * rows * cols, rows, cols, weight, form, member, [] if member else places)
        for member, label in enumerate(labels if places else [])
    ]

"""The elementwise operations: one by one in PyTorch's kernels, or on a GPU as one kernel for a whole chain."""

import re
import time
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.cuda import jiterator

from .user import is_out_of_memory

Factor = float | Tensor
"""A constant, or a float32 scalar on the device."""
Operation = tuple[str, str, list[str], list[Factor]]
"""Its name in the protocol, its destination, and its operands. Tensors go by their places in the arena."""

# A fused kernel can't write in place, and so costs a copy, which two operations don't repay.
_FUSED_FROM = 3
_MOST_OPERANDS = 8  # of a fused kernel, in and out


def is_constant(a: Factor, value: float) -> bool:
    return isinstance(a, float) and a == value


def _scaled_into(z: Tensor, a: Factor, x: Tensor, *unread: Tensor) -> Tensor:
    """Returns ax. It uses z's memory, unless z is an operand that has yet to be read."""
    if is_constant(a, 1):
        return x
    return torch.mul(x, a, out=None if z.data_ptr() in map(Tensor.data_ptr, unread) else z)


def _affine(z: Tensor, x: Tensor, a: Factor, b: Factor) -> object:
    return torch.mul(x, a, out=z) if is_constant(b, 0) else torch.add(_scaled_into(z, a, x), b, out=z)


def _combine(z: Tensor, x: Tensor, y: Tensor, a: Factor, b: Factor) -> object:
    if is_constant(b, 1):
        x, y, a, b = y, x, b, a
    if isinstance(b, Tensor):
        return torch.addcmul(_scaled_into(z, a, x, y), y, b, out=z)
    return torch.add(_scaled_into(z, a, x, y), y, alpha=b, out=z)


def _mul_add(z: Tensor, x: Tensor, y: Tensor, w: Tensor, a: Factor, b: Factor) -> object:
    if isinstance(a, Tensor):
        x, a = x * a, 1.0
    return torch.addcmul(_scaled_into(z, b, w, x, y), x, y, value=a, out=z)


def _div_sqrt(z: Tensor, x: Tensor, y: Tensor, a: Factor, b: Factor) -> object:
    return torch.div(x, torch.mul(y, a).sqrt_().add_(b), out=z)


def _plain(function: Callable[..., Tensor]) -> Callable[..., object]:
    return lambda z, *operands: function(*operands, out=z)


class _Formula(NamedTuple):
    apply: Callable[..., object]
    cuda: str  # of the tensors and then the numbers


FORMULAS = {
    "FILL": _Formula(Tensor.fill_, "{0}"),
    "COPY": _Formula(Tensor.copy_, "{0}"),
    "AFFINE": _Formula(_affine, "{1} * {0} + {2}"),
    "COMBINE": _Formula(_combine, "{2} * {0} + {3} * {1}"),
    "MUL_ADD": _Formula(_mul_add, "{3} * {0} * {1} + {4} * {2}"),
    "DIV_SQRT": _Formula(_div_sqrt, "{0} / (::sqrtf({2} * {1}) + {3})"),
    "MUL": _Formula(_plain(torch.mul), "{0} * {1}"),
    "DIV": _Formula(_plain(torch.div), "{0} / {1}"),
    "MIN": _Formula(_plain(torch.minimum), "{0} < {1} || {0} != {0} ? {0} : {1}"),
    "MAX": _Formula(_plain(torch.maximum), "{0} > {1} || {0} != {0} ? {0} : {1}"),
    "GREATER": _Formula(_plain(torch.gt), "{0} > {1}"),
    "SQRT": _Formula(_plain(torch.sqrt), "::sqrtf({0})"),
    "ABS": _Formula(_plain(torch.abs), "::fabsf({0})"),
    "SIGN": _Formula(_plain(torch.sign), "({0} > 0) - ({0} < 0)"),
    "EXP": _Formula(_plain(torch.exp), "::expf({0})"),
    "LOG": _Formula(_plain(torch.log), "::logf({0})"),
    "TANH": _Formula(_plain(torch.tanh), "::tanhf({0})"),
    "POW": _Formula(_plain(torch.pow), "::powf({0}, {1})"),
}


class Compiler:
    """Launches fused kernels. NVRTC compiles one at its first launch, and again for other strides or alignments."""

    def __init__(self) -> None:
        self.warnings: list[str] = []
        """Has one once compiling has failed, after which nothing is fused."""
        self._launched: set[object] = set()
        self._seconds = 0.0

    def take_seconds(self) -> float:
        """Returns the time that compiling took since the last call."""
        seconds, self._seconds = self._seconds, 0.0
        return seconds

    def launch(self, kernel: Any, inputs: Sequence[Tensor], constants: Mapping[str, float]) -> Any:
        """Returns the results, or None if the kernel can't be compiled."""
        variant = kernel, *((x.shape, x.stride(), x.storage_offset() % 8) for x in inputs)
        if variant in self._launched:
            return kernel(*inputs, **constants)
        if inputs[0].is_cuda:
            torch.cuda.synchronize(inputs[0].device)  # so that no work of the trial's is done meanwhile
        start = time.perf_counter()
        try:
            results = kernel(*inputs, **constants)
        except RuntimeError as error:
            if is_out_of_memory(error):
                raise
            self.warnings = [f"its elementwise operations are not fused, and so slower: {_cause(error)}"]
            warnings.warn(f"optzoo: {self.warnings[0]}", stacklevel=1)
            return None
        finally:
            self._seconds += time.perf_counter() - start
        self._launched.add(variant)
        return results


def _cause(error: RuntimeError) -> str:
    """PyTorch's message is the kernel's whole source, and then NVRTC's log."""
    logged = re.search(r"^.*\berror(:| #\d).*$", str(error), re.MULTILINE)
    return (logged[0] if logged else str(error).strip().partition("\n")[0])[:300]


compiler = Compiler()


def can_fuse(x: Tensor) -> bool:
    return x.is_cuda


def run(chain: Sequence[Operation], freed: Sequence[str], views: Mapping[str, Tensor]) -> None:
    """Runs operations of one shape, whose tensors are equal or apart. Those that are freed need not be written."""
    if len(chain) >= _FUSED_FROM and can_fuse(views[chain[0][1]]) and not compiler.warnings:
        _run_fused(chain, freed, views)
        return
    for name, z, tensors, numbers in chain:
        FORMULAS[name].apply(views[z], *[views[x] for x in tensors], *numbers)


def _run_fused(chain: Sequence[Operation], freed: Sequence[str], views: Mapping[str, Tensor]) -> None:
    inputs: list[Tensor] = []
    constants: dict[str, float] = {}
    variables: dict[str, str] = {}

    def argument(value: Factor) -> str:
        if isinstance(value, Tensor):
            inputs.append(value)
            return f"x{len(inputs) - 1}"
        constants[name := f"c{len(constants)}"] = value
        return name

    body = ""
    for i, (name, z, tensors, numbers) in enumerate(chain):
        for x in tensors:
            variables[x] = variables.get(x) or argument(views[x])
        body += f"T v{i} = {FORMULAS[name].cuda.format(*map(variables.get, tensors), *map(argument, numbers))}; "
        variables[z] = f"v{i}"
    outputs = [z for z in dict.fromkeys(z for _, z, _, _ in chain) if z not in freed]

    if not (0 < len(inputs) <= _MOST_OPERANDS and 0 < len(outputs) <= _MOST_OPERANDS):
        run(chain[: len(chain) // 2], (), views)
        run(chain[len(chain) // 2 :], freed, views)
        return
    body += "".join(f"z{i} = {variables[z]}; " for i, z in enumerate(outputs))
    results = compiler.launch(_kernel(body, len(inputs), len(constants), len(outputs)), inputs, constants)
    if results is None:
        run(chain, freed, views)
        return
    torch._foreach_copy_([views[z] for z in outputs], [results] if isinstance(results, Tensor) else list(results))


@cache
def _kernel(body: str, inputs: int, constants: int, outputs: int) -> Any:
    numbers = {f"c{i}": 0.0 for i in range(constants)}
    given = [f"T {name}" for name in [*(f"x{i}" for i in range(inputs)), *numbers]]
    signature = ", ".join(given + [f"T& z{i}" for i in range(outputs)])
    code = f"template <typename T> void optzoo_chain({signature}) {{ {body}}}"
    return jiterator._create_multi_output_jit_fn(code, outputs, **numbers)

"""Watches the functions that a forward pass calls, and gives the inputs and signals of each block as rows."""

import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from types import FunctionType
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.overrides import TorchFunctionMode

from . import products
from .blocks import BatchAxis, Block
from .calls import Call, call_of, source
from .products import Product
from .user import Unfit


def uncompiled() -> AbstractContextManager[object]:
    """What torch.compile has made shows no calls, and has no second derivative."""
    # Asking would import the compiler, which takes seconds.
    may_be_compiled = "torch._dynamo" in sys.modules and hasattr(torch.compiler, "set_stance")
    return torch.compiler.set_stance("force_eager") if may_be_compiled else nullcontext()


def _opened(function: Any) -> Callable[..., Any]:
    """Returns a copy of one of PyTorch's Python functions that runs its body under a mode, in place of calling that."""
    names = function.__globals__ | {"has_torch_function": lambda _: False}
    return FunctionType(function.__code__, names, function.__name__, function.__defaults__)


_ATTENTION = _opened(F.multi_head_attention_forward)


class Tap(TorchFunctionMode):
    """Keeps the calls that multiply by one of some parameters, whichever module makes them."""

    def __init__(self, parameters: Collection[Tensor]) -> None:
        super().__init__()
        self.calls: dict[Tensor, list[Call]] = defaultdict(list)
        self._parameters = parameters

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if function is F.multi_head_attention_forward:
            with self:
                return _ATTENTION(*args, **kwargs)
        name = getattr(function, "__name__", "").partition(".")[0].strip("_")
        return self._see(name, args, kwargs, function(*args, **kwargs))

    def _see(self, name: str, args: Sequence[Any], kwargs: dict[str, Any], output: Any) -> Any:
        product = products.read(name, args, kwargs, lambda x: source(x) in self._parameters)
        return self._keep(product, output) if product else output

    def _keep(self, product: Product, output: Tensor) -> Tensor:
        parameter = source(product.weight)
        is_plain = output.grad_fn is not None and not torch._C._are_functorch_transforms_active()
        if parameter in self._parameters and is_plain and (call := call_of(product, output)):
            self.calls[parameter].append(call)
            return output.clone()  # which the module is free to change in place
        return output


class Rows(NamedTuple):
    """A row for each position of some examples. Under a mask, each stands for one row for every group."""

    values: Tensor
    mask: Tensor | None = None

    def written_out(self) -> Tensor:
        return self.values if self.mask is None else (self.values[:, None] * self.mask).flatten(0, 1)


def irregular(block: Block) -> Unfit:
    return Unfit(f"needs the inputs and signals of {block.name}, and how often that is applied depends on the batch")


def inputs(block: Block, calls: Sequence[Call], examples: int, chosen: slice) -> Rows:
    """Each row ends with 1 under a bias."""
    picks = _picks(block, calls, examples, chosen)
    rows = _joined([calls[index].inputs(block.member, pick) for index, pick in picks.items()])
    return Rows(F.pad(rows, (0, 1), value=1) if block.bias else rows, calls[0].mask(of_signals=False))


def signals(block: Block, calls: Sequence[Call], gradients: Sequence[Tensor], examples: int, chosen: slice) -> Rows:
    """A call that applies only some rows of the matrix has a signal of 0 in the others."""
    parts = []
    for index, pick in _picks(block, calls, examples, chosen).items():
        part, first = calls[index].signals(block.member, pick, gradients[index]), calls[index].first_row
        missing = block.rows - part.shape[-1]
        parts.append(F.pad(part, (first, missing - first)) if missing else part)
    return Rows(_joined(parts), calls[0].mask(of_signals=True))


def _picks(block: Block, calls: Sequence[Call], examples: int, chosen: slice) -> dict[int, Callable[[Tensor], Tensor]]:
    """Returns what picks the examples in each of the parameter's calls that applies the block."""
    own = [index for index, call in enumerate(calls) if block.member in call.members]
    if not own or len(own) != len(block.batch_axes):
        raise irregular(block)
    picks: dict[int, Callable[[Tensor], Tensor]] = {}
    for index, batch in zip(own, block.batch_axes, strict=True):
        lead = calls[index].lead
        if batch.axis >= len(lead) or not lead.numel() or lead[batch.axis] % (examples * (batch.inner or 1)):
            raise irregular(block)
        picks[index] = partial(_pick, len(lead), batch, examples, chosen)
    return picks


def _pick(leading: int, batch: BatchAxis, examples: int, chosen: slice, x: Tensor) -> Tensor:
    inner = batch.inner or x.shape[batch.axis] // examples
    x = torch.unflatten(x, batch.axis, (x.shape[batch.axis] // (examples * inner), examples, inner))
    return x.movedim(batch.axis + 1, 0)[chosen].flatten(1, leading + 1)


def _joined(parts: Sequence[Tensor]) -> Tensor:
    return (torch.cat(list(parts), 1) if len(parts) > 1 else parts[0]).flatten(0, 2).float()

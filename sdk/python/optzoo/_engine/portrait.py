"""Tells one module from another by what it is and does. Its file may read a config, weights or other code.

A digest has every bit, and so repeats only on one type of CPU. A sketch has a few numbers with margins,
by which another machine can tell that it has the same module up to rounding.
"""

import hashlib
from collections.abc import Callable, Iterable

import torch
from torch import Tensor, nn

from . import seeds, state, user
from .network import evaluating
from .taps import uncompiled

Sketch = list[dict[str, float]]
"""The host's data.Sketch."""

_PROJECTIONS = 3
_CHUNK_VALUES = 1 << 20
# Margins are shares of a length. That of outputs allows for a module that computes in bfloat16.
_MARGIN, _OUTPUT_MARGIN = 1e-4, 1e-2
_NUDGE = 1e-3


def sketch(tensors: Iterable[Tensor], margin: float = _MARGIN) -> Sketch:
    """Projects all values on some fixed directions. A change moves each result by about its own length."""
    directions = torch.Generator().manual_seed(0)
    totals, square = torch.zeros(_PROJECTIONS, dtype=torch.float64, device="cpu"), 0.0
    for tensor in tensors:
        for chunk in torch.split(_numbers(tensor), _CHUNK_VALUES):
            values = chunk.float().nan_to_num().asinh()  # so that a mask of −1e9 hides nothing
            noise = torch.rand(_PROJECTIONS, len(values), generator=directions, dtype=torch.float32, device="cpu")
            totals += ((noise - 0.5) * values).sum(1, dtype=torch.float64) * 12**0.5
            square += float(values.square().sum(dtype=torch.float64))
    return [{"value": total, "margin": margin * square**0.5} for total in totals.tolist()]


def digest(tensors: Iterable[Tensor]) -> str:
    total = hashlib.sha256()
    for tensor in tensors:
        total.update(f"{tensor.dtype} {list(tensor.shape)}".encode())
        for chunk in torch.split(_numbers(tensor), _CHUNK_VALUES):
            total.update((chunk if chunk.itemsize >= 4 else chunk.float()).numpy().data)
    return total.hexdigest()


def portray(
    module: nn.Module, run: Callable[[], Tensor], device: torch.device, with_gradient: bool
) -> tuple[str, Sketch]:
    """Returns the digest and the sketch of a module that has just been built, and uses it up. run gives it a sample."""
    was_built_on_cpu = all(parameter.is_cpu for parameter in module.parameters())
    module.to(device)
    with uncompiled():
        seeds.seed_all(0, device)
        with evaluating(module):
            outputs = [run()]
        first = [x.detach().clone() for x in _tensors(module)]

        # A layer that starts at zero would hide all that is before it.
        trained = [parameter for parameter in module.parameters() if parameter.requires_grad]
        for parameter in trained:
            parameter.data.add_(torch.rand_like(parameter), alpha=_NUDGE)
        with torch.enable_grad():
            outputs.append(output := run())
        if with_gradient and output.requires_grad:
            user.call(output.backward, torch.rand_like(output))
    gradients = [parameter.grad.to_dense() for parameter in trained if parameter.grad is not None]

    exact = digest([*first, *outputs, *gradients, *_tensors(module)])
    # A GPU draws other random numbers than a CPU, so nothing can be compared with what it made.
    portable = was_built_on_cpu and device.type == "cpu"
    return exact, (sketch(first) + sketch(outputs, _OUTPUT_MARGIN) if portable else [])


def _tensors(module: nn.Module) -> list[Tensor]:
    return [x for x in (*module.parameters(), *module.buffers()) if state.is_dense(x)]


def _numbers(tensor: Tensor) -> Tensor:
    values = tensor.detach().cpu().resolve_conj()
    return (torch.view_as_real(values) if values.is_complex() else values).contiguous().flatten()

"""Finds out what a module is by running it on two examples and on three: its stages, and how it uses its layers."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from . import taps
from .blocks import EMBEDDING, HIDDEN, INPUT, OUTPUT, Block, Layer, Place
from .link import fetch
from .user import Caller, Mistake


@dataclass
class Stage:
    links: list[nn.Module]
    blocks: list[Block]
    shape: torch.Size
    """Of one example's input."""
    kept_bytes: int
    """What a pass keeps for each example."""


@dataclass
class _Trace:
    values: list[Any]
    """Each link's input, and the last one's output."""
    kept_bytes: list[int]
    calls: dict[nn.Module, list[taps.Call]]


def is_chain(module: nn.Module) -> bool:
    """Reports whether calling its children in turn is all that a module does."""
    if not isinstance(module, nn.Sequential) or type(module).forward is not nn.Sequential.forward:
        return False
    return not (module._forward_hooks or module._forward_pre_hooks or module._parameters or module._buffers)


def _links(module: nn.Module) -> Iterator[nn.Module]:
    if isinstance(module, nn.Sequential) and is_chain(module):
        for child in module:
            yield from _links(child)
    else:
        yield module


def survey(module: nn.Module, blocks: list[Block], sample: Tensor, call: Caller) -> tuple[list[Stage], torch.Size]:
    """Completes the blocks, and returns the stages and the shape of the output for a sample of three examples."""
    links = list(_links(module))
    with _unchanged([place for block in blocks if block.role != EMBEDDING for place in block.places]):
        two, three = (_trace(module, links, sample[:count].clone(), call) for count in (2, 3))
    small, output = two.values[-1], three.values[-1]
    if not (isinstance(output, Tensor) and output.is_floating_point()):
        found = output.dtype if isinstance(output, Tensor) else f"a {type(output).__name__}"
        raise Mistake(f"the module returns {found}; it must return one tensor of floats, such as the logits")
    if not _has_examples_first(small, output):
        shapes = f"{list(small.shape)} for 2 examples and {list(output.shape)} for 3"
        raise Mistake(f"the module returns {shapes}; its output must have the examples first")
    _refuse_reentrant_checkpoints(output)
    for block in blocks:
        _find_positions(block, two, three)
    _assign_roles(blocks, three)
    return _stages(links, blocks, two, three), output.shape


@contextmanager
def _unchanged(places: list[Place]) -> Iterator[None]:
    """What a pass writes to a parameter would be lost. A table's max_norm does no harm, as each pass applies it."""
    before = [place.tensor.detach().clone() for place in places]
    yield
    changed = [place for place, old in zip(places, before, strict=True) if fetch((place.tensor != old).any())]
    if changed and not changed[0].tensor.is_meta:
        for place, old in zip(places, before, strict=True):
            place.tensor.data.copy_(old)
        raise Mistake(f"a forward pass writes to the parameter {changed[0].name}; initialize that before training")


def _refuse_reentrant_checkpoints(output: Tensor) -> None:
    """They hide their parameters from the graph."""
    waiting, seen = [output.grad_fn], set()
    while waiting:
        if (node := waiting.pop()) and node not in seen:
            if node.name() == "CheckpointFunctionBackward":
                raise Mistake("the module has a reentrant checkpoint; give torch.utils.checkpoint use_reentrant=False")
            seen.add(node)
            waiting += [earlier for earlier, _ in node.next_functions]


@torch.enable_grad()
def _trace(module: nn.Module, links: list[nn.Module], x: Tensor, call: Caller) -> _Trace:
    values = [x]
    kept_bytes: list[int] = []
    seen: dict[int, Tensor] = {}

    def count(saved: Tensor) -> Tensor:
        if id(saved) not in seen:
            seen[id(saved)] = saved
            kept_bytes[-1] += saved.numel() * saved.element_size()
        return saved.detach()

    layers = [each for each in module.modules() if isinstance(each, Layer)]
    with taps.tapping(layers) as calls, torch.autograd.graph.saved_tensors_hooks(count, lambda saved: saved):
        for link in links:
            kept_bytes.append(0)
            values.append(call(link, values[-1]))
    seen.clear()
    return _Trace(values, kept_bytes, calls)


def _has_examples_first(two: Tensor, three: Tensor) -> bool:
    return three.ndim > 0 and len(three) > 0 and len(two) * 3 == len(three) * 2 and two.shape[1:] == three.shape[1:]


def _find_positions(block: Block, two: _Trace, three: _Trace) -> None:
    """Gives up the layer of a block unless each call has an axis that grows with the examples."""
    if not block.layer:
        return
    pairs = list(zip(two.calls.get(block.layer, []), three.calls.get(block.layer, []), strict=False))
    for small, large in pairs:
        axes = range(min(small.input.ndim, large.input.ndim) - (3 if isinstance(block.layer, nn.Conv2d) else 1))
        block.batch_axes += [
            axis for axis in axes if _has_examples_first(small.input.movedim(axis, 0), large.input.movedim(axis, 0))
        ]
    if pairs and len(block.batch_axes) == len(two.calls[block.layer]) == len(three.calls[block.layer]):
        block.positions = sum(large.output.numel() for _, large in pairs) // (3 * block.rows)
    else:
        block.layer = None


def _assign_roles(blocks: list[Block], trace: _Trace) -> None:
    """Goes by the order of the calls, since that of the parameters may be any."""
    matrices = {place.tensor: block for block in blocks if block.role == HIDDEN for place in block.places}
    called = [next((matrices[p] for p in layer.parameters() if p in matrices), None) for layer in trace.calls]
    first = next(iter(matrices.values()), None)
    # A matrix that no layer applies, such as an LSTM's, comes first if its parameter does.
    if called and first and first in called:
        first = called[0]
    if first and all(block.role != EMBEDDING for block in blocks):
        first.role = INPUT
    if called and called[-1]:
        called[-1].role = OUTPUT


def _stages(links: list[nn.Module], blocks: list[Block], two: _Trace, three: _Trace) -> list[Stage]:
    """Cuts before each link that has an affine layer but the first, wherever only a batch of floats crosses."""
    block_of = {place.tensor: block for block in blocks for place in block.places}
    owned = [list(dict.fromkeys(block_of[p] for p in link.parameters() if p in block_of)) for link in links]
    last_use = {block: i for i, its in enumerate(owned) for block in its}
    stages = [Stage([], [], three.values[0].shape[1:], 0)]
    seen_affine, tied_until = False, 0
    for i, link in enumerate(links):
        x, affine = three.values[i], any(block.role in (HIDDEN, INPUT, OUTPUT) for block in owned[i])
        is_batch = isinstance(x, Tensor) and x.dtype == torch.float32 and _has_examples_first(two.values[i], x)
        if affine and seen_affine and tied_until < i and is_batch and len(x) == 3:
            stages.append(Stage([], [], x.shape[1:], 0))
        stage = stages[-1]
        stage.links.append(link)
        stage.blocks = sorted({*stage.blocks, *owned[i]}, key=lambda block: block.offset)
        stage.kept_bytes += max(0, three.kept_bytes[i] - two.kept_bytes[i])
        seen_affine, tied_until = seen_affine or affine, max([tied_until, *map(last_use.__getitem__, owned[i])])
    return stages

"""Finds out what a module is by running it on two examples and on three: its blocks and its stages."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.jit._fuser import optimized_execution

from .batches import Batch
from .blocks import EMBEDDING, BatchAxis, Block, EncodedForms, Forms, arrange, decode, trainable
from .calls import Call
from .flow import Flow, upstream
from .forms import find_forms
from .link import fetch
from .taps import uncompiled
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
    flow: Flow


class Survey(NamedTuple):
    forms: Forms
    blocks: list[Block]
    stages: list[Stage]
    output_shape: torch.Size
    """For three examples."""


def is_chain(module: nn.Module) -> bool:
    """Reports whether calling its children in turn is all that a module does."""
    if not isinstance(module, nn.Sequential) or type(module).forward is not nn.Sequential.forward:
        return False
    return not (module._forward_hooks or module._forward_pre_hooks or module._parameters or module._buffers)


def links_of(module: nn.Module) -> Iterator[nn.Module]:
    if isinstance(module, nn.Sequential) and is_chain(module):
        for child in module:
            yield from links_of(child)
    else:
        yield module


def survey(module: nn.Module, sample: Tensor, call: Caller, known: EncodedForms | None) -> Survey:
    """Takes three examples. The forms of an earlier survey hold, as other weights or examples may take other paths."""
    links, before = list(links_of(module)), _copy_weights(module)
    two, three = (_trace(module, links, sample[:count].clone(), call) for count in (2, 3))
    small, output = two.values[-1], three.values[-1]
    if not (isinstance(output, Tensor) and output.is_floating_point()):
        found = output.dtype if isinstance(output, Tensor) else f"a {type(output).__name__}"
        raise Mistake(f"the module returns {found}; it must return one tensor of floats, such as the logits")
    if not _has_examples_first(small, output):
        shapes = f"{list(small.shape)} for 2 examples and {list(output.shape)} for 3"
        raise Mistake(f"the module returns {shapes}; its output must have the examples first")
    forms, blocks = _blocks(module, two, three, before, known)
    return Survey(forms, blocks, _stages(links, blocks, two, three), output.shape)


def survey_loss(
    module: nn.Module,
    pair: Batch,
    triple: Batch,
    loss: Callable[[nn.Module, Batch], Tensor],
    known: EncodedForms | None,
) -> Survey:
    """Is for a module that a loss function runs."""
    before = _copy_weights(module)
    two, three = (_trace(module, [module], batch, loss) for batch in (pair, triple))
    if not three.values[-1].requires_grad:
        raise Mistake("the loss has no gradient; it must be computed from the module's parameters, and not detached")
    forms, blocks = _blocks(module, two, three, before, known)
    stage = Stage([module], blocks, torch.Size([0]), max(0, three.kept_bytes[0] - two.kept_bytes[0]))
    return Survey(forms, blocks, [stage], torch.Size([3, 1]))


def _copy_weights(module: nn.Module) -> dict[Tensor, Tensor]:
    return {parameter: parameter.detach().clone() for parameter in trainable(module)}


def _blocks(
    module: nn.Module, two: _Trace, three: _Trace, before: dict[Tensor, Tensor], known: EncodedForms | None
) -> tuple[Forms, list[Block]]:
    names, output = trainable(module), three.values[-1]
    _refuse_reentrant_checkpoints(output)
    forms = decode(known, module) if known else find_forms(module, three.flow, output)
    # A table's max_norm does no harm, as each pass applies it.
    _refuse_writes({p: old for p, old in before.items() if forms[names[p]].role != EMBEDDING}, names)
    blocks = arrange(module, forms)
    for block in blocks:
        if block.form.watched:
            _find_positions(block, two, three)
    return forms, blocks


def _refuse_writes(before: dict[Tensor, Tensor], names: dict[Tensor, str]) -> None:
    """What a pass writes to a parameter would be lost."""
    changed = [parameter for parameter, old in before.items() if fetch((parameter != old).any())]
    if changed and not changed[0].is_meta:
        for parameter, old in before.items():
            parameter.data.copy_(old)
        raise Mistake(f"a forward pass writes to the parameter {names[changed[0]]}; initialize that before training")


def _refuse_reentrant_checkpoints(output: Tensor) -> None:
    """They hide their parameters from the graph."""
    if any(node.name() == "CheckpointFunctionBackward" for node in upstream([output.grad_fn])):
        raise Mistake("the module has a reentrant checkpoint; give torch.utils.checkpoint use_reentrant=False")


@torch.enable_grad()
def _trace(module: nn.Module, links: list[nn.Module], x: Tensor | Batch, call: Caller) -> _Trace:
    values = [x]
    kept_bytes: list[int] = []
    seen: dict[int, Tensor] = {}

    def count(saved: Tensor) -> Tensor:
        if id(saved) not in seen:
            seen[id(saved)] = saved
            kept_bytes[-1] += saved.numel() * saved.element_size()
        return saved.detach()

    flow = Flow(module, x.tensors if isinstance(x, Batch) else [x])
    counting = torch.autograd.graph.saved_tensors_hooks(count, lambda saved: saved)
    with uncompiled(), optimized_execution(False), counting, flow:
        for link in links:
            kept_bytes.append(0)
            values.append(call(link, values[-1]))
    seen.clear()
    return _Trace(values, kept_bytes, flow)


def _has_examples_first(two: Tensor, three: Tensor) -> bool:
    return three.ndim > 0 and len(three) > 0 and len(two) * 3 == len(three) * 2 and two.shape[1:] == three.shape[1:]


def _find_positions(block: Block, two: _Trace, three: _Trace) -> None:
    """Leaves a block opaque unless each of its calls has an axis that grows with the examples."""
    small, large = ([c for c in each.flow.calls[block.weight] if block.member in c.members] for each in (two, three))
    found = [axis for pair in zip(small, large, strict=False) if (axis := _batch_axis(pair, (two.flow, three.flow)))]
    if found and len(found) == len(small) == len(large):
        block.batch_axes = found
        block.positions = count_positions(block, large) // 3


def count_positions(block: Block, calls: Sequence[Call]) -> int:
    """Returns how often a pass applied the block, in all its examples."""
    return sum(call.lead.numel() * call.windows * call.groups for call in calls if block.member in call.members)


def _batch_axis(calls: tuple[Call, Call], flows: tuple[Flow, Flow]) -> BatchAxis | None:
    two, three = calls
    if (axis := _growing_axis(two.lead, three.lead)) is None:
        return None
    # An input may be flattened with its positions first, as that of MultiheadAttention's last projection is.
    small, large = (flow.unflattened.get(call.product.input, ()) for call, flow in zip(calls, flows, strict=True))
    turns = math.prod(large[: _growing_axis(small, large) or 0])
    inner, left_over = divmod(three.lead[axis], 3 * turns)
    is_flattened = axis == 0 and len(three.input) == three.lead[0]
    return BatchAxis(axis, inner if is_flattened and turns > 1 and not left_over else 0)


def _growing_axis(two: Sequence[int], three: Sequence[int]) -> int | None:
    if len(two) != len(three):
        return None
    changed = [axis for axis in range(len(two)) if two[axis] != three[axis]]
    return changed[0] if len(changed) == 1 and 3 * two[changed[0]] == 2 * three[changed[0]] else None


def _stages(links: list[nn.Module], blocks: list[Block], two: _Trace, three: _Trace) -> list[Stage]:
    """Cuts before each link that has an affine layer but the first, wherever only a batch of floats crosses."""
    blocks_of: dict[Tensor, list[Block]] = defaultdict(list)
    for block in blocks:
        for parameter in {block.weight, *(place.tensor for place in block.places)}:
            blocks_of[parameter].append(block)
    owned = [{block for parameter in link.parameters() for block in blocks_of[parameter]} for link in links]
    last_use = {block: i for i, its in enumerate(owned) for block in its}
    stages = [Stage([], [], three.values[0].shape[1:], 0)]
    seen_affine, tied_until = False, 0
    for i, link in enumerate(links):
        x, affine = three.values[i], any(block.is_layer for block in owned[i])
        is_batch = isinstance(x, Tensor) and x.dtype == torch.float32 and _has_examples_first(two.values[i], x)
        if affine and seen_affine and tied_until < i and is_batch and len(x) == 3:
            stages.append(Stage([], [], x.shape[1:], 0))
        stage = stages[-1]
        stage.links.append(link)
        stage.blocks = sorted({*stage.blocks, *owned[i]}, key=lambda block: block.offset)
        stage.kept_bytes += max(0, three.kept_bytes[i] - two.kept_bytes[i])
        seen_affine, tied_until = seen_affine or affine, max([tied_until, *map(last_use.__getitem__, owned[i])])
    return stages

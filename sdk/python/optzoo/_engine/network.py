"""A module as the host sees it: stages that read flat rows, under weights that lie in flat vectors."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from . import recurrence, scaling, seeds, state, user
from .blocks import EncodedForms, Place, encode, views
from .survey import Survey, is_chain, links_of, survey

Slot = tuple[nn.Module, str]


@dataclass
class Inlet:
    """Says how a row of the host's becomes a module's input."""

    shape: Sequence[int]
    dtype: torch.dtype = torch.float32
    interleaved: bool = False
    memory_format: torch.memory_format = torch.contiguous_format


@dataclass(eq=False)
class Span:
    """Consecutive stages."""

    stages: range
    places: list[Place]
    slots: list[Slot]

    def views(self, vector: Tensor) -> list[Tensor]:
        """Returns each parameter's part of a vector that holds only these stages'."""
        return views(self.places, vector)


def copy_all(to: Sequence[Tensor], of: Sequence[Tensor]) -> None:
    """On a GPU, the pairs that lie alike take one kernel, but only if no other pair is among them."""
    if to and to[0].is_cpu:
        torch._foreach_copy_(list(to), list(of))
        return
    groups: list[tuple[list[Tensor], list[Tensor]]] = [([], []), ([], [])]
    for z, x in zip(to, of, strict=True):
        targets, sources = groups[z.stride() == x.stride()]
        targets.append(z)
        sources.append(x)
    for targets, sources in groups:
        if targets:
            torch._foreach_copy_(targets, sources)


def flattened(places: Sequence[Place]) -> Tensor:
    """Returns a copy of the parameters, as one vector."""
    tensors = [place.tensor.data for place in places]
    vector = tensors[0].new_empty(sum(map(Tensor.numel, tensors)))
    copy_all(views(places, vector), tensors)
    return vector


def shaped(rows: Tensor, shape: Sequence[int], interleaved: bool) -> Tensor:
    """Returns a view of the host's rows, in which images have their channels last if they are interleaved."""
    if interleaved and len(shape) == 3:
        return rows.view(len(rows), *shape[1:], shape[0]).movedim(3, 1)
    return rows.view(len(rows), *shape)


def slots_of(modules: Sequence[nn.Module]) -> list[Slot]:
    owners = dict.fromkeys(owner for module in modules for owner in module.modules())
    return [(owner, name) for owner in owners for name, _ in owner.named_buffers(recurse=False)]


@contextmanager
def on_copies(slots: Sequence[Slot]) -> Iterator[None]:
    """Gives modules copies of their buffers, so that what they do to them is lost."""
    originals = [getattr(*slot) for slot in slots]
    copies = {buffer: buffer.clone() for buffer in set(originals)}  # one that is shared stays so
    for (owner, name), buffer in zip(slots, originals, strict=True):
        setattr(owner, name, copies[buffer])
    try:
        yield
    finally:
        for (owner, name), buffer in zip(slots, originals, strict=True):
            setattr(owner, name, buffer)


@contextmanager
def evaluating(module: nn.Module) -> Iterator[None]:
    """Afterwards each part has the mode that it had: a frozen one may be meant to stay in evaluation."""
    modes = {each: each.training for each in module.modules()}
    module.eval()
    try:
        yield
    finally:
        for each, training in modes.items():
            each.training = training


class Network:
    """The module keeps its own parameters, and weights are copied into them.

    So it may hold them in any way, as an LSTM does, and PyTorch's kernels get dense and aligned matrices.
    """

    def __init__(
        self, module: nn.Module, inlet: Inlet, sample: Tensor, users: bool, forms: EncodedForms | None = None
    ) -> None:
        self.module, self.inlet, self.sample, self.users = module, inlet, sample, users
        self.device = sample.device
        self.call: user.Caller = user.call if users else lambda function, *args, **kwargs: function(*args, **kwargs)
        self.recurrent = any(isinstance(each, nn.RNNBase) for each in module.modules())
        self._draws = users or any(isinstance(each, nn.Dropout) for each in module.modules())
        self._spans: dict[range, Span] = {}
        self.cast_to: torch.dtype | None = None
        """The type of a user's autocast, or of mixed precision. It is for the module alone."""
        self._has_float16: dict[Span, bool] = {}

        if any(map(nn.parameter.is_lazy, module.parameters())):
            with evaluating(module):
                self._try()
        with on_copies(slots_of([module])):
            found = self._survey(forms)
        self.forms, self.blocks, self.stages, self.output_shape = found
        if self.device.type == "cuda":  # after the survey, so that the layout is the same on every device
            self.call = recurrence.with_own_dropout(self.call, module)
        self.whole = self.span(0, len(self.stages))
        self._classes = list(map(type, module.modules()))
        self._holders: list[object] = [None] * len(self.stages)

    def _try(self) -> None:
        self.call(self.module, self._admit(self.sample))

    def _survey(self, forms: EncodedForms | None) -> Survey:
        return survey(self.module, self._admit(self.sample), self.call, forms)

    def span(self, start: int, end: int) -> Span:
        if (key := range(start, end)) not in self._spans:
            stages = self.stages[start:end]
            places = [place for stage in stages for block in stage.blocks for place in block.places]
            self._spans[key] = Span(key, places, slots_of([link for stage in stages for link in stage.links]))
        return self._spans[key]

    def is_current(self) -> bool:
        """Reports whether the module still has the links, buffers and kinds of parts that were found in it."""
        links = list(links_of(self.module))
        return (
            links == [link for stage in self.stages for link in stage.links]
            and slots_of(links) == self.whole.slots
            and list(map(type, self.module.modules())) == self._classes
        )

    def casting(self) -> AbstractContextManager[object]:
        return torch.autocast(self.device.type, self.cast_to) if self.cast_to else nullcontext()

    def uses_float16(self, span: Span, output: Tensor) -> bool:
        """Takes a pass's output. A user's module may have an autocast of its own, which only its graph shows."""
        if span not in self._has_float16 and self.cast_to != torch.float16:
            self._has_float16[span] = self.users and scaling.has_float16(output)
        return self.cast_to == torch.float16 or self._has_float16[span]

    def load(self, span: Span, weights: Sequence[Tensor], holder: object = None) -> None:
        """Gives the module weights, unless it still has those of the same holder."""
        if holder is None or self._holders[span.stages.start : span.stages.stop] != [holder] * len(span.stages):
            # Autograd doesn't see a write to .data. A pass loads its weights again before it is differentiated.
            copy_all([place.tensor.data for place in span.places], weights)
            self.note_weights(span, holder)

    def note_weights(self, span: Span, holder: object) -> None:
        """Notes that the module has been given other weights."""
        torch.clear_autocast_cache()
        self._holders[span.stages.start : span.stages.stop] = [holder] * len(span.stages)

    def weights(self) -> Tensor:
        return flattened(self.whole.places)

    def as_input(self, stage: int, rows: Tensor) -> Tensor:
        return shaped(rows, self.stages[stage].shape, stage > 0 or self.inlet.interleaved)

    def as_output(self, span: Span, rows: Tensor, like: Tensor) -> Tensor:
        end = span.stages.stop
        return rows.view(like.shape) if end == len(self.stages) else self.as_input(end, rows)

    def _admit(self, x: Tensor, stage: int = 0) -> Tensor:
        memory_format = self.inlet.memory_format if x.ndim == 4 else torch.contiguous_format
        # A user's module may change its input in place.
        return x.to(self.inlet.dtype if stage == 0 else x.dtype, memory_format=memory_format, copy=self.users)

    def run(self, span: Span, x: Tensor, seed: int = 0) -> Tensor:
        """Each stage has a seed of its own, so that it draws the same whether it runs alone or with others."""
        x = self._admit(x, span.stages.start)
        with self.casting():
            for stage in span.stages:
                if self._draws:
                    seeds.seed_all(seed + stage, self.device)
                for link in self.stages[stage].links:
                    x = self.call(link, x)
        return x

    def statistics(self) -> list[state.Entry]:
        return state.entries(self.module, (place.tensor for place in self.whole.places))

    def describe(self, context: int) -> dict[str, Any]:
        """Returns the host's task.Findings, for examples that have so many classes to predict if they are sequences."""
        outputs, statistics = self.output_shape.numel() // 3, self.statistics()
        if context and outputs != context * self.output_shape[-1]:
            found = f"the module returns {list(self.output_shape)} for 3 sequences of {context}"
            raise user.Mistake(f"{found}; it must return [examples, positions, classes]")
        saved = self.module.state_dict(keep_vars=True)
        named = [(name, x) for name, x in saved.items() if state.is_dense(x)]
        # A wrapper may give its parameters other names in the state_dict.
        first_names = {x: name for name, x in reversed(named)}
        widths = [stage.shape.numel() for stage in self.stages] + [outputs]
        layout = {
            "Size": self.blocks[-1].end,
            "BufferSize": sum(entry.size for entry in statistics),
            "Inputs": widths[0],
            "Outputs": outputs,
            "Context": context,
            "Parameters": [p.describe(first_names.get(p.tensor, p.name)) for p in self.whole.places],
            "Buffers": [entry.describe(entry.name) for entry in statistics],
            "Aliases": {name: first_names[x] for name, x in named if first_names[x] != name},
            "Unsavable": [name for name, x in saved.items() if not state.is_dense(x)],
            "Blocks": [block.describe() for block in self.blocks],
            "Stages": [
                {"Offset": s.blocks[0].offset, "Size": s.blocks[-1].end - s.blocks[0].offset}
                | {"Inputs": widths[i], "Outputs": widths[i + 1]}
                for i, s in enumerate(self.stages)
            ],
        }
        why = "" if is_chain(self.module) else f"{type(self.module).__name__} is no plain nn.Sequential"
        return {"Layout": layout, "NoStages": why, "Forms": encode(self.forms)}

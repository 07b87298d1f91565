"""The commands that ask about a model in training. The host's engine.Model defines each."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from . import padding, seeds, taps
from .arithmetic import Arithmetic
from .blocks import Block
from .link import Link
from .losses import LOSSES, CrossEntropy
from .network import Network, Span
from .passes import Extra, Pass, Tangent, find_tangent

# A moment is summed over chunks of about so many values: a batch's patches are many times the size of its images.
_CHUNK_VALUES = 1 << 24
MODULES_OWN = "the holder of the weights while they are outside the arena"
_LOADING = "forward", "lacks_tangents", "track", "begin_evaluation"


class Oracles(Arithmetic):
    """An operand that is left out is an empty place."""

    def __init__(self, link: Link, network: Network, loss: str, context: int, precision: torch.dtype) -> None:
        super().__init__(link, network.device, precision, network.whole.places)
        self.network, self.criterion, self.positions = network, LOSSES[loss], max(1, context)
        self.may_lack_labels = isinstance(self.criterion, CrossEntropy)
        self.batches: dict[int, Any] = {}
        """Each is inputs and targets, unless a loss function reads it."""
        self._passes: dict[int, Pass] = {}
        self._extras = Extra(0)
        self._tangent: Tangent = Pass.tangent_by_transposing

    def prepare(self, name: str, arguments: list[Any]) -> None:
        weights = self.arena.weights
        if name == "forward" and arguments[5] == weights:
            arguments = arguments[6:]
        elif name in _LOADING:  # the module is about to get other weights
            arguments = [*arguments, weights]
        super().prepare(name, arguments)

    def lacks_tangents(self) -> str:
        rounds = self.precision != torch.float32 or self.network.cast_to is not None
        found = find_tangent(self._rehearsal(len(self.network.sample)), 0.05 if rounds else 0.005)
        if isinstance(found, str):
            return found
        self._tangent = found
        return ""

    def _rehearsal(self, examples: int) -> Pass:
        """Returns a pass over sample data, at the module's own weights."""
        network = self.network
        x = network.sample[torch.arange(examples, device=self.device) % len(network.sample)]
        return Pass(network, network.whole, network.whole.views(network.weights()), x, 0)

    def expect(self, extra: str) -> None:
        self._extras |= Extra[extra]

    def _pass(self, index: int, needed: Extra) -> Pass:
        """Runs a pass again if it is asked for more than was expected, which later ones will then have."""
        found = self._passes[index]
        if needed not in found.extras:
            self._extras |= needed
            found.run(found.extras | needed)
        return found

    def holder(self, span: Span, vector: str) -> object:
        """Returns what stands for some stages' weights, until the arena is next written."""
        if vector in self.arena.outside:
            return MODULES_OWN
        return self.arena.version(), self.arena[vector].storage_offset() - span.places[0].offset

    def forward(self, index: int, batch: int, seed: int, track: bool, stages: list[int], *places: str) -> None:
        weights, given, output = places
        span = self.network.span(*stages)
        x = self.network.as_input(stages[0], self.arena[given].clone()) if given else self.batches[batch][0]
        parts, holder = self.arena.parts(weights, span.places), self.holder(span, weights)
        made = Pass(self.network, span, parts, x, seed, holder)
        self._begin(index, batch, made, self._extras | Extra.INPUT_DERIVATIVE if given else self._extras, track)
        self.network.as_output(span, self.arena[output], made.output).copy_(made.output)

    def _begin(self, index: int, batch: int, made: Pass, extras: Extra, track: bool) -> None:
        self._passes[index], made.batch = made, batch
        made.run(extras, track)

    def free(self, index: int) -> None:
        del self._passes[index]

    def backward(self, index: int, d_output: str, d_weights: str, d_input: str, signals: bool, last: bool) -> None:
        needed = (Extra.LAYERS if signals else Extra(0)) | (Extra.INPUT_DERIVATIVE if d_input else Extra(0))
        p = self._pass(index, needed)
        dy = self._output_gradient(index, d_output)
        of_weights, of_input = p.backward(dy, bool(d_weights), bool(d_input), signals, last)
        p.observed = signals
        if d_weights:
            self.arena.keep_gradient(d_weights, p.span.places, of_weights)
        if d_input:
            self.network.as_input(p.span.stages.start, self.arena[d_input]).copy_(of_input[0])

    def _output_gradient(self, index: int, place: str) -> Tensor:
        """Returns a copy, because a gradient may be this very tensor, and is kept or written over it."""
        p = self._passes[index]
        return self.network.as_output(p.span, self.arena[place].clone(), p.output)

    def jvp(self, index: int, d_weights: str, d_input: str, d_output: str) -> None:
        p = self._pass(index, Extra.TANGENTS | Extra.INPUT_DERIVATIVE if d_input else Extra.TANGENTS)
        p.observed = False
        dx = self.network.as_input(p.span.stages.start, self.arena[d_input]) if d_input else None
        dy = self._tangent(p, self.arena.parts(d_weights, p.span.places) if d_weights else [], dx)
        self.network.as_output(p.span, self.arena[d_output], dy).copy_(dy)

    def predictions(self, place: str) -> Tensor:
        """Returns outputs with a row for each position."""
        output = self.arena[place]
        return output if self.positions == 1 else output.view(len(output) * self.positions, -1)

    def _destination(self, place: str, like: Tensor) -> Tensor:
        """Returns predictions that are to be written."""
        return self.predictions(place)

    def _unlabeled(self, batch: int) -> Tensor | None:
        return padding.unlabeled(self.batches[batch][1]) if self.may_lack_labels else None

    def labeled_share(self, dst: int, batch: int) -> None:
        unlabeled = self._unlabeled(batch)
        self.scalars[dst] = self._scalar("1") if unlabeled is None else 1 - unlabeled.double().mean()

    def loss(self, dst: int, batch: int, output: str, gradient: str) -> None:
        self._score(dst, self.batches[batch][1], output, gradient)

    def sampled_loss(self, dst: int, batch: int, seed: int, output: str, gradient: str) -> None:
        seeds.seed_all(seed, self.device)
        drawn = self.criterion.sample(self.predictions(output))
        if (unlabeled := self._unlabeled(batch)) is not None:
            drawn.masked_fill_(unlabeled.flatten(), padding.NO_LABEL)
        self._score(dst, drawn, output, gradient)

    def _score(self, dst: int, targets: Tensor, output: str, gradient: str) -> None:
        predictions = self.predictions(output)
        slope = self._destination(gradient, predictions) if gradient else None
        self.scalars[dst] = self.criterion.value(predictions, targets, slope).double()

    def discrepancy(self, dst: int, batch: int, moved: str, old: str, gradient: str) -> None:
        unlabeled = self._unlabeled(batch)
        outputs = (padding.blanked(self.predictions(place), unlabeled) for place in (moved, old))
        value, slope = (padding.per_label(x, unlabeled) for x in self.criterion.discrepancy(*outputs))
        self.scalars[dst] = value
        if gradient:
            self._destination(gradient, self.predictions(moved)).copy_(slope)

    def curvature(self, batch: int, z: str, output: str, v: str) -> None:
        unlabeled = self._unlabeled(batch)
        operands = (padding.blanked(self.predictions(place), unlabeled) for place in (output, v))
        product = padding.per_label(self.criterion.curvature(*operands), unlabeled)
        self._destination(z, product).copy_(product)

    def _rows(self, index: int, of_signals: bool, within: Sequence[int]) -> Callable[[slice], taps.Rows]:
        """Returns what gives the inputs or signals of the block in that part of the parameters, for some examples."""
        p, blocks = self._pass(index, Extra.LAYERS), self._blocks(within)
        return lambda chosen: (p.layer_signals if of_signals else p.layer_inputs)(blocks, chosen)

    def _blocks(self, within: Sequence[int]) -> list[Block]:
        return [block for block in self.network.blocks if within[0] <= block.offset < within[1]]

    def layer_rows(self, index: int, of_signals: bool, within: list[int], first: int, count: int, z: str) -> None:
        rows = self._rows(index, of_signals, within)(slice(first, first + count)).written_out()
        if rows.shape != self.arena[z].shape:
            raise taps.irregular(self._blocks(within)[0])
        self.arena[z].copy_(rows)

    def moment(self, index: int, of_signals: bool, within: list[int], z: str) -> None:
        p, rows_of, total = self._passes[index], self._rows(index, of_signals, within), self.arena[z]
        unlabeled = self._unlabeled(p.batch) if p.observed and not of_signals else None
        count: int | Tensor = 0
        step = max(1, _CHUNK_VALUES // (len(total) * self._blocks(within)[0].positions))
        for first in range(0, p.examples, step):
            rows, mask = rows_of(chosen := slice(first, first + step))
            if unlabeled is not None and len(unlabeled) == p.examples:
                idle = padding.idle_rows(len(rows), self._rows(index, True, within)(chosen).values, unlabeled[chosen])
                rows, count = rows.masked_fill(idle, 0), count - idle.sum()
            total.addmm_(rows.T, rows, beta=int(first > 0))
            count += len(rows)
        if mask is not None:  # the same as a sum over the rows of every group, which are mostly zeros
            total.mul_(mask.T @ mask / len(mask))
        total.div_(count.clamp(min=1) if isinstance(count, Tensor) else count)

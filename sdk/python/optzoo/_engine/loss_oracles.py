"""The oracles on a module that a loss function runs."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from . import padding, user
from .batches import Batch
from .objective import LossNetwork, LossPass
from .oracles import Oracles
from .passes import Extra, Pass
from .survey import count_positions

_OWN_ARITHMETIC = "computes the model's outputs or their gradient itself, which only a task with fixed shapes allows"


@dataclass
class _Output:
    """Of a pass. Its loss is known already."""

    index: int
    loss: Tensor
    predictions: Tensor


@dataclass
class _LossGradient:
    """Stands for the gradient of a pass's own loss, which autograd finds without a stop at the output."""

    index: int


class LossOracles(Oracles):
    """Outputs and their gradients vary in shape, so they are held outside the arena, by their places in it."""

    network: LossNetwork
    batches: dict[int, Batch]

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._held: dict[str, _Output | _LossGradient | Tensor] = {}

    def _rehearsal(self, examples: int) -> Pass:
        network, batch = self.network, self.network.data.first(examples).to(self.device)
        return LossPass(network, network.whole.views(network.weights()), batch, 0)

    def copy_held(self, z: str, x: str) -> None:
        self._held[z] = self._held[x]

    def drop_held(self, place: str) -> None:
        del self._held[place]

    def forward(self, index: int, batch: int, seed: int, track: bool, stages: list[int], *places: str) -> None:
        weights, _, output = places
        parts, holder = self.arena.parts(weights), self.holder(self.network.whole, weights)
        made = LossPass(self.network, parts, self.batches[batch], seed, holder)
        self._begin(index, batch, made, self._extras, track)
        self._held[output] = _Output(index, made.outcome.loss.detach(), made.output.detach())
        predictions = made.output.shape[:1].numel()
        self.batches[batch] = self.batches[batch]._replace(target=made.outcome.target, predictions=predictions)

    def loss(self, dst: int, batch: int, output: str, gradient: str) -> None:
        if not isinstance(held := self._held.get(output), _Output):
            raise user.Unfit(_OWN_ARITHMETIC)
        self.scalars[dst] = held.loss.double()
        if gradient:
            self._held[gradient] = _LossGradient(held.index)

    def _output_gradient(self, index: int, place: str) -> Tensor:
        if isinstance(held := self._held.get(place), _LossGradient) and held.index == index:
            return torch.ones((), device=self.device)
        return self.predictions(place)

    def jvp(self, index: int, d_weights: str, d_input: str, d_output: str) -> None:
        p = self._pass(index, Extra.TANGENTS)
        p.observed = False
        self._held[d_output] = self._tangent(p, self.arena.parts(d_weights) if d_weights else [], None)

    def predictions(self, place: str) -> Tensor:
        if not self.network.objective.likelihood:
            raise user.Unfit("needs the distribution that the outputs stand for, and the task has no likelihood")
        if isinstance(held := self._held.get(place), _Output):
            return held.predictions
        if not isinstance(held, Tensor):
            raise user.Unfit(_OWN_ARITHMETIC)
        return held

    def _destination(self, place: str, like: Tensor) -> Tensor:
        self._held[place] = made = torch.empty_like(like)
        return made

    def _unlabeled(self, batch: int) -> Tensor | None:
        target = self.batches[batch].target
        return padding.unlabeled(target) if self.may_lack_labels and target is not None else None

    def labeled_share(self, dst: int, batch: int) -> None:
        """The host takes an example to have one prediction, so the share is above 1 where it has more."""
        if (predictions := self.batches[batch].predictions) is None:
            raise user.Unfit("counts a batch's labels before its forward pass, which is what finds them")
        super().labeled_share(dst, batch)
        self.scalars[dst] = self.scalars[dst] * (predictions / self.batches[batch].examples)

    def moment(self, index: int, of_signals: bool, within: list[int], z: str) -> None:
        """The plugin multiplies by the positions that the survey found, and this batch may have more or fewer."""
        super().moment(index, of_signals, within, z)
        if of_signals:
            block, p = self._blocks(within)[0], self._passes[index]
            self.arena[z].mul_(count_positions(block, p.calls[block.weight]) / p.examples / block.positions)

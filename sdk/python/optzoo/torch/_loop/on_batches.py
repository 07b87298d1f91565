"""Serves a step that is given its batch, in which the optimizer runs the model itself."""

from typing import Any

import torch
from torch import Tensor

from optzoo._engine import targets
from optzoo._engine.batches import Batch
from optzoo._engine.loss_oracles import LossOracles
from optzoo._engine.network import Network
from optzoo._engine.oracles import MODULES_OWN, Oracles
from optzoo.torch._loop.batches import Extra, Pair, moved_pair, packed
from optzoo.torch._loop.guest import Guest, Host


class BatchGuest(Guest, Oracles):
    def __init__(self, host: Host, network: Network, order: dict[str, Any], saved: Tensor, extra: Extra) -> None:
        self._extra, self._loss_name = extra, order["Loss"] or "mse"
        super().__init__(host.link, network, self._loss_name, order["Layout"]["Context"], torch.float32)
        self._own_loss: Tensor | None = None
        self._begin_run(host, network.forms, order, saved)

    def step(self, batch: Pair | Batch, rate_factor: float) -> Tensor:
        self.batches[0], self._own_loss = batch, None
        self.network.note_weights(self.network.whole, MODULES_OWN)
        try:
            self._step(batch.examples if isinstance(batch, Batch) else len(batch[0]), rate_factor)
        finally:
            self.batches.clear()
            self.network.note_weights(self.network.whole, None)
        return torch.full((), torch.nan, device=self.device) if self._own_loss is None else self._own_loss

    def loss(self, dst: int, batch: int, output: str, gradient: str) -> None:
        super().loss(dst, batch, output, gradient)
        if batch == 0 and self._own_loss is None:
            self._own_loss = self.scalars[dst].float()


class PairGuest(BatchGuest):
    """Is for one of the named losses."""

    def take_extra(self, batch: int) -> None:
        self.batches[batch] = moved_pair(self._extra.take(len(self.batches[0][0])), self.device)

    def loss(self, dst: int, batch: int, output: str, gradient: str) -> None:
        if batch:  # only now, as most methods never read an extra batch's targets
            y = self.batches[batch][1]
            targets.check_shape(self.network.output_shape, len(self.network.sample), y.shape[1:], self._loss_name)
            if y.is_cpu:
                targets.check_values("y of extra", y, self._loss_name)
        super().loss(dst, batch, output, gradient)


class LossGuest(BatchGuest, LossOracles):
    """Is for a loss function."""

    def take_extra(self, batch: int) -> None:
        self.batches[batch] = packed(self._extra.whole(), self.device).copy()  # a loader may refill its tensors

"""A trial that reads its batches on demand, and runs a loss function on them."""

from typing import Any, cast

import torch
from torch import Tensor

from . import user
from .datasets import Datasets
from .link import Link, fetch
from .loader import Loader, Order, Waits
from .loss_oracles import LossOracles
from .objective import LossNetwork, check_share
from .trial import Trial


class LossTrial(LossOracles, Trial):
    def __init__(self, link: Link, network: LossNetwork, plan: dict[str, Any], workers: int) -> None:
        likelihood = network.objective.likelihood
        super().__init__(link, network, {}, plan | {"Loss": likelihood or "mse"})
        self.may_lack_labels = likelihood == "cross_entropy"
        data = cast(Datasets, network.data)
        self._steps, self._others = (Loader(data, workers, self.device) for _ in range(2))
        self._waits = Waits(self.device)

    def next_batch(self, orders: list[Order], afresh: bool) -> None:
        """Takes a step's own batch, after ordering those of some later steps."""
        self._steps.order(orders, afresh)
        with self._waits.timing():
            self.batches[0] = self._steps.take()

    def other_batch(self, batch: int, order: Order, on_clock: bool) -> None:
        self._others.order([order], afresh=True)
        with (self._waits if on_clock else Waits(self.device)).timing():
            self.batches[batch] = self._others.take()

    def wait(self) -> Any:
        account, watched = super().wait()
        return account | {"Loading": self._waits.take_seconds()}, watched

    def _run(self, batch: int, seed: int) -> None:
        self.network.evaluate(self.batches[batch], seed)

    def totals(self, orders: list[Order], names: list[str]) -> Tensor:
        """Returns a row for each score: its sum over some batches, and the count of the terms."""
        objective, sums = self.network.objective, torch.zeros(len(names), 2, dtype=torch.float64, device=self.device)
        self._others.order(orders, afresh=True)
        with user.blaming(objective.name):
            for seed, _ in orders:
                batch = self._others.take()
                # A loss may draw noise or masks. Each batch gets its own, which are not those of its augmentation.
                scores = objective.scores(self.network.evaluate(batch, seed + 1), batch.examples)
                if sorted(scores) != names:
                    raise user.Mistake(f"it returned the scores {names}, and now {sorted(scores)}")
                sums += torch.stack([scores[name] for name in names])
            sums = fetch(sums)
            for name, mean in zip(names, (sums[:, 0] / sums[:, 1]).tolist(), strict=True):
                check_share(name, mean)
        return sums

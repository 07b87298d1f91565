"""One of bench's trials: the oracles on a task's own examples, and evaluation."""

from contextlib import ExitStack
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from .determinism import Determinism
from .elementwise import compiler
from .examples import Examples
from .link import Link
from .losses import CrossEntropy
from .network import Network, evaluating, on_copies
from .oracles import MODULES_OWN, Oracles
from .padding import NO_LABEL
from .passes import Extra
from .state import Entry
from .user import Mistake


class _Round(torch.autograd.Function):
    """Stores a value in 16 bits, and so its derivatives."""

    @staticmethod
    def forward(context: Any, x: Tensor, precision: torch.dtype) -> Tensor:
        context.precision = precision
        return x.to(precision).float()

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Any, None]:
        return _rounded(gradients[0], context.precision), None


def _rounded(x: Any, precision: torch.dtype) -> Any:
    if isinstance(x, Tensor) and x.dtype == torch.float32:
        return _Round.apply(x, precision)  # type: ignore[no-untyped-call]
    return x


def _simulate(precision: torch.dtype, network: Network) -> None:
    """Rounds what goes into the network, and what comes out of each of its modules."""
    for module in network.module.modules():
        module.register_forward_hook(lambda _, __, output: _rounded(output, precision))
    first: nn.Module = network.stages[0].links[0]
    first.register_forward_pre_hook(lambda _, inputs: tuple(_rounded(x, precision) for x in inputs))


def _shapes(entries: list[Entry]) -> set[tuple[str, torch.Size, str]]:
    return {(entry.name, entry.tensor.shape, entry.wide) for entry in entries}


class Trial(Oracles):
    def __init__(self, link: Link, network: Network, sets: dict[int, Examples], plan: dict[str, Any]) -> None:
        mixed = plan["Precision"] == "mixed"
        stored = torch.float32 if mixed else getattr(torch, plan["Precision"])
        super().__init__(link, network, plan["Loss"], plan["Context"], stored)
        network.cast_to = torch.bfloat16 if mixed else None
        self._sets, self._evaluation, self._determinism = sets, ExitStack(), Determinism(self.device)
        self.may_lack_labels &= any(examples.lack_labels for examples in sets.values())
        self._shapes = _shapes(network.statistics())
        if self.precision != torch.float32:
            _simulate(self.precision, network)
        self.arena.outside_from = 0

    def end_step(self, top: int) -> None:
        self.arena.forget_from(top)

    def forward(self, index: int, batch: int, seed: int, track: bool, stages: list[int], *places: str) -> None:
        """Leaves the weights in the module, unless another pass may load its own, or a user's code write to them."""
        arena, network, whole = self.arena, self.network, self.network.whole
        if places[0] == arena.weights and not (places[0] in arena.outside or self._passes or network.users):
            network.load(whole, arena.parts(arena.weights), self.holder(whole, arena.weights))
            network.note_weights(whole, MODULES_OWN)
            arena.lend_weights([place.tensor.data for place in whole.places])
        super().forward(index, batch, seed, track, stages, *places)

    def warm_up(self, examples: int) -> None:
        """Has the libraries load their kernels off the clock."""
        rehearsal = self._rehearsal(examples)
        rehearsal.run(Extra(0))

        def backward() -> None:
            rehearsal.backward(torch.ones_like(rehearsal.output), True, False, False, True)

        self._determinism.differentiate(backward, lambda: rehearsal.run(Extra(0)))

    def backward(self, index: int, *arguments: Any) -> None:
        made = self._passes[index]
        self._determinism.differentiate(partial(super().backward, index, *arguments), lambda: made.run(made.extras))

    def wait(self) -> Any:
        """Also returns what the host keeps in the trial's account."""
        watched = super().wait()
        account = {"Warnings": self._determinism.warnings + compiler.warnings, "Preparing": compiler.take_seconds()}
        return account, [] if watched is None else [watched]

    def _chosen(self, source: int, count: int, augmented: bool = False) -> tuple[Tensor, Tensor]:
        choices = self.link.array(4 * count, self.device, torch.int32).view(count, 4)
        inputs, targets = self._sets[source].batch(choices, augmented)
        return self.network.as_input(0, inputs), targets

    def choose(self, batch: int, source: int, count: int, augmented: bool) -> None:
        self.batches[batch] = self._chosen(source, count, augmented)

    def _statistics(self) -> list[Entry]:
        entries = self.network.statistics()
        if changed := self._shapes ^ _shapes(entries):
            found = f"the buffer {min(changed)[0]} changes its shape or type"
            raise Mistake(f"{found}; run a batch through the module as you build it")
        return entries

    def statistics(self) -> Tensor | None:
        parts = [entry.read() for entry in self._statistics()]
        return torch.cat(parts) if parts else None

    def set_statistics(self, count: int) -> None:
        vector = self.link.array(count, self.device)
        for entry in self._statistics():
            entry.write(self.network.module, vector)

    def track(self, weights: str, batch: int, seed: int, count: int) -> Tensor | None:
        whole = self.network.whole
        with on_copies(whole.slots):
            self.set_statistics(count)
            self.network.load(whole, self.arena.parts(weights))
            self._run(batch, seed)
            return self.statistics()

    def _run(self, batch: int, seed: int) -> None:
        self.network.run(self.network.whole, self.batches[batch][0], seed)

    def begin_evaluation(self, weights: int, statistics: int) -> None:
        whole = self.network.whole
        self.network.load(whole, whole.views(self.link.array(weights, self.device)))
        self._evaluation.enter_context(on_copies(whole.slots))
        self._evaluation.enter_context(evaluating(self.network.module))
        self.set_statistics(statistics)

    def end_evaluation(self) -> None:
        self._evaluation.close()

    def predict(self, examples: int, count: int) -> Tensor:
        x = self.network.as_input(0, self.link.array(count, self.device).view(examples, -1))
        return self.network.run(self.network.whole, x).float()

    def score(self, source: int, counts: list[int], one_hot: bool) -> Tensor:
        """Returns the mean loss on batches of so many examples, and the number of predictions that are right."""
        loss, right, labeled = torch.zeros(3, dtype=torch.float64, device=self.device)
        has_classes = isinstance(self.criterion, CrossEntropy)
        for count in counts:
            x, targets = self._chosen(source, count)
            output = self.network.run(self.network.whole, x).float().reshape(count * self.positions, -1)
            weight = (targets != NO_LABEL).sum() if has_classes else count
            loss.add_(self.criterion.value(output, targets).double() * weight)
            labeled.add_(weight)
            if one_hot or has_classes:
                classes = targets.argmax(1) if one_hot else targets.flatten()
                right.add_((output.argmax(1) == classes).sum())
        return torch.stack([loss / labeled, right])

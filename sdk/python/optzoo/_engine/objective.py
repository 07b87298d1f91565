"""A user's loss function, which runs the module itself on a batch of any structure."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, Protocol

import torch
from torch import Tensor, nn

from . import seeds, targets, user
from .batches import Batch
from .blocks import EncodedForms
from .losses import LOSSES
from .network import Inlet, Network, evaluating, on_copies
from .padding import NO_LABEL
from .passes import Pass
from .survey import Survey, survey_loss
from .tensors import kind

_SCORE_NAME = re.compile("[a-z][a-z0-9_]*")
_SHARE_NAME = re.compile("(.*_)?(accuracy|score)")  # as in the host's package metric
_END_NAME = re.compile("(.*)_(low|high)")
_RANKED_NAME = re.compile("(.*_)?(accuracy|score|loss|error)")


@dataclass
class Outcome:
    """What a loss function returned. It has an output and a target only under a likelihood."""

    loss: Tensor
    numbers: dict[str, Tensor | Real]
    output: Tensor | None = None
    """A row for each prediction."""
    target: Tensor | None = None


def _is_score(name: object, value: object) -> bool:
    """It does not go by a tensor's size, since the logits of one example may be one number."""
    if isinstance(value, Tensor):
        return not value.ndim or bool(_RANKED_NAME.fullmatch(str(name)))
    return isinstance(value, Real)


def _rows(output: Tensor, likelihood: str) -> Tensor:
    return output.reshape((-1, output.shape[-1]) if likelihood == "cross_entropy" else (len(output), -1)).float()


def named_loss(name: str) -> Callable[[nn.Module, Any], dict[str, Tensor]]:
    """Returns one of the built-in losses as a loss function."""

    def loss(model: nn.Module, batch: Any) -> dict[str, Tensor]:
        if not (isinstance(batch, tuple | list) and len(batch) == 2 and isinstance(y := batch[1], Tensor) and y.ndim):
            raise user.Mistake(f'{name} takes batches that are pairs, (x, y); for others, give loss = "FILE.py:loss"')
        if not (isinstance(output := model(batch[0]), Tensor) and output.ndim):
            raise user.Mistake(f'the module returns {kind(output)}; return the logits, or give loss = "FILE.py:loss"')
        targets.check_shape(output.shape, len(y), y.shape[1:], name)
        if y.is_cpu:
            targets.check_values("y of a batch", y, name)
        output = output.reshape(*y.shape, -1) if name == "cross_entropy" else output.reshape(y.shape)
        return {"loss": LOSSES[name].value(_rows(output, name), y), "output": output, "target": y}

    return loss


@dataclass
class Objective:
    name: str
    """What its errors are blamed on."""
    function: Callable[[nn.Module, Any], object]
    likelihood: str

    def __call__(self, module: nn.Module, batch: Batch) -> Outcome:
        with user.blaming(self.name):
            returned = user.call(self.function, module, user.call(batch.unpack))
            entries = returned if isinstance(returned, Mapping) else {"loss": returned}
            loss = entries.get("loss")
            if not (isinstance(loss, Tensor) and loss.is_floating_point() and loss.numel() == 1):
                found = kind(loss) if "loss" in entries else f"the keys {list(entries)}"
                raise user.Mistake(
                    f'it must return a tensor of one float, or a dict with that as "loss"; found {found}'
                )
            loss = loss.reshape(()).float()
            numbers = {name: x for name, x in entries.items() if _is_score(name, x)} | {"loss": loss}
            return Outcome(loss, numbers, *(self._predictions(entries) if self.likelihood else ()))

    def _predictions(self, entries: Mapping[str, object]) -> tuple[Tensor, Tensor]:
        output, target = entries.get("output"), entries.get("target")
        if not (isinstance(output, Tensor) and output.ndim and isinstance(target, Tensor) and target.ndim):
            raise user.Mistake('the task has a likelihood, so it must return the tensors "output" and "target" too')
        if self.likelihood != "cross_entropy":
            return _rows(output, self.likelihood), target.detach()
        if target.shape == output.shape and target.is_floating_point():
            target = target.argmax(-1)  # of the classes' probabilities, as under mixup
        if target.shape != output.shape[:-1]:
            found = f"output is {list(output.shape)} and target is {list(target.shape)}"
            raise user.Mistake(f"{found}; output must have the shape of target, and then the classes")
        return _rows(output, self.likelihood), target.detach()

    def scores(self, outcome: Outcome, examples: int) -> dict[str, Tensor]:
        """Returns what a batch adds to each score's mean over a split: a sum, and the count of its terms."""
        count, scores = outcome.loss.new_tensor(examples, dtype=torch.float64), {}
        if self.likelihood == "cross_entropy" and outcome.output is not None and outcome.target is not None:
            count = (outcome.target != NO_LABEL).sum().double()
            scores["accuracy"] = torch.stack([(outcome.output.argmax(1) == outcome.target.flatten()).sum(), count])
        for name, number in outcome.numbers.items():
            if not (isinstance(name, str) and _SCORE_NAME.fullmatch(name)):
                raise user.Mistake(f"the score {name!r} needs a name of lower-case letters, digits and underscores")
            if (end := _END_NAME.fullmatch(name)) and end[1] in {*outcome.numbers, "accuracy"}:
                raise user.Mistake(
                    f"the score {name} needs another name: in a CSV, it is an end of {end[1]}'s interval"
                )
            values = torch.as_tensor(number, dtype=torch.float64, device=count.device)
            if values.ndim:
                scores[name] = torch.stack([values.sum(), values.new_tensor(values.numel())])
            else:  # a mean, which over no labels is NaN
                scores[name] = torch.stack([torch.where(count > 0, count * values, 0), count])
        return scores


def check_share(name: str, mean: float) -> None:
    if _SHARE_NAME.fullmatch(name) and mean > 1 + 1e-6:
        raise user.Mistake(f"the score {name} is {mean:.4g}; with that name it must be a share, which is at most 1")


class Samples(Protocol):
    """Batches to survey and rehearse on."""

    pair: Batch
    triple: Batch

    def first(self, examples: int) -> Batch: ...


class LossNetwork(Network):
    """It is one stage, to which the host gives no inputs, and whose output the host sees as one value an example."""

    def __init__(
        self, module: nn.Module, objective: Objective, data: Samples, device: torch.device, forms: EncodedForms | None
    ) -> None:
        self.objective, self.data = objective, data
        super().__init__(module, Inlet([0]), torch.empty(3, 0, device=device), users=True, forms=forms)

    def _try(self) -> None:
        self.objective(self.module, self.data.triple.to(self.device).copy())

    def _survey(self, forms: EncodedForms | None) -> Survey:
        two, three = (batch.to(self.device).copy() for batch in (self.data.pair, self.data.triple))
        return survey_loss(self.module, two, three, lambda module, batch: self.objective(module, batch).loss, forms)

    def evaluate(self, batch: Batch, seed: int = 0) -> Outcome:
        batch = batch.copy()
        seeds.seed_all(seed, self.device)
        with self.casting():
            outcome: Outcome = self.call(self.objective, self.module, batch)
        return outcome

    def score_names(self) -> list[str]:
        with on_copies(self.whole.slots), evaluating(self.module), user.blaming(self.objective.name):
            return sorted(self.objective.scores(self.evaluate(self.data.triple.to(self.device)), 3))


class LossPass(Pass):
    """Its output is the likelihood's, if there is one. A scalar gradient is taken to be that of its loss."""

    network: LossNetwork

    def __init__(
        self, network: LossNetwork, weights: Sequence[Tensor], batch: Batch, seed: int, holder: object = None
    ) -> None:
        super().__init__(network, network.whole, weights, torch.empty(batch.examples, 0), seed, holder)
        self._batch = batch

    def _forward(self, x: Tensor) -> Tensor:
        outcome = self.network.evaluate(self._batch, self._seed)
        if self.input is x:  # and not in a pass of forward mode
            self.outcome = outcome
        return outcome.loss if outcome.output is None else outcome.output

    def _differentiated(self, gradient: Tensor) -> Tensor:
        return self.output if gradient.ndim else self.outcome.loss

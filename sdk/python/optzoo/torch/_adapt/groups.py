"""Sets a PyTorch optimizer's learning rates and weight decay from outside, through its parameter groups."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import compress
from typing import Any, NamedTuple

import torch

Holder = dict[str, Any]
"""A parameter group, or an optimizer's attributes."""


class Treatment(NamedTuple):
    """How a parameter's settings differ from those of the group that it came in."""

    rate_factor: float = 1
    decays: bool = True


class ParamGroups:
    """Between steps the groups hold their peak base rates, so a checkpoint has any change by the class."""

    def __init__(
        self, optimizer: torch.optim.Optimizer, rate_names: Sequence[str], in_attributes: bool = False
    ) -> None:
        """With in_attributes, the class is known to read its attributes, and not the rates in its groups."""
        self._optimizer, self._rate_names, self._in_attributes = optimizer, rate_names, in_attributes
        self._treatments: list[Treatment] = []

    def split(self, treatment_of: Callable[[torch.Tensor], Treatment], decay_follows_rate: bool = False) -> None:
        """Divides each group, so that the parameters of a part have one treatment.

        A decay that follows the group's rate is divided by the rate's factor, so that it follows the base rate.
        """
        parts = []
        for group in self._optimizer.param_groups:
            treatments = list(map(treatment_of, group["params"]))
            kinds = list(dict.fromkeys(treatments)) or [Treatment()]
            for kind in kinds:
                part = group if len(kinds) == 1 else _subgroup(group, [each == kind for each in treatments])
                if part.get("weight_decay"):
                    factor = kind.decays / (kind.rate_factor if decay_follows_rate else 1)
                    part["weight_decay"] = factor * part["weight_decay"]
                parts.append(part)
                self._treatments.append(kind)
        self._optimizer.param_groups[:] = parts  # in place, since an optimizer that wraps another shares its list

    def rates(self) -> list[tuple[Holder, str, float]]:
        """Returns where each learning rate is kept, and its factor."""
        in_groups = [(group, key, kind.rate_factor) for group, kind in self._treated() for key in self._keys(group)]
        attributes = vars(self._optimizer)
        return in_groups or [(attributes, key, 1) for key in self._rate_names if attributes.get(key) is not None]

    def peak(self, group: Holder | None = None) -> float:
        """Returns the group's first rate, or else the optimizer's, or else 0."""
        holders = [(group, key) for key in self._keys(group)] if group else []
        holders += [(holder, key) for holder, key, _ in self.rates()]
        return next((float(holder[key]) for holder, key in holders), 0)

    @contextmanager
    def step(
        self, scheduled: Callable[[float], float], added_decay: Mapping[torch.Tensor, float] = {}
    ) -> Iterator[None]:
        """Sets the rates for one step, from their peaks. The added weight decay is decoupled, at the base rate."""
        decays = [
            (p, p.data * (scheduled(self.peak(group)) * added_decay[p]))
            for group in self._optimizer.param_groups
            for p in group["params"]
            if p in added_decay
        ]
        changed = []
        for holder, key, factor in self.rates():
            peak = holder[key]
            if (rate := scheduled(peak) * factor) != peak:
                holder[key] = rate
                changed.append((holder, key, peak, rate))
        yield
        for holder, key, peak, rate in changed:
            # Where the class has adapted the rate, its peak changes by the same factor.
            holder[key] = peak if holder[key] == rate or not rate else peak * (holder[key] / rate)
        for p, decay in decays:
            p.data.sub_(decay)

    def _treated(self) -> Iterator[tuple[Holder, Treatment]]:
        groups = self._optimizer.param_groups
        return zip(groups, self._treatments or [Treatment()] * len(groups), strict=True)

    def _keys(self, group: Holder) -> list[str]:
        if self._in_attributes:
            return []
        named = [key for key in self._rate_names if group.get(key) is not None]
        return named or (["lr"] if group.get("lr") is not None else [])


def _subgroup(group: Holder, members: Sequence[bool]) -> Holder:
    lists = {key: list(compress(group[key], members)) for key in ("params", "param_names") if key in group}
    return group | lists

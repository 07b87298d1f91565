"""Joins optzoo and PyTorch, both ways.

`Optimizer` trains a module with any optimizer of the zoo. `adapt` serves a `torch.optim.Optimizer` class as it is:

from optzoo.torch import adapt

optzoo.serve(adapt(torch.optim.NAdam, "nadam"))
"""

import inspect
import os
import random
import re
import zlib
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import torch

from optzoo._handover import HandsOver
from optzoo._host import Setup, Step
from optzoo._hyperparameters import set_apart
from optzoo._loop import Optimizer
from optzoo._optimizer import Optimizer as Served
from optzoo._signature import Arguments, keywords, named_arguments, passed
from optzoo._torch_model import Copies, Turn
from optzoo._torch_state import Keeper
from optzoo.rule import Clip, Schedule

__all__ = ["EachStep", "Groups", "Optimizer", "Turn", "adapt"]

Groups = Callable[..., Iterable[Any]]
"""Takes the parameters by name, and then any hyperparameters of its own."""
EachStep = Callable[..., object]
"""Takes the optimizer and a `Turn`, and then any hyperparameters of its own."""

# Methods that a training loop is meant to call, such as update_hessian and first_step.
_LOOP_METHOD = re.compile(r"(?!_)(update_.+|.*hessian.*|.+_step)")


def adapt(
    cls: type[torch.optim.Optimizer],
    name: str,
    /,
    *,
    closure: bool | None = None,
    groups: Groups | None = None,
    each_step: EachStep | None = None,
    lr_name: str | Sequence[str] = "lr",
    **arguments: object,
) -> Served:
    """Returns an optimizer to pass to `optzoo.serve`, which runs cls on copies of the host's parameters.

    Each argument of cls, groups and each_step whose default is a number or a flag is a hyperparameter, and a tuple is
    several: betas gives beta1 and beta2. An argument of the two functions that has no default gets the class's value.
    Those of `rule.Schedule` and `rule.Clip` are added. Where the class has taken a name, the other use of it starts
    with groups_, step_ or bench_.

    Args:
        closure: whether `step` is given a closure. By default, it is if it requires one. `.grad` is set either way.
        groups: makes the constructor's first argument, such as parameter groups, from the parameters by name.
        each_step: is called with the optimizer and a `Turn` in place of `step`, for a class that needs more calls.
        lr_name: the arguments that are step sizes. Each is tuned from a hundredth of its default to a hundred times
            it. The schedule scales a group's entries of those names, or else its lr, or else the optimizer's
            attributes of those names.
        arguments: for the constructor or the functions. A number or flag is a new default, `optzoo.real` and its kin
            declare the hyperparameter in full, and anything else is passed as it is.
    """
    if not isinstance(cls, type):
        raise TypeError(f'adapt takes a class, as in adapt(torch.optim.Adam, "mine"), not a {type(cls).__name__}')
    if closure and each_step:
        raise TypeError("each_step makes the calls itself: in place of closure=True, have it pass turn.backward")
    if closure is None:
        declared = inspect.signature(cls.step).parameters.get("closure")
        closure = declared is not None and declared.default is declared.empty
    rates = [lr_name] if isinstance(lr_name, str) else list(lr_name)
    return _Adapter(cls, name, groups or _one_group, each_step or (_closed if closure else _plain), rates, arguments)


def _one_group(named: dict[str, torch.nn.Parameter]) -> Iterable[torch.nn.Parameter]:
    return named.values()


def _plain(optimizer: torch.optim.Optimizer, _turn: Turn) -> None:
    optimizer.step()


def _closed(optimizer: Any, turn: Turn) -> None:
    optimizer.step(turn.backward)


class _Adapter(HandsOver):
    def __init__(
        self,
        cls: type[torch.optim.Optimizer],
        name: str,
        groups: Groups,
        each_step: EachStep,
        rates: Sequence[str],
        overrides: dict[str, object],
    ) -> None:
        self.name = name
        self.summary = f"{cls.__qualname__}, run by PyTorch"
        self.numerics = zlib.crc32(torch.__version__.encode())
        self._class, self._groups, self._each_step, self._rate_names = cls, groups, each_step, rates
        self._given = [cls, groups, each_step, *overrides.values()]

        of_class = named_arguments(cls, 1)

        def take(names: Iterable[str]) -> dict[str, object]:
            return {key: overrides.pop(key) for key in names if key in overrides and key not in of_class}

        for_groups, for_step = take(named_arguments(groups, 1)), take(named_arguments(each_step, 2))
        self._arguments = Arguments(cls, overrides, rates, main_rate=next(iter(rates), ""))
        shared = passed(self._arguments)
        unshared = [rate for rate in rates if rate not in shared]
        self._group_arguments = Arguments(groups, for_groups, unshared, 1, shared)
        self._step_arguments = Arguments(each_step, for_step, unshared, 2, shared)
        own = [self._arguments, self._group_arguments, self._step_arguments]
        set_apart(self._group_arguments, "groups_", own[:1])
        set_apart(self._step_arguments, "step_", own[:2])

        unknown = [rate for rate in rates if not any(rate in passed(arguments) for arguments in own)]
        if unknown and rates != ["lr"]:
            raise TypeError(f"lr_name has {unknown[0]!r}, which is no argument of {cls.__name__} or of the functions")
        self._schedule = Schedule() if not unknown or groups is not _one_group else None
        self._clip = Clip()
        for piece in filter(None, [self._schedule, self._clip]):
            set_apart(piece, "bench_", own)

    def _classes(self) -> Sequence[type]:
        return (*super()._classes(), *self._class.__mro__)

    def _shared(self) -> Sequence[object]:
        return self._given

    def setup(self, s: Setup) -> None:
        _behave_like_the_host(s)
        self._model = Copies(s)
        settings = keywords(self._arguments)
        self._step_settings = keywords(self._step_arguments, settings)
        groups = list(self._groups(self._model.named, **keywords(self._group_arguments, settings)))
        if not groups:
            s.refuse("it takes none of this model's parameters")
            return
        self._optimizer: Any = self._class(groups, **settings)  # type: ignore[arg-type]
        self._peaks = [holder[key] for holder, key in self._rates()]
        if self._follows_schedule() and not self._peaks:
            s.refuse(f"it keeps no {self._rate_names[0]} for the schedule to scale")
        self._warn_of_idle_parts(s)

        # Schedule-free optimizers swap the parameters for an average in eval(), and back in train().
        self._average = None
        if hasattr(self._optimizer, "train") and hasattr(self._optimizer, "eval"):
            self._optimizer.train()
            self._average = s.state("average", s.params.shape).set(s.params)
            s.evaluate_at(self._average)
        self._keeper = Keeper(self._optimizer, self._model.named.values())

    def step(self, s: Step) -> None:
        if self._schedule and self._follows_schedule():
            for (holder, key), peak in zip(self._rates(), self._peaks, strict=True):
                holder[key] = self._schedule.apply(peak, s)

        self._each_step(self._optimizer, Turn(s, self._model, self._clip), **self._step_settings)
        self._model.push()

        if self._average is not None and s._ends_grant:
            self._optimizer.eval()
            self._model.write_to(self._average.numpy())
            self._optimizer.train()

    def _dump(self) -> bytes:
        return self._keeper.dump()

    def _load(self, state: bytes) -> None:
        self._keeper.load(state)

    def _follows_schedule(self) -> bool:
        """Without a schedule the rates are left alone, since the class may change them itself."""
        schedule = self._schedule
        return bool(schedule and (schedule.warmup or schedule.warmup_share or schedule.schedule != "constant"))

    def _rates(self) -> list[tuple[dict[str, Any], str]]:
        """Returns where the step sizes are kept."""

        def within(holder: dict[str, Any], names: Sequence[str]) -> list[tuple[dict[str, Any], str]]:
            return [(holder, name) for name in names if holder.get(name) is not None]

        names, groups = self._rate_names, self._optimizer.param_groups
        in_groups = [rate for group in groups for rate in within(group, names) or within(group, ["lr"])]
        return in_groups or within(vars(self._optimizer), names)

    def _warn_of_idle_parts(self, s: Setup) -> None:
        trained = {p for group in self._optimizer.param_groups for p in group["params"]}
        if left_out := [name for name, p in self._model.named.items() if p not in trained]:
            s.warn(f"{len(left_out)} of {len(self._model.named)} tensors are not trained, such as {left_out[0]}")
        if self._each_step in (_plain, _closed):
            for method in _uncalled_methods(self._class):
                s.warn(f"nothing calls {self._class.__name__}.{method}; if training needs it, give adapt each_step")


def _uncalled_methods(cls: type) -> list[str]:
    methods = {
        name: inspect.unwrap(method).__code__
        for name, method in inspect.getmembers(cls, inspect.isfunction)
        if name == "step" or not hasattr(torch.optim.Optimizer, name)
    }
    called = {name for code in methods.values() for name in code.co_names}
    return [name for name in methods if _LOOP_METHOD.fullmatch(name) and name not in called]


def _behave_like_the_host(s: Setup) -> None:
    # OpenMP's idle threads spin, on the cores that the host needs for the next gradient.
    if "OMP_NUM_THREADS" not in os.environ:
        torch.set_num_threads(1)
    torch.set_flush_denormal(True)

    # A plugin is not told the trial's seed, but the host's draws follow it.
    with s.scope():
        seed = zlib.crc32(s.normal((2, 1)).numpy().tobytes())
    torch.manual_seed(seed)
    np.random.seed(seed)
    random.seed(seed)

"""Gives a PyTorch optimizer class the hyperparameters, the recipe and the steps of a plugin."""

import copy
import inspect
import os
import random
import re
import zlib
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal

import numpy as np
import torch

from optzoo._sdk.handover import HandsOver
from optzoo._sdk.host import Setup, Step
from optzoo._sdk.hyperparameters import configured, describe, set_apart
from optzoo._sdk.optimizer import Optimizer
from optzoo.rule import Clip, Decay, Roles, Schedule, _Split
from optzoo.torch._adapt.groups import ParamGroups, Treatment
from optzoo.torch._adapt.model import Copies, Turn, averages
from optzoo.torch._adapt.probe import Named, Probe
from optzoo.torch._adapt.signature import Arguments, keywords, named_arguments, passed, with_values
from optzoo.torch._adapt.state import Keeper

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
    rest: Literal["adamw"] | None = None,
    **arguments: object,
) -> Optimizer:
    """Returns an optimizer to pass to `optzoo.serve`, which runs cls on copies of the host's parameters.

    Each argument of cls, groups and each_step whose default is a number or a flag is a hyperparameter, and a tuple is
    several: betas gives beta1 and beta2. So is one whose default is None or infinity, for which -1 then stands.
    An argument of the two functions that has no default gets the class's value.
    Those of `rule.Recipe` are added, but for any that the class can't follow, which a few steps on small tensors show.
    Where the class has taken a name, the other use of it starts with groups_, step_ or bench_. Its weight_decay serves
    as the recipe's.

    Args:
        closure: whether `step` is given a closure. By default, it is if it requires one. `.grad` is set either way.
        groups: makes the constructor's first argument, such as parameter groups, from the parameters by name.
        each_step: is called with the optimizer and a `Turn` in place of `step`, for a class that needs more calls.
        lr_name: the arguments that are step sizes. Each is tuned from a hundredth of its default to a hundred times
            it. The schedule scales a group's entries of those names, or else its lr, or else the optimizer's
            attributes of those names.
        rest: with "adamw", the class gets only the hidden layers' weights, each as a matrix of out × fan-in, and AdamW
            trains all else, as in `rule.AdamWRest`.
        arguments: for the constructor or the functions. A number or flag is a new default, `optzoo.real` and its kin
            declare the hyperparameter in full, and anything else is passed as it is.
    """
    if not isinstance(cls, type):
        raise TypeError(f'adapt takes a class, as in adapt(torch.optim.Adam, "mine"), not a {type(cls).__name__}')
    if closure and each_step:
        raise TypeError("each_step makes the calls itself: in place of closure=True, have it pass turn.backward")
    if rest not in (None, "adamw"):
        raise ValueError(f'rest is {rest!r}, and must be "adamw" or None')
    if closure is None:
        declared = inspect.signature(cls.step).parameters.get("closure")
        closure = declared is not None and declared.default is declared.empty
    rates = [lr_name] if isinstance(lr_name, str) else list(lr_name)
    each_step = each_step or (_closed if closure else _plain)
    return _Adapter(cls, name, groups or _one_group, each_step, rates, _Split() if rest else None, arguments)


def _one_group(named: dict[str, torch.nn.Parameter]) -> Iterable[torch.nn.Parameter]:
    return named.values()


def _plain(optimizer: torch.optim.Optimizer, _turn: Turn) -> None:
    optimizer.step()


def _closed(optimizer: Any, turn: Turn) -> None:
    optimizer.step(turn.backward)


class _Adapter(HandsOver):
    _starts_slowly = True

    def __init__(
        self,
        cls: type[torch.optim.Optimizer],
        name: str,
        groups: Groups,
        each_step: EachStep,
        rates: Sequence[str],
        split: _Split | None,
        overrides: dict[str, object],
    ) -> None:
        self.name = name
        self.summary = f"{cls.__qualname__}, run by PyTorch" + (", and AdamW for the rest" if split else "")
        self.numerics = zlib.crc32(torch.__version__.encode())
        self._class, self._groups, self._each_step, self._rate_names = cls, groups, each_step, rates

        of_class = named_arguments(cls, 1)

        def take(names: Iterable[str]) -> dict[str, object]:
            return {key: overrides.pop(key) for key in names if key in overrides and key not in of_class}

        for_groups, for_step = take(named_arguments(groups, 1)), take(named_arguments(each_step, 2))
        # An argument that is unset by default leaves its name to one that has a value.
        taken = {h.name for piece in (Schedule(), Clip()) for h in describe(piece)}
        taken |= with_values(groups, 1) | with_values(each_step, 2) | {*for_groups, *for_step}
        main_rate = next(iter(rates), "")
        self._arguments = Arguments(cls, overrides, rates, main_rate=main_rate, taken=taken, prefix="class_")
        shared = passed(self._arguments)
        unshared = [rate for rate in rates if rate not in shared]
        self._group_arguments = Arguments(groups, for_groups, unshared, 1, shared, taken=taken, prefix="groups_")
        self._step_arguments = Arguments(each_step, for_step, unshared, 2, shared, taken=taken, prefix="step_")
        own = [self._arguments, self._group_arguments, self._step_arguments]
        set_apart(self._group_arguments, "groups_", own[:1])
        set_apart(self._step_arguments, "step_", own[:2])

        unknown = [rate for rate in rates if not any(rate in passed(arguments) for arguments in own)]
        if unknown and rates != ["lr"]:
            raise TypeError(f"lr_name has {unknown[0]!r}, which is no argument of {cls.__name__} or of the functions")
        self._split = split
        self._declare_recipe(own, has_rate=not unknown or groups is not _one_group)

    def _declare_recipe(self, own: Sequence[Arguments], has_rate: bool) -> None:
        """Adds the keys that the class can follow. A plain value in place of a hyperparameter leaves it out."""
        traits = self._traits = self._probe(*map(_at_defaults, own)).traits()
        has_decay = self._has_decay = any("weight_decay" in passed(arguments) for arguments in own)
        adds_decay = not has_decay and has_rate and traits.keeps_changes
        self._takes_roles = traits.rate_by_group and (traits.decay_by_group or not has_decay)

        self._schedule = Schedule() if has_rate and traits.rereads_rate else None
        self._clip = Clip()
        self._decay = Decay()
        if not adds_decay:
            self._decay.weight_decay = 0
        if self._split or not (adds_decay or (has_decay and traits.decay_by_group)):
            self._decay.weight_decay_on = "all"
        self._roles = Roles() if self._takes_roles or self._split else None
        for piece in filter(None, [self._schedule, self._clip, self._decay, self._roles, self._split]):
            set_apart(piece, "bench_", own)

    def _probe(self, of_class: Arguments, of_groups: Arguments, of_step: Arguments) -> Probe:
        def settings() -> dict[str, object]:
            return {name: _spare(value) for name, value in keywords(of_class).items()}

        def make(named: Named) -> Any:
            fresh = settings()
            return self._make(list(self._groups(named, **keywords(of_groups, fresh))), fresh)

        def step(optimizer: torch.optim.Optimizer, turn: Turn) -> None:
            self._each_step(optimizer, turn, **keywords(of_step, settings()))

        return Probe(make, step, self._rate_names, only_matrices=self._split is not None)

    def _make(self, groups: list[Any], settings: dict[str, Any]) -> Any:
        optimizer: Any = self._class(groups, **settings)
        if averages(optimizer):
            optimizer.train()
        return optimizer

    def _classes(self) -> Sequence[type]:
        return (*super()._classes(), *self._class.__mro__)

    def setup(self, s: Setup) -> None:
        _behave_like_the_host(s)
        matrices = {m.block.offset for m in self._split.setup(s)} if self._split else None
        self._model = Copies(s, matrices)
        settings = keywords(self._arguments)
        group_settings = keywords(self._group_arguments, settings)
        self._step_settings = keywords(self._step_arguments, settings)
        decays = [each.get("weight_decay") for each in (settings, group_settings, self._step_settings)]
        self._weight_decay: Any = next((decay for decay in decays if decay is not None), self._decay.weight_decay)
        groups = list(self._groups(self._model.named, **group_settings))
        if not groups:
            s.refuse("it takes none of this model's parameters")
            return
        self._optimizer = self._make(groups, settings)
        self._param_groups = ParamGroups(self._optimizer, self._rate_names, self._traits.rate_in_attributes)
        if self._follows_schedule() and not self._param_groups.rates():
            s.refuse(f"it keeps no {self._rate_names[0]} for the schedule to scale")
        self._group_by_treatment(s)
        self._warn_of_idle_parts(s)

        self._average = None
        if averages(self._optimizer):
            self._average = s.state("average", s.params.shape).set(s.params)
            s.evaluate_at(self._average)
        self._keeper = Keeper(self._optimizer, self._model.named.values())

    def _group_by_treatment(self, s: Setup) -> None:
        """Gives each parameter the rate of its role, and the decay that it would have at the base rate."""
        treatments: dict[torch.Tensor, Treatment] = {}
        self._added_decay: dict[torch.Tensor, float] = {}
        for parameter in s.parameters:
            if (p := self._model.named.get(parameter.name)) is not None:
                block = next(block for block in reversed(s.blocks) if block.offset <= parameter.offset)
                is_matrix = block.is_layer and block.fan_in > 0 and parameter.offset == block.offset
                decays = is_matrix or self._decay.weight_decay_on == "all"
                k = self._roles.of(block) if self._roles else 1
                treatments[p] = Treatment(k, decays or not self._has_decay)
                if decays and self._decay.weight_decay:
                    self._added_decay[p] = self._decay.weight_decay

        follows_rate: bool | None = False
        if any(kind.rate_factor != 1 for kind in treatments.values()):
            if not self._takes_roles:
                s.refuse(f"{self._class.__name__} has one learning rate, so output_mult needs layers other than all")
            elif any(group.get("weight_decay") for group in self._optimizer.param_groups):
                probe = self._probe(self._arguments, self._group_arguments, self._step_arguments)
                if (follows_rate := probe.decay_follows_rate()) is None:
                    s.refuse("it fails on small tensors at these settings, so its kind of weight decay is unknown")
        if set(treatments.values()) != {Treatment()}:
            self._param_groups.split(lambda p: treatments.get(p, Treatment()), bool(follows_rate))

    def step(self, s: Step) -> None:
        def scheduled(peak: float) -> float:
            return self._schedule.apply(peak, s) if self._schedule and self._param_groups.rates() else peak

        turn = Turn(s, self._model, self._clip)
        peak = self._param_groups.peak() or 1
        with self._param_groups.step(scheduled, self._added_decay):
            self._each_step(self._optimizer, turn, **self._step_settings)
        self._model.push()
        if self._split and self._roles:
            self._split.step(s, turn._gradient, scheduled(peak) / peak, self._weight_decay, self._roles)

        if self._average is not None and s._ends_grant:
            self._optimizer.eval()
            self._model.write_to(self._average.set(s.params).numpy())
            self._optimizer.train()

    def _dump(self) -> bytes:
        return self._keeper.dump()

    def _load(self, state: bytes) -> None:
        self._keeper.load(state)

    def _follows_schedule(self) -> bool:
        schedule = self._schedule
        return bool(schedule and (schedule.warmup or schedule.warmup_share or schedule.schedule != "constant"))

    def _warn_of_idle_parts(self, s: Setup) -> None:
        trained = {p for group in self._optimizer.param_groups for p in group["params"]}
        if left_out := [name for name, p in self._model.named.items() if p not in trained]:
            s.warn(f"{len(left_out)} of {len(self._model.named)} tensors are not trained, such as {left_out[0]}")
        if self._each_step in (_plain, _closed):
            for method in _uncalled_methods(self._class):
                s.warn(f"nothing calls {self._class.__name__}.{method}; if training needs it, give adapt each_step")


def _at_defaults(arguments: Arguments) -> Arguments:
    return configured(arguments, {h.name: h.default for h in describe(arguments)})


def _spare(value: object) -> object:
    """Returns a copy if it can, for a probe to use up in place of an argument such as a random generator."""
    try:
        return copy.deepcopy(value)
    except Exception:
        return value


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

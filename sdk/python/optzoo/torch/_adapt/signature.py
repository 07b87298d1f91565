"""Reads a PyTorch optimizer's hyperparameters from the signatures of its class and of the functions given with it."""

import inspect
import math
import re
from collections.abc import Callable, Collection, Mapping
from typing import Any

from optzoo._sdk.hyperparameters import Declared, Tunable, choice, integer, real, switch

# These choose an implementation or turn the problem around, and are no hyperparameters.
MECHANICS = frozenset({"capturable", "differentiable", "foreach", "fused", "maximize"})
# For a class whose lr has no default.
DEFAULT_LR = 1e-3
# lr is tuned from this many times below its default to as many above.
LR_REACH = 100
# A hyperparameter is a finite number, so this stands for a default of None or infinity.
UNSET = -1


def named_arguments(target: Callable[..., object], skipped: int) -> dict[str, inspect.Parameter]:
    """Returns the arguments after the first few, which the adapter fills."""
    try:
        arguments = list(inspect.signature(target).parameters.values())
    except ValueError:  # a builtin
        return {}
    return {a.name: a for a in arguments[skipped:] if a.kind not in _VARIADIC}


def with_values(target: Callable[..., object], skipped: int) -> set[str]:
    """Returns the arguments whose default is a number or a flag."""
    return {name for name, argument in named_arguments(target, skipped).items() if _is_setting(argument.default)}


class Arguments(Tunable):
    """The arguments of a constructor or function. Each number or flag is an attribute and a hyperparameter."""

    def __init__(
        self,
        target: Callable[..., object],
        overrides: Mapping[str, object],
        rates: Collection[str] = ("lr",),
        skipped: int = 1,
        shared: Collection[str] = (),
        main_rate: str = "",
        *,
        taken: Collection[str] = (),
        prefix: str = "",
    ) -> None:
        """Rates are tuned by default. A shared argument that has no default is left for the caller to pass.

        An argument that is unset by default gets the prefix, if its name is taken.
        """
        self._owner = getattr(target, "__name__", type(target).__name__)
        self._rates, self._main_rate = rates, main_rate
        self._fixed: dict[str, object] = {}
        # Each tunable argument's hyperparameter, or several for a tuple.
        self._tuned: dict[str, str | list[str]] = {}
        # Unannotated arguments with a default such as 0, which may be counts or real numbers.
        self._maybe_whole: set[str] = set()
        # For those that are unset by default: the values that stand for others.
        self._meanings: dict[str, dict[object, object]] = {}

        arguments = named_arguments(target, skipped)
        defaults = {name: a.default for name, a in arguments.items() if not _is_required(a)}
        self._shared = [name for name in arguments if name in shared and name not in defaults]
        for name in rates:
            if name in arguments and name not in self._shared:
                defaults.setdefault(name, DEFAULT_LR)
        values = defaults | dict(overrides)
        try:
            if arguments or overrides:
                inspect.signature(target).bind(*[None] * skipped, **values, **dict.fromkeys(self._shared))
        except TypeError as error:
            raise TypeError(f"{self._owner}: {error}; give its arguments to adapt() by name") from None

        for name, value in values.items():
            annotation = arguments[name].annotation if name in arguments else inspect.Parameter.empty
            if not self._declare(name, value, annotation, may_be_unset=name not in overrides) and name in overrides:
                self._fixed[name] = value
        for name in self._meanings.keys() & taken:
            getattr(self, name).description.name = prefix + name

    def _declare(self, name: str, value: object, annotation: object, may_be_unset: bool) -> bool:
        def is_declarable(value: object) -> bool:
            return _is_setting(value) or (may_be_unset and _is_unset(value))

        if name in MECHANICS or name.startswith("_"):
            return False
        if is_declarable(value) and (value is not None or _types(annotation)):
            self._tuned[name] = name
            setattr(self, name, self._hyperparameter(name, value, f"{name} in {self._owner}", annotation))
            return True
        if isinstance(value, tuple | list) and value and all(map(is_declarable, value)):
            parts = self._tuned[name] = [f"{name.removesuffix('s')}{i + 1}" for i in range(len(value))]
            for i, part in enumerate(parts):
                setattr(self, part, self._hyperparameter(part, value[i], f"{name}[{i}] in {self._owner}", None))
            return True
        return False

    def _hyperparameter(self, name: str, default: Any, help: str, annotation: object) -> object:
        if isinstance(default, Declared):
            return default
        if _is_unset(default):
            return self._unset(name, default, help, _types(annotation) if default is None else {"float"})
        if isinstance(default, bool):
            return switch(default, help)
        if name in self._rates and default > 0:
            low, high = (float(f"{end:.12g}") for end in (default / LR_REACH, default * LR_REACH))
            return real(default, help, above=0, search_log=(low, high), rate=name == self._main_rate)
        if isinstance(default, int):
            if annotation in (int, "int"):
                return integer(default, help)
            self._maybe_whole.add(name)
        return real(default, help)

    def _unset(self, name: str, default: object, help: str, types: set[str]) -> object:
        if types == {"bool"}:
            self._meanings[name] = {"none": None, "true": True, "false": False}
            return choice("none", help, ["none", "true", "false"])
        self._meanings[name], help = {UNSET: default}, f"{help}; {UNSET} passes {default}"
        if "float" not in types:
            return integer(UNSET, help)
        if "int" in types:
            self._maybe_whole.add(name)
        return real(UNSET, help)


def passed(arguments: Arguments) -> set[str]:
    """Returns the names in `keywords`, without a rate that is unset by default: a schedule can't rest on that."""
    return {*arguments._tuned, *arguments._fixed} - (arguments._meanings.keys() & arguments._rates)


def keywords(arguments: Arguments, shared: Mapping[str, object] = {}) -> dict[str, object]:
    """Returns what to pass, once a trial has set the hyperparameters."""

    def value(name: str) -> object:
        setting = getattr(arguments, name)
        if setting in (meanings := arguments._meanings.get(name, {})):
            return meanings[setting]
        return int(setting) if name in arguments._maybe_whole and setting.is_integer() else setting

    tuned = {
        name: value(parts) if isinstance(parts, str) else tuple(map(value, parts))
        for name, parts in arguments._tuned.items()
    }
    return tuned | arguments._fixed | {name: shared[name] for name in arguments._shared}


_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
# The default with which older classes ask for a value.
_OLD_REQUIRED = "<required parameter>"


def _is_required(argument: inspect.Parameter) -> bool:
    return argument.default is argument.empty or (argument.name == "lr" and repr(argument.default) == _OLD_REQUIRED)


def _is_unset(value: object) -> bool:
    return value is None or (isinstance(value, float) and math.isinf(value))


def _types(annotation: object) -> set[str]:
    """Returns which of bool, int and float an annotation allows. It is read as text, which it may be already."""
    text = annotation if isinstance(annotation, str) else inspect.formatannotation(annotation)
    if annotation in (None, inspect.Parameter.empty) or text in ("Any", "object"):
        return {"int", "float"}
    unions = re.sub(r"(Optional|Union)\[", "|", text)
    while (flat := re.sub(r"\[[^][]*\]", "", unions)) != unions:  # without what a tuple or a function holds
        unions = flat
    return {"bool", "int", "float"} & set(re.findall(r"\w+", unions))


def _is_setting(value: object) -> bool:
    return isinstance(value, Declared) or (isinstance(value, int | float) and math.isfinite(value))

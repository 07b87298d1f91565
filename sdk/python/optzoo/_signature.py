"""Reads a PyTorch optimizer's hyperparameters from the signature of its class."""

import inspect
import math
from collections.abc import Mapping
from typing import Any

from optzoo._hyperparameters import Declared, Tunable, integer, real, switch

# These choose an implementation or turn the problem around, and are no hyperparameters.
MECHANICS = frozenset({"capturable", "differentiable", "foreach", "fused", "maximize"})
# For a class whose lr has no default.
DEFAULT_LR = 1e-3
# lr is tuned from this many times below its default to as many above.
LR_REACH = 100


class Arguments(Tunable):
    """A constructor's arguments after the parameters. Each number or flag is an attribute and a hyperparameter."""

    def __init__(self, cls: type, overrides: Mapping[str, object]) -> None:
        self._class_name = cls.__name__
        self._fixed: dict[str, object] = {}
        # Each tunable argument's hyperparameter, or several for a tuple.
        self._tuned: dict[str, str | list[str]] = {}
        # Unannotated arguments with a default such as 0, which may be counts or real numbers.
        self._maybe_whole: set[str] = set()

        signature = inspect.signature(cls)
        arguments = {a.name: a for a in list(signature.parameters.values())[1:] if a.kind not in _VARIADIC}
        defaults = {name: a.default for name, a in arguments.items() if a.default is not a.empty}
        if "lr" in arguments and ("lr" not in defaults or repr(defaults["lr"]) == "<required parameter>"):
            defaults["lr"] = DEFAULT_LR
        values = defaults | dict(overrides)
        try:
            signature.bind([], **values)
        except TypeError as error:
            raise TypeError(f"{cls.__name__}: {error}; give its arguments to adapt() by name") from None

        for name, value in values.items():
            annotation = arguments[name].annotation if name in arguments else inspect.Parameter.empty
            if not self._declare(name, value, annotation) and name in overrides:
                self._fixed[name] = value

    def _declare(self, name: str, value: object, annotation: object) -> bool:
        if name in MECHANICS or name.startswith("_"):
            return False
        if _is_setting(value):
            self._tuned[name] = name
            setattr(self, name, self._hyperparameter(name, value, f"{self._class_name}'s {name}", annotation))
            return True
        if isinstance(value, tuple | list) and value and all(map(_is_setting, value)):
            parts = self._tuned[name] = [f"{name.removesuffix('s')}{i + 1}" for i in range(len(value))]
            for i, part in enumerate(parts):
                setattr(self, part, self._hyperparameter(part, value[i], f"{self._class_name}'s {name}[{i}]", None))
            return True
        return False

    def _hyperparameter(self, name: str, default: Any, help: str, annotation: object) -> object:
        if isinstance(default, Declared):
            return default
        if isinstance(default, bool):
            return switch(default, help)
        if name == "lr" and default > 0:
            return real(default, help, above=0, search_log=(default / LR_REACH, default * LR_REACH))
        if isinstance(default, int):
            if annotation in (int, "int"):
                return integer(default, help)
            self._maybe_whole.add(name)
        return real(default, help)


def keywords(arguments: Arguments) -> dict[str, object]:
    """Returns what to pass to the constructor, once a trial has set the hyperparameters."""

    def value(name: str) -> object:
        setting = getattr(arguments, name)
        return int(setting) if name in arguments._maybe_whole and setting.is_integer() else setting

    tuned = {
        name: value(parts) if isinstance(parts, str) else tuple(map(value, parts))
        for name, parts in arguments._tuned.items()
    }
    return tuned | arguments._fixed


_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


def _is_setting(value: object) -> bool:
    return isinstance(value, Declared) or (isinstance(value, int | float) and math.isfinite(value))

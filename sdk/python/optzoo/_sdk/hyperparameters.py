"""An optimizer's settings, from which listing, checking and tuning all come."""

from __future__ import annotations

import copy
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any, TypeVar, cast

from optzoo._sdk.wire import optimizer_pb2 as wire

Range = tuple[float, float]


class Tunable:
    """An object whose attributes may be hyperparameters, or other tunables that bring their own.

    An attribute made by `real`, `integer`, `switch` or `choice`, in the class or in `__init__`, is a hyperparameter
    of that name. It holds its default until a trial starts, and the trial's value from then on.
    """


class Declared:
    """Marks a default value as a hyperparameter."""

    description: wire.Hyperparameter
    """Without a name of its own, it takes that of its attribute."""


class _Real(Declared, float):
    pass


class _Integer(Declared, int):
    pass


class _Word(Declared, str):
    pass


_D = TypeVar("_D", bound=Declared)

_PARSERS: dict[int, Callable[[str], object]] = {
    wire.KIND_FLOAT: float,
    wire.KIND_INT: int,
    wire.KIND_BOOL: lambda text: text == "true",
    wire.KIND_CHOICE: str,
}


def real(
    default: float,
    help: str,
    *,
    above: float | None = None,
    at_least: float | None = None,
    below: float | None = None,
    at_most: float | None = None,
    search: Range | None = None,
    search_log: Range | None = None,
    rate: bool = False,
) -> float:
    """Declares a real number. It is tuned evenly over search, or evenly in its logarithm over search_log.

    Rate marks the step size, of which an optimizer has at most one. If none is marked, it is the one named lr.
    """
    role = wire.HYPERPARAMETER_ROLE_RATE if rate else None
    limits = {"low": _bound(above, at_least), "high": _bound(below, at_most), "search": _search(search, search_log)}
    return _declare(_Real(default), wire.KIND_FLOAT, repr(float(default)), help, role=role, **limits)


def integer(
    default: int,
    help: str,
    *,
    at_least: int | None = None,
    at_most: int | None = None,
    search: Range | None = None,
    search_log: Range | None = None,
    period: bool = False,
) -> int:
    """Declares a whole number, which is tuned as a `real` is.

    Period marks the steps from one piece of occasional work to the next, so that timings cover whole periods.
    """
    role = wire.HYPERPARAMETER_ROLE_PERIOD if period else None
    limits = {"low": _bound(None, at_least), "high": _bound(None, at_most), "search": _search(search, search_log)}
    return _declare(_Integer(default), wire.KIND_INT, str(default), help, role=role, **limits)


def switch(default: bool, help: str) -> bool:
    """Declares a setting that is true or false."""
    return cast(bool, _declare(_Integer(default), wire.KIND_BOOL, "true" if default else "false", help))


def choice(default: str, help: str, choices: Sequence[str]) -> str:
    """Declares one word out of several."""
    return _declare(_Word(default), wire.KIND_CHOICE, default, help, choices=choices)


def _declare(value: _D, kind: wire.Kind, default: str, help: str, **limits: Any) -> _D:
    value.description = wire.Hyperparameter(kind=kind, default=default, help=help, **limits)
    return value


def _bound(excluded: float | None, included: float | None) -> wire.Bound | None:
    if excluded is None:
        return None if included is None else wire.Bound(value=included)
    if included is not None:
        raise TypeError("a hyperparameter has one bound on each side: above or at_least, and below or at_most")
    return wire.Bound(value=excluded, open=True)


def _search(even: Range | None, log: Range | None) -> wire.Search | None:
    if even and log:
        raise TypeError("a hyperparameter takes search or search_log, not both")
    span = even or log
    return wire.Search(low=span[0], high=span[1], log=bool(log)) if span else None


def _attributes(tunable: Tunable) -> dict[str, object]:
    attributes: dict[str, object] = {}
    for owner in (*reversed(type(tunable).__mro__), tunable):
        attributes.update(vars(owner))
    return attributes


def _declarations(tunable: Tunable) -> Iterator[tuple[str, Declared]]:
    for attribute, value in _attributes(tunable).items():
        if isinstance(value, Tunable):
            yield from _declarations(value)
        elif isinstance(value, Declared):
            yield value.description.name or attribute, value


def describe(tunable: Tunable) -> Iterator[wire.Hyperparameter]:
    for name, value in _declarations(tunable):
        named = wire.Hyperparameter(name=name)
        named.MergeFrom(value.description)
        yield named


def set_apart(tunable: Tunable, prefix: str, others: Collection[Tunable]) -> None:
    """Puts a prefix before each name of the tunable's own hyperparameters that the others have taken."""
    taken = {name for other in others for name, _ in _declarations(other)}
    for name, value in _attributes(tunable).items():
        if isinstance(value, Declared) and name in taken:
            renamed = copy.deepcopy(value)
            renamed.description.name = prefix + name
            setattr(tunable, name, renamed)


_T = TypeVar("_T", bound=Tunable)


def configured(tunable: _T, settings: Mapping[str, str]) -> _T:
    """Returns a copy that holds the settings, and shares no tunable with its class."""
    tunable = copy.copy(tunable)
    for attribute, value in _attributes(tunable).items():
        if isinstance(value, Tunable):
            setattr(tunable, attribute, configured(value, settings))
        elif isinstance(value, Declared):
            text = settings[value.description.name or attribute]
            setattr(tunable, attribute, _PARSERS[value.description.kind](text))
    return tunable

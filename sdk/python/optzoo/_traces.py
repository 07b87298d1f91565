"""Tells whether a trial has left anything behind in a plugin's own code, which the next would see."""

import inspect
import io
import pickle
import sys
import time
import zlib
from collections.abc import Iterable, Mapping
from types import FunctionType, GeneratorType, ModuleType
from typing import Any


def traces(modules: Iterable[str], others: Iterable[object]) -> dict[str, int]:
    """Returns a checksum for each value among the modules' globals and the others, and their classes and closures."""
    found: dict[str, int] = {}
    names, seen = set(modules), set[int]()

    def visit_all(path: str, values: Mapping[str, object]) -> None:
        for name, value in list(values.items()):
            if not name.startswith("__"):
                visit(f"{path}.{name}", value)

    def visit(path: str, value: object) -> None:
        if isinstance(value, ModuleType):
            return
        if isinstance(value, staticmethod | classmethod):
            value = value.__func__
        if hasattr(type(value), "cache_info"):  # of functools, which pickles by its name
            value = value.cache_info().currsize  # type: ignore[attr-defined]
        if not isinstance(value, type | FunctionType):
            found[path] = _checksum(value)
            return
        # PyTorch wraps a class's step when it first makes one.
        code = inspect.unwrap(value) if isinstance(value, FunctionType) else value
        if code.__module__ in names and id(code) not in seen:
            seen.add(id(code))
            visit_all(path, vars(code))
            if isinstance(code, FunctionType):
                visit_all(path, inspect.getclosurevars(code).nonlocals)
                visit(f"{path}.defaults", (code.__defaults__, code.__kwdefaults__))

    for module in sorted(names & sys.modules.keys()):
        visit_all(module, vars(sys.modules[module]))
    visit_all("", {str(i): value for i, value in enumerate(others)})
    return found


class _Pickler(pickle.Pickler):
    def persistent_id(self, value: Any) -> bytes | None:
        """A tensor's own pickle holds its address."""
        is_tensor = isinstance(value, getattr(sys.modules.get("torch"), "Tensor", ()))
        return value.detach().cpu().double().numpy().tobytes() if is_tensor else None


def _checksum(value: object) -> int:
    try:
        _Pickler(file := io.BytesIO()).dump(value)
        return zlib.crc32(file.getvalue())
    except Exception:
        # Of a lock, say, only a replacement can be seen. A generator must be taken to have moved on.
        return time.monotonic_ns() if isinstance(value, GeneratorType) else id(value)

"""Finds the modules that a file imports, also inside functions, without running any."""

import ast
import contextlib
import pkgutil
from collections.abc import Iterator
from importlib.machinery import PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import NamedTuple

DYNAMIC_IMPORTS = frozenset({"__import__", "import_module"})


class Module(NamedTuple):
    name: str
    file: Path

    @property
    def top(self) -> str:
        return self.name.partition(".")[0]


def imported(module: Module, source: bytes) -> Iterator[Module]:
    """Yields each module that the source may import, with the packages around it."""
    package = module.name if module.file.stem == "__init__" else module.name.rpartition(".")[0]
    for name in set(_names(module.file, source, package)):
        yield from _locate(name)


def within(package: str, folder: Path) -> Iterator[Module]:
    """Yields each module of a package, loaded or not."""
    for name in _modules_in(folder, f"{package}."):
        yield from _locate(name)


def _names(file: Path, source: bytes, package: str) -> Iterator[str]:
    try:
        tree = ast.parse(source, file)
    except (SyntaxError, ValueError):  # compiled code, or a file that can't be imported either
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            with contextlib.suppress(ImportError):
                module = resolve_name("." * node.level + (node.module or ""), package)
                yield from (f"{module}.{alias.name}" for alias in node.names)
        elif getattr(node, "id", None) in DYNAMIC_IMPORTS or getattr(node, "attr", None) in DYNAMIC_IMPORTS:
            # The name is only known when it runs, so any neighbour may be meant.
            yield from _modules_in(file.parent, f"{package}." if package else "")


def _modules_in(folder: Path, prefix: str) -> Iterator[str]:
    for module in pkgutil.iter_modules([str(folder)]):
        yield prefix + module.name
        if module.ispkg:
            yield from _modules_in(folder / module.name, f"{prefix}{module.name}.")


def _locate(name: str) -> Iterator[Module]:
    top, *parts = name.split(".")
    try:
        spec = find_spec(top)
    except (ImportError, ValueError):  # a module that was made by hand, such as __main__
        return
    name = top
    while spec:
        if spec.has_location and spec.origin:
            yield Module(name, Path(spec.origin))
        if not parts or not spec.submodule_search_locations:
            return
        # Under its full name, a folder without __init__.py could be found only once its parent was loaded.
        name = f"{name}.{parts[0]}"
        spec = PathFinder.find_spec(parts.pop(0), list(spec.submodule_search_locations))

"""Finds the modules that a file imports, also inside functions, without running any."""

import ast
import contextlib
import pkgutil
from collections.abc import Iterator
from functools import lru_cache
from importlib.machinery import PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import NamedTuple

DYNAMIC_IMPORTS = frozenset({"__import__", "import_module"})
PATH_LOADERS = frozenset({"spec_from_file_location", "SourceFileLoader", "load_source", "run_path"})


class Module(NamedTuple):
    name: str
    file: Path

    @property
    def top(self) -> str:
        return self.name.partition(".")[0]


def imported(module: Module) -> Iterator[Module]:
    """Yields each module that this one may import, with the packages around it."""
    package = module.name if module.file.stem == "__init__" else module.name.rpartition(".")[0]
    for name in set(_names(module.file, package)):
        yield from _locate(name)


def loader_in(module: Module) -> str | None:
    """Returns the name of a function by which the module may run a file that it doesn't import."""
    for node in _nodes(module.file):
        if isinstance(node, ast.Name) and node.id == "exec":
            return node.id
        if (name := _name(node)) in PATH_LOADERS:
            return name
    return None


def within(package: str, folder: Path) -> Iterator[Module]:
    """Yields each module of a package, loaded or not."""
    for name in _modules_in(folder, f"{package}."):
        yield from _locate(name)


@lru_cache(1)
def _nodes(file: Path) -> list[ast.AST]:
    try:
        return list(ast.walk(ast.parse(file.read_bytes(), file)))
    except (SyntaxError, ValueError):  # compiled code, or a file that can't be imported either
        return []


def _name(node: ast.AST) -> str:
    return getattr(node, "id", "") or getattr(node, "attr", "")


def _names(file: Path, package: str) -> Iterator[str]:
    for node in _nodes(file):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            with contextlib.suppress(ImportError):
                module = resolve_name("." * node.level + (node.module or ""), package)
                yield from (f"{module}.{alias.name}" for alias in node.names)
        elif _name(node) in DYNAMIC_IMPORTS:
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

"""Tells which files a plugin's code lies in, and makes sure that their present content is what runs.

The host knows only the file that it starts, which may import the rule, or be a mere launcher made by pip.
"""

import gc
import inspect
import os
import sys
import sysconfig
import zlib
from collections.abc import Iterable
from functools import cache
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import cache_from_source, spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType

from optzoo._imports import Module, imported, within

INSTALL_FOLDERS = frozenset({"site-packages", "dist-packages"})
STANDARD_LIBRARY = sysconfig.get_path("stdlib")
# These are too large to read for each trial, and are known by the file that holds their version.
FRAMEWORKS = frozenset({"numpy", "scipy", "torch", "jax", "jaxlib"})
# Python tells bytecode from its source by their size, and by a time in whole seconds.
BYTECODE_SECONDS = 2


def fingerprint(version: int, classes: Iterable[type]) -> int:
    """Covers the version and the files."""
    # Only content counts, so a plugin that is moved keeps its results.
    return zlib.crc32(repr((version, sorted(zlib.crc32(_read(file)) for file in files(classes)))).encode())


def files(classes: Iterable[type]) -> set[Path]:
    """Returns the files of the classes' packages and of modules that are not installed, and those that they import."""
    return {module.file for module in _modules(frozenset(classes))}


def own_modules(classes: Iterable[type]) -> set[str]:
    """Returns the names of those files' modules, but for the frameworks' and this package's."""
    return {module.name for module in _modules(frozenset(classes)) if module.top not in FRAMEWORKS | {"optzoo"}}


def hold_to_files(classes: Iterable[type]) -> None:
    """Starts the process again if it runs outdated bytecode, and keeps later imports from seeing later edits."""
    sources = [module for module in _modules(frozenset(classes)) if module.file.suffix == ".py"]
    if stale := [module for module in sources if module in _loaded() and _has_stale_bytecode(module)]:
        for module in stale:
            Path(cache_from_source(module.file)).unlink(missing_ok=True)
        os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])
    sys.meta_path.insert(0, _Snapshot(module for module in sources if module not in _loaded()))


unhashed: list[Path] = []
"""Files whose code has run since `watch_for_others`, and that nobody has been told of."""


def watch_for_others(known: Iterable[Path]) -> None:
    """Notes any code of the user's that runs later, from a file that no search could foresee."""
    seen = {file.resolve() for file in known}

    def audit(event: str, arguments: tuple[object, ...]) -> None:
        if event == "exec" and isinstance(arguments[0], CodeType):
            file = Path(arguments[0].co_filename).resolve()
            if file not in seen and INSTALL_FOLDERS.isdisjoint(file.parts) and _counts(Module("", file)):
                seen.add(file)
                unhashed.append(file)

    sys.addaudithook(audit)


@cache
def _modules(classes: frozenset[type]) -> set[Module]:
    homes = {cls.__module__ for cls in classes}
    packages = {name.partition(".")[0] for name in homes} - FRAMEWORKS

    def is_searched(module: Module) -> bool:
        return module.top != "optzoo" and (module.top in packages or INSTALL_FOLDERS.isdisjoint(module.file.parts))

    found, waiting = set(), [module for module in _loaded() if is_searched(module)]
    while waiting:
        module = waiting.pop()
        if module in found or not _counts(module):
            continue
        found.add(module)
        if is_searched(module) and module.top not in FRAMEWORKS:
            waiting += imported(module, _read(module.file))

    tops = {module.top for module in found} | {name.partition(".")[0] for name in homes}
    found |= {module for module in _loaded() if module.top in tops}
    # The SDK is not searched, which would take in gRPC. All of it counts, since some parts load at their first use.
    found.update(filter(_counts, within("optzoo", Path(__file__).parent)))
    return {
        module
        for module in found
        if module.top not in FRAMEWORKS or module.name in homes or module.name == f"{module.top}.version"
    }


@cache
def _loaded() -> list[Module]:
    # Asking a lazy module for an attribute would load it.
    paths = {name: inspect.getattr_static(module, "__file__", None) for name, module in list(sys.modules.items())}
    # One that was loaded by its path is in no table.
    gc.collect()
    listed = set(map(id, sys.modules.values()))
    for module in gc.get_objects():
        if type(module) is ModuleType and id(module) not in listed:
            paths[f"<{id(module)}>"] = vars(module).get("__file__")
    located = (Module(name, Path(path).absolute()) for name, path in paths.items() if isinstance(path, str))
    return list(filter(_counts, located))


def _counts(module: Module) -> bool:
    standard = module.file.is_relative_to(STANDARD_LIBRARY) and INSTALL_FOLDERS.isdisjoint(module.file.parts)
    return not standard and module.file.is_absolute() and module.file.is_file()


@cache
def _read(file: Path) -> bytes:
    return file.read_bytes()


def _has_stale_bytecode(module: Module) -> bool:
    """Python misses an edit that keeps the file's size, and falls in the same second as the last or keeps its time."""
    bytecode = Path(cache_from_source(module.file))
    if module.name == "__main__" or not bytecode.exists() or module.top in FRAMEWORKS:
        return False
    if bytecode.stat().st_mtime > module.file.stat().st_ctime + BYTECODE_SECONDS:
        return False
    place = (module.name, str(module.file))
    return SourceFileLoader(*place).get_code(module.name) != _SnapshotLoader(*place).get_code(module.name)


class _SnapshotLoader(SourceFileLoader):
    def get_code(self, _name: str | None) -> CodeType:
        return compile(_read(Path(self.path)), self.path, "exec", dont_inherit=True)


class _Snapshot:
    """Imports modules as they were when the plugin started."""

    def __init__(self, modules: Iterable[Module]) -> None:
        self._paths = {module.name: str(module.file) for module in modules}

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        path = self._paths.get(name)
        return spec_from_file_location(name, path, loader=_SnapshotLoader(name, path)) if path else None

"""Lists the files of a plugin's code, for the host to hash, and makes sure that their present content is what runs.

The host knows only the file that it starts, which may import the rule, or be a mere launcher made by pip.
"""

import inspect
import os
import sys
import sysconfig
from collections.abc import Collection, Iterable, Iterator
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import cache_from_source, spec_from_file_location
from pathlib import Path
from types import CodeType, FunctionType

from optzoo._sdk.imports import Module, imported, loader_in, within

INSTALL_FOLDERS = frozenset({"site-packages", "dist-packages"})
SDK = Path(__file__).parents[1]
STANDARD_LIBRARY = sysconfig.get_path("stdlib")
# These are too large to read for each trial, and are known by the file that holds their version.
FRAMEWORKS = frozenset({"numpy", "scipy", "torch", "jax", "jaxlib"})
# Python tells bytecode from its source by their size, and by a time in whole seconds.
BYTECODE_SECONDS = 2


class Sources:
    """The user's loaded modules, the classes' packages, all that their import statements lead to, and named files."""

    def __init__(self, classes: Collection[type], named: Iterable[str | os.PathLike[str]] | None) -> None:
        self._seen: set[str] = set()
        loaded = set(self._newly_loaded())
        loaded |= _loaded_by_path(classes, loaded)
        modules, loaders = _search({cls.__module__ for cls in classes}, loaded)
        others = {Module(file.stem, file.absolute()) for file in map(Path, named or ())}
        self.files = {module.file for module in modules | others}
        self._warnings = [
            f"{module.file.name} uses {loader}, so an edit to the code that it runs may not retire stored results; "
            "name those files in serve(files=…), or pass files=[] if there are none"
            for module, loader in loaders.items()
            if named is None
        ]

        if stale := list(filter(_has_stale_bytecode, (modules & loaded) | others)):
            for module in stale:
                Path(cache_from_source(module.file)).unlink(missing_ok=True)
            os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])
        sys.meta_path.insert(0, _Snapshot(module for module in modules - loaded if module.file.suffix == ".py"))

    def new_warnings(self) -> list[str]:
        """Also tells of the user's unlisted files that were imported meanwhile, as after a change of sys.path."""
        warnings, self._warnings = self._warnings, []
        for module in self._newly_loaded() if len(sys.modules) != len(self._seen) else ():
            if _is_own(module) and module.file.resolve() not in map(Path.resolve, self.files):
                warnings.append(f"an edit to {module.file.name} won't retire stored results; name it in serve(files=…)")
        return warnings

    def _newly_loaded(self) -> Iterator[Module]:
        modules = dict(sys.modules)
        names, self._seen = modules.keys() - self._seen, set(modules)
        for name in names:
            if (file := _file_of(modules[name])) and _counts(module := Module(name, file)):
                yield module


def _file_of(value: object) -> Path | None:
    """Returns the file of a module or a function. Asking a lazy module for an attribute would load it."""
    if type(value) is FunctionType:
        return Path(value.__code__.co_filename).absolute()
    path = inspect.getattr_static(value, "__file__", None)
    return Path(path).absolute() if isinstance(path, str) else None


def _loaded_by_path(classes: Iterable[type], loaded: set[Module]) -> set[Module]:
    """Finds the modules that are in no table, by the classes' methods and the globals of the user's modules."""
    holders = [*classes, *(sys.modules[module.name] for module in loaded if _is_own(module))]
    files = {_file_of(value) for holder in holders for value in vars(holder).values()}
    found = {Module(file.stem, file) for file in files - {module.file for module in loaded} if file}
    return set(filter(_counts, found))


def _search(homes: set[str], loaded: set[Module]) -> tuple[set[Module], dict[Module, str]]:
    """Also returns the user's modules that may run a file by its path, each with the function that would."""
    tops = {name.partition(".")[0] for name in homes}

    def is_searched(module: Module) -> bool:
        return _is_own(module) or module.top in tops - FRAMEWORKS - {"optzoo"}

    found, loaders, waiting = set(), {}, list(filter(is_searched, loaded))
    while waiting:
        module = waiting.pop()
        if module in found or not _counts(module):
            continue
        found.add(module)
        if is_searched(module):
            waiting += imported(module)
            if _is_own(module) and (loader := loader_in(module)):
                loaders[module] = loader

    packages = tops | {module.top for module in found}
    found |= {module for module in loaded if module.top in packages}
    # The SDK is not searched, which would take in gRPC. All of it counts, since some parts load at their first use.
    found.update(filter(_counts, within("optzoo", SDK)))
    versions = {f"{framework}.version" for framework in FRAMEWORKS}
    return {module for module in found if module.top not in FRAMEWORKS or module.name in homes | versions}, loaders


def _is_own(module: Module) -> bool:
    return not _is_installed(module) and module.top not in FRAMEWORKS | {"optzoo"}


def _is_installed(module: Module) -> bool:
    return not INSTALL_FOLDERS.isdisjoint(module.file.parts)


def _counts(module: Module) -> bool:
    standard = module.file.is_relative_to(STANDARD_LIBRARY) and not _is_installed(module)
    return not standard and module.file.is_absolute() and module.file.is_file()


def _has_stale_bytecode(module: Module) -> bool:
    """Python misses an edit that keeps the file's size, and falls in the same second as the last or keeps its time."""
    bytecode = Path(cache_from_source(module.file))
    if module.file.suffix != ".py" or not bytecode.exists() or module.top in FRAMEWORKS | {"__main__"}:
        return False
    if bytecode.stat().st_mtime > module.file.stat().st_ctime + BYTECODE_SECONDS:
        return False
    return SourceFileLoader(module.name, str(module.file)).get_code(module.name) != _Frozen(module).get_code(None)


class _Frozen(SourceFileLoader):
    """Reads its file at once, and never any bytecode."""

    def __init__(self, module: Module) -> None:
        super().__init__(module.name, str(module.file))
        self._source = module.file.read_bytes()

    def get_code(self, _name: str | None) -> CodeType:
        return compile(self._source, self.path, "exec", dont_inherit=True)


class _Snapshot:
    """Imports modules as they were when the plugin started."""

    def __init__(self, modules: Iterable[Module]) -> None:
        self._loaders = {module.name: _Frozen(module) for module in modules}

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        loader = self._loaders.get(name)
        return spec_from_file_location(name, loader.path, loader=loader) if loader else None

"""Runs the functions that a task file names, and tells the faults of the user's code from the engine's."""

import os
import re
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType, TracebackType
from typing import Any

import torch

Caller = Callable[..., Any]

_INSTALL_FOLDERS = frozenset({"site-packages", "dist-packages"})
_MOST_TRACEBACK = 16_000  # characters
# Only PyTorch's caching allocator raises OutOfMemoryError. CUDA and its libraries allocate for themselves too.
_NO_MEMORY = re.compile(r"can't allocate memory|bad_alloc|(CUDA|HIP)[\w ]* error: out of memory|_ALLOC(ATION)?_FAILED")


class Mistake(ValueError):
    """Something wrong with the user's module or data, which needs no traceback to be understood."""


class NamedMistake(Mistake):
    """Begins with the function that it is in."""


class Unfit(ValueError):
    """Says what the optimizer needs, and why this module can't give it."""


def call(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Whatever is raised beneath this frame is the user's to mend."""
    return function(*args, **kwargs)


def is_out_of_memory(error: BaseException) -> bool:
    """Such an error is no fault of the code that happened to be running."""
    return isinstance(error, MemoryError | torch.cuda.OutOfMemoryError) or bool(_NO_MEMORY.search(str(error)))


def blame(error: BaseException) -> str | None:
    """Describes an error if it is the user's."""
    if isinstance(error, Mistake):
        return str(error)
    frame: TracebackType | None = error.__traceback__
    while frame and frame.tb_frame.f_code is not call.__code__:
        frame = frame.tb_next
    if not frame:
        return None
    told = traceback.TracebackException(type(error), error, frame.tb_next)
    # The engine watches the user's calls, so that it has frames beneath the user's too.
    link: traceback.TracebackException | None = told
    while link:
        link.stack[:] = [each for each in link.stack if Path(each.filename).parent != Path(__file__).parent]
        link = link.__cause__ or link.__context__
    text = "".join(told.format())
    return f"it raised {type(error).__name__}\n{text[-_MOST_TRACEBACK:].rstrip()}"


@contextmanager
def blaming(function: str) -> Iterator[None]:
    """Names the function that the user's errors are in. The host would take it for the one that builds the module."""
    try:
        yield
    except Exception as error:
        if isinstance(error, NamedMistake | Unfit) or is_out_of_memory(error) or not (mistake := blame(error)):
            raise
        raise NamedMistake(f"{function}: {mistake}") from None


class Files:
    """Runs a user's file afresh for each call, so that no trial sees what an earlier one left in its globals."""

    def __init__(self) -> None:
        self._start, self._path, self._foreign = Path.cwd(), list(sys.path), set(sys.modules)
        self._file: Path | None = None
        self._imported: dict[Path, ModuleType] = {}
        """The files that have been run since the last call."""
        self._added: set[Path] = set()
        """The folders that files of its folder have put on the path."""

    def run(self, function: str, /, **arguments: Any) -> Any:
        """Calls FILE:NAME, in the file's folder."""
        path = self._start / function.rpartition(":")[0]
        self._forget(path.parent)
        self._file, self._imported = path, {}
        return call(self.find(function), **arguments)

    def find(self, function: str) -> Caller:
        """Returns FILE:NAME, which shares its globals with the last call if it is in the same file."""
        file, _, name = function.rpartition(":")
        if (path := self._start / file) not in self._imported:
            self._imported[path] = self._import(path, file)
        if not callable(found := getattr(self._imported[path], name, None)):
            raise Mistake(f"{file} has no function {name}")
        return found  # type: ignore[no-any-return]

    def _import(self, path: Path, file: str) -> ModuleType:
        try:
            source = path.read_bytes()
        except OSError as error:
            raise Mistake(f"can't read {file}: {error.strerror}") from None
        os.chdir(path.parent)
        sys.path[:] = [str(path.parent), *(sys.path if self._imported else self._path)]
        sys.argv[:], sys.dont_write_bytecode = [str(path)], True

        spec = spec_from_file_location(f"{path.stem}_of_task" if path.stem in sys.modules else path.stem, path)
        assert spec
        sys.modules[spec.name] = module = module_from_spec(spec)
        call(exec, call(compile, source, path, "exec", dont_inherit=True), vars(module))
        return module

    def surroundings(self) -> Callable[[], AbstractContextManager[None]]:
        """Returns what brings back the last call's folder and modules, for an object that outlives them."""
        folder, own = Path.cwd(), {name: sys.modules[name] for name in self._modules_in(self._folders())}

        @contextmanager
        def restored() -> Iterator[None]:
            later_folder, later = Path.cwd(), {name: sys.modules[name] for name in own.keys() & sys.modules.keys()}
            os.chdir(folder)
            sys.modules.update(own)
            try:
                yield
            finally:
                os.chdir(later_folder)
                for name in own:
                    del sys.modules[name]
                sys.modules.update(later)

        return restored

    def _folders(self) -> set[Path]:
        return {path.parent for path in (self._file, *self._imported) if path}

    def sources(self) -> list[str]:
        """Returns the last files, and those that have been imported from their folders since, for the host to hash."""
        files = {*self._imported, *self._modules_in(self._folders()).values()}
        return [str(file) for file in files if file.is_file()]

    def _forget(self, next_folder: Path) -> None:
        """Another project may have a module of the same name in its own ../src."""
        if not self._file:
            return
        folders = self._folders()
        self._added |= {Path(entry).absolute() for entry in sys.path if entry not in self._path}
        if next_folder != self._file.parent:
            folders |= self._added
            self._added = set()
        for name in self._modules_in(folders):
            del sys.modules[name]

    def _modules_in(self, folders: set[Path]) -> dict[str, Path]:
        found = {}
        for name in sys.modules.keys() - self._foreign:
            # Asking a lazy module for an attribute would load it. A package without __init__.py has only a path.
            attributes = getattr(sys.modules[name], "__dict__", {})
            places = [file] if (file := attributes.get("__file__")) else attributes.get("__path__") or []
            for place in places:
                if isinstance(place, str) and _is_own(Path(place), folders):
                    found[name] = Path(place)
        return found


def files_run_by(function: Callable[[], object]) -> list[str]:
    """Calls it, and returns the user's files whose code ran, in whichever folder they are."""
    names: set[str] = set()
    profiler = sys.getprofile()
    sys.setprofile(lambda frame, *_: names.add(frame.f_code.co_filename))
    try:
        function()
    finally:
        sys.setprofile(profiler)
    return [str(path) for path in map(Path, names) if path.is_absolute() and _is_users(path) and path.is_file()]


def _is_own(path: Path, folders: set[Path]) -> bool:
    return _is_users(path) and any(map(path.is_relative_to, folders))


def _is_users(path: Path) -> bool:
    installed = path.is_relative_to(Path(traceback.__file__).parent) or not _INSTALL_FOLDERS.isdisjoint(path.parts)
    return path.suffix in (".py", "") and not installed

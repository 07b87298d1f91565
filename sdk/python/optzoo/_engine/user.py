"""Runs the functions that a task file names, and tells the faults of the user's code from the engine's."""

import hashlib
import sys
import traceback
from collections.abc import Callable
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import TracebackType
from typing import Any

Caller = Callable[..., Any]

_INSTALL_FOLDERS = frozenset({"site-packages", "dist-packages"})
_MOST_TRACEBACK = 16_000  # characters


class Mistake(ValueError):
    """Something wrong with the user's module or data, which needs no traceback to be understood."""


def call(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Whatever is raised beneath this frame is the user's to mend."""
    return function(*args, **kwargs)


def blame(error: BaseException) -> str | None:
    """Describes an error if it is the user's."""
    if isinstance(error, Mistake):
        return str(error)
    frame: TracebackType | None = error.__traceback__
    while frame and frame.tb_frame.f_code is not call.__code__:
        frame = frame.tb_next
    if not frame:
        return None
    text = "".join(traceback.format_exception(type(error), error, frame.tb_next))
    return f"it raised {type(error).__name__}\n{text[-_MOST_TRACEBACK:].rstrip()}"


class Files:
    """Runs a user's file afresh for each call, so that no trial sees what an earlier one left in its globals."""

    def __init__(self) -> None:
        self._path, self._foreign = list(sys.path), set(sys.modules)
        self._folder = Path()

    def run(self, function: str) -> tuple[Any, str]:
        """Calls FILE:NAME. Returns its result, and a hash of the file and of those that it imported from its folder."""
        for name in self._neighbours():
            del sys.modules[name]
        file, _, name = function.rpartition(":")
        path = Path(file).absolute()
        try:
            source = path.read_bytes()
        except OSError as error:
            raise Mistake(f"can't read {file}: {error.strerror}") from None
        self._folder = path.parent
        sys.path[:], sys.argv[:], sys.dont_write_bytecode = [str(path.parent), *self._path], [file], True

        spec = spec_from_file_location(f"{path.stem}_of_task" if path.stem in sys.modules else path.stem, path)
        assert spec
        sys.modules[spec.name] = module = module_from_spec(spec)
        call(exec, call(compile, source, path, "exec", dont_inherit=True), vars(module))
        if not callable(found := getattr(module, name, None)):
            raise Mistake(f"{file} has no function {name}")
        result = call(found)
        digests = sorted(hashlib.sha256(each.read_bytes()).digest() for each in set(self._neighbours().values()))
        return result, hashlib.sha256(b"".join([source, *digests])).hexdigest()

    def _neighbours(self) -> dict[str, Path]:
        if not self._folder.is_absolute():
            return {}
        # Asking a lazy module for an attribute would load it.
        modules = {name: sys.modules[name] for name in sys.modules.keys() - self._foreign}
        files = {name: getattr(module, "__dict__", {}).get("__file__") for name, module in modules.items()}
        paths = {name: Path(file) for name, file in files.items() if isinstance(file, str) and file.endswith(".py")}
        return {name: path for name, path in paths.items() if self._is_neighbour(path)}

    def _is_neighbour(self, path: Path) -> bool:
        installed = path.is_relative_to(Path(traceback.__file__).parent) or not _INSTALL_FOLDERS.isdisjoint(path.parts)
        return path.is_relative_to(self._folder) and not installed

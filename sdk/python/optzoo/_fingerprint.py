"""Tells when a plugin's code has changed, so that stored results are not reused.

The host hashes only the file that it starts, which may import the rule, or be a mere launcher made by pip.
"""

import inspect
import sys
import sysconfig
import zlib
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

INSTALL_FOLDERS = frozenset({"site-packages", "dist-packages"})


def fingerprint(version: int, classes: Iterable[type]) -> int:
    """Covers the version, the classes' files, and each imported file that is not installed."""
    files = {*_own_files(), *(file for cls in classes for file in _source(cls.__module__))}
    # Only content counts, so a plugin that is moved keeps its results.
    return zlib.crc32(repr((version, sorted(map(_checksum, files)))).encode())


@cache
def _own_files() -> list[Path]:
    standard_library = sysconfig.get_path("stdlib")
    files = (file for name in list(sys.modules) for file in _source(name))
    return [
        file for file in files if INSTALL_FOLDERS.isdisjoint(file.parts) and not file.is_relative_to(standard_library)
    ]


def _source(module: str) -> Iterator[Path]:
    # Asking a lazy module for an attribute would load it.
    file = inspect.getattr_static(sys.modules.get(module), "__file__", None)
    if isinstance(file, str):
        yield Path(file)


@cache
def _checksum(file: Path) -> int:
    return zlib.crc32(file.read_bytes()) if file.is_file() else 0

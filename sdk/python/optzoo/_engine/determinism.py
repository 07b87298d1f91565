"""Asks a GPU for deterministic algorithms. An operation that has none gets a warning, wherever it first runs."""

import re
import warnings
from collections.abc import Callable
from typing import Any

import torch

_COMPLAINT = re.compile(r"(.+?) (does not have a deterministic implementation|defaults to a non-deterministic)")
_SHOW_WARNING = warnings.showwarning


def _applies(device: torch.device) -> bool:
    return device.type == "cuda"  # on a CPU it would only cost a second of imports


def ask_for_determinism(device: torch.device) -> None:
    if _applies(device):
        torch.use_deterministic_algorithms(True, warn_only=True)
        torch.utils.deterministic.fill_uninitialized_memory = False  # type: ignore[attr-defined]
        torch.backends.cuda.enable_cudnn_sdp(False)  # as the strict mode would


class Determinism:
    """Collects one trial's warnings, whatever filters a user's file has set."""

    def __init__(self, device: torch.device) -> None:
        self.warnings: list[str] = []
        self._tries_strictly = _applies(device)
        if self._tries_strictly:
            warnings.filterwarnings("always", _COMPLAINT.pattern)
            warnings.showwarning = self._hear

    def differentiate(self, backward: Callable[[], None], forward_again: Callable[[], None]) -> None:
        """Attention's backward pass is deterministic only in the strict mode, in which other operations may raise."""
        if self._tries_strictly:
            torch.use_deterministic_algorithms(True)
            try:
                return backward()
            except RuntimeError as error:
                if not self._note(error):
                    raise
            finally:
                torch.use_deterministic_algorithms(True, warn_only=True)
            self._tries_strictly = False
            forward_again()  # since part of its graph may have been freed
        return backward()

    def _hear(self, message: Warning | str, *where: Any, **more: Any) -> None:
        if not self._note(message):
            _SHOW_WARNING(message, *where, **more)

    def _note(self, message: object) -> bool:
        if not (found := _COMPLAINT.match(str(message))):
            return False
        warning = f"its bits will not repeat: PyTorch has no deterministic {found[1]}"
        if warning not in self.warnings:
            self.warnings.append(warning)
        return True

"""One of engine_overhead's problems as a user's project: a Dataset, dict batches and a loss function."""

from pathlib import Path
from typing import Any

import torch
import torch_speed
from torch import Tensor, nn

_TASK = """loss = "project.py:loss"
batch = {batch}
data = {{ torch = "project.py:load", workers = 0 }}
model.torch = "project.py:build"
"""
_PROJECT = """import sys, torch
sys.path.insert(0, {peer!r})
import engine_overhead, own_loss_task
project = own_loss_task.Project(engine_overhead.problem({task!r}, "cpu", {memory_format}), {memory_format})
build, load, loss = project.build, project.load, project.loss
"""


class Project:
    def __init__(self, problem: torch_speed.Problem, memory_format: torch.memory_format) -> None:
        self._model, self._x, self._y, self._loss = problem
        self._format = memory_format if self._x.ndim == 4 else torch.contiguous_format

    def build(self) -> nn.Module:
        return self._model

    def load(self) -> dict[str, Any]:
        return {"train": [{"x": x, "y": y} for x, y in zip(self._x, self._y, strict=True)], "collate": self._collate}

    def _collate(self, examples: list[dict[str, Tensor]]) -> dict[str, Tensor]:
        batch = torch.utils.data.default_collate(examples)
        return {"x": batch["x"].contiguous(memory_format=self._format), "y": batch["y"]}

    def loss(self, model: nn.Module, batch: dict[str, Tensor]) -> Tensor:
        return self._loss(model(batch["x"]), batch["y"])


def write(folder: Path, task: str, batch: int, memory_format: torch.memory_format) -> str:
    """Returns the path of a task file. No process reads ahead, as it would take a core that the plain loop keeps."""
    folder.mkdir()
    peer = str(Path(__file__).resolve().parent)
    (folder / "project.py").write_text(_PROJECT.format(peer=peer, task=task, memory_format=memory_format))
    (folder / "task.toml").write_text(_TASK.format(batch=batch))
    return str(folder / "task.toml")

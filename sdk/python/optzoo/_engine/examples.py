"""A task's examples on the device, from which a batch is made of row numbers, crops and flips."""

from typing import Any

import torch
from torch import Tensor

from .link import Link, fetch
from .padding import NO_LABEL


class Examples:
    """Holds a data.Stored of the host's."""

    def __init__(self, link: Link, device: torch.device, stored: dict[str, Any]) -> None:
        def array(name: str, dtype: torch.dtype = torch.float32) -> Tensor:
            return link.array(stored[name], device, dtype)

        self._inputs, self._targets, self._levels = array("Inputs"), array("Targets"), array("Levels")
        self._pixels, self._tokens = array("Pixels", torch.uint8), array("Tokens", torch.uint8)
        self._input_width, self._target_width = stored["InputWidth"], stored["TargetWidth"]
        self._shape, self._interleaved = stored["Shape"], stored["Interleaved"]
        self.lack_labels = bool(fetch((self._targets == NO_LABEL).any()))

    def batch(self, choices: Tensor, augmented: bool) -> tuple[Tensor, Tensor]:
        """Returns inputs and targets, a row for each of the host's data.Choice."""
        rows = choices[:, 0]
        if len(self._tokens):
            windows = self._tokens.unfold(0, self._input_width + 1, 1)[rows].float()
            return windows[:, :-1], windows[:, 1:]
        if len(self._pixels):
            inputs = self._pictures(choices, augmented)
        else:
            inputs = self._inputs.view(-1, self._input_width).index_select(0, rows)
        if len(self._targets):
            return inputs, self._targets.view(-1, self._target_width).index_select(0, rows)
        return inputs, inputs

    def _pictures(self, choices: Tensor, augmented: bool) -> Tensor:
        channels, height, width = self._shape
        pixels = self._pixels.view(-1, self._input_width).index_select(0, choices[:, 0])
        if self._interleaved:
            pixels = pixels.view(-1, height, width, channels)
        else:
            pixels = pixels.view(-1, channels, height, width).movedim(1, 3)
        if augmented:
            pixels = _crop_and_flip(pixels, choices)
        places = pixels.int()
        if channels > 1:
            places += torch.arange(0, len(self._levels), 256, dtype=torch.int32, device=places.device)
        if not self._interleaved:
            places = places.movedim(3, 1)
        return self._levels.index_select(0, places.flatten()).view(len(choices), -1)


def _crop_and_flip(pixels: Tensor, choices: Tensor) -> Tensor:
    count, height, width, _ = pixels.shape
    _, down, right, flip = choices.unsqueeze(2).unbind(1)
    example, y, x = (torch.arange(n, device=pixels.device) for n in (count, height, width))
    y, x = y + down, torch.where(flip > 0, width - 1 - x, x) + right
    within_y, within_x = y.clamp(0, height - 1), x.clamp(0, width - 1)
    shown = (y == within_y)[:, :, None] & (x == within_x)[:, None, :]
    return pixels[example[:, None, None], within_y[:, :, None], within_x[:, None, :]] * shown[..., None]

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
        if len(self._pixels):
            channels, byte = self._shape[0], torch.arange(self._input_width, dtype=torch.int32, device=device)
            channel = byte % channels if self._interleaved else byte // (self._input_width // channels)
            self._first_levels = 256 * channel
            """For each byte of an image, where its channel's levels start."""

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
        if augmented:
            pixels = self._cropped_and_flipped(choices)
        else:
            pixels = self._pixels.view(-1, self._input_width).index_select(0, choices[:, 0])
        places = pixels.int().add_(self._first_levels)
        return self._levels.index_select(0, places.flatten()).view(len(choices), -1)

    def _cropped_and_flipped(self, choices: Tensor) -> Tensor:
        """Picks whole lines, and then bytes within them, which is far faster than indexing each pixel."""
        channels, height, width = self._shape
        planes, depth = (1, channels) if self._interleaved else (channels, 1)
        row, down, right, flip = choices.long().view(-1, 4, 1, 1).unbind(1)
        plane, y, x, byte = (torch.arange(n, device=choices.device) for n in (planes, height, width, depth))
        y, x = y + down, torch.where(flip > 0, width - 1 - x, x) + right
        within_y, within_x = y.clamp(0, height - 1), x.clamp(0, width - 1)

        lines = (row * planes + plane[:, None]) * height + within_y
        pixels = self._pixels.view(-1, width * depth).index_select(0, lines.flatten()).view(*lines.shape, -1)
        columns = (within_x[..., None] * depth + byte).view(len(choices), 1, 1, -1)
        pixels = pixels.gather(3, columns.expand_as(pixels))
        pixels.mul_((y == within_y)[..., None].byte())
        pixels.mul_((x == within_x)[..., None].expand(-1, -1, -1, depth).reshape(columns.shape).byte())
        return pixels.view(len(choices), -1)

"""Modules with all that a user's may have, for the tests of the PyTorch engine."""

import torch
from torch import Tensor, nn


class Tangle(nn.Module):
    """Reads a text, with tied, frozen and unused parameters, buffers, dropout, attention and an LSTM."""

    def __init__(self) -> None:
        super().__init__()
        self.head, self.table = nn.Linear(8, 7), nn.Embedding(7, 8)
        self.head.weight = self.table.weight
        self.position = nn.Parameter(torch.zeros(1, 5, 8))
        self.frozen, self.unused = nn.Linear(8, 8).requires_grad_(False), nn.Linear(2, 2)
        self.lstm, self.norm, self.twice = nn.LSTM(8, 8), nn.BatchNorm1d(8), nn.Linear(8, 8)
        self.attention = nn.TransformerEncoderLayer(8, 2, 16, dropout=0.1)
        self.register_buffer("hash", torch.tensor(2**40 + 1))

    def forward(self, tokens: Tensor) -> Tensor:
        assert self.get_buffer("hash") == 2**40 + 1
        x = self.frozen(self.table(tokens) + self.position).transpose(0, 1)  # positions first
        x = self.attention(x + self.lstm(x)[0])
        x = self.twice(self.twice(x).relu_())
        logits: Tensor = self.head(self.norm(x.permute(1, 2, 0)).mT)
        return logits / 4


def text() -> dict[str, tuple[Tensor, Tensor]]:
    x = torch.randint(7, (12, 5))
    return {"train": (x, (x + 1) % 7)}


class Gain(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.gain = nn.Parameter(torch.ones(1, 4, 1, 1))

    def forward(self, x: Tensor) -> Tensor:
        return x * self.gain


def pictorial() -> nn.Module:
    """Has every kind of convolution, and is a chain."""
    return nn.Sequential(
        nn.Sequential(nn.Conv2d(2, 4, (2, 3), padding="same", padding_mode="reflect"), nn.ReLU(inplace=True)),
        nn.Conv2d(4, 4, 3, padding=1, groups=2),
        Gain(),
        nn.Conv2d(4, 3, 2, stride=(1, 2), dilation=2, bias=False),
        nn.Flatten(2),
        nn.Conv1d(3, 2, 3),
        nn.Tanh(),
        nn.Flatten(),
        nn.LazyLinear(3),
    )


def pictures() -> dict[str, tuple[Tensor, Tensor]]:
    x = torch.randn(12, 2, 6, 5)
    return {"train": (x, x[:, 0, 0, :3].argmax(1))}


def twin() -> nn.Module:
    """Is the model of the conformance task conv-batchnorm."""
    images = nn.Conv2d(2, 4, 3, padding=1), nn.BatchNorm2d(4), nn.ReLU(), nn.AvgPool2d(2), nn.Flatten()
    return nn.Sequential(*images, nn.Linear(36, 6), nn.BatchNorm1d(6), nn.Tanh(), nn.Linear(6, 3))

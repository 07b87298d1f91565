"""Small models of the kinds that people train, each with data. A task file can name any function here."""

from collections.abc import Callable
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.parametrizations import weight_norm

Data = dict[str, tuple[Tensor, Tensor]]

EXAMPLES, TOKENS, CONTEXT, WIDTH, EXPERTS = 12, 7, 5, 8, 3


def _bare(*shape: int) -> nn.Parameter:
    return nn.Parameter(0.3 * torch.randn(shape))


class ViT(nn.Module):
    """Has a class token, a bare position table, and PyTorch's own attention. Its head is declared first."""

    def __init__(self) -> None:
        super().__init__()
        self.token, self.position = _bare(1, 1, WIDTH), _bare(1, 5, WIDTH)
        self.head, self.patches = nn.Linear(WIDTH, 3), nn.Conv2d(2, WIDTH, 2, 2)
        self.encoder = nn.TransformerEncoderLayer(WIDTH, 2, 16, dropout=0, batch_first=True, norm_first=True)

    def forward(self, images: Tensor) -> Tensor:
        x = torch.cat([self.token.expand(len(images), -1, -1), self.patches(images).flatten(2).mT], 1)
        logits: Tensor = self.head(self.encoder(x + self.position)[:, 0])
        return logits


class UNet(nn.Module):
    """Has a skip connection, a depthwise convolution, and transposed ones, of which one is the output layer."""

    def __init__(self) -> None:
        super().__init__()
        self.stem, self.norm = nn.Conv2d(2, 4, 3, 2, 1), nn.BatchNorm2d(4)
        self.down, self.depthwise = nn.Conv2d(4, 6, 2, 2), nn.Conv2d(6, 6, 3, padding=1, groups=6)
        self.up, self.out = nn.ConvTranspose2d(6, 4, 2, 2), nn.ConvTranspose2d(8, 2, 3, 2, 1, output_padding=1)

    def forward(self, images: Tensor) -> Tensor:
        skip = self.norm(self.stem(images)).relu_()
        x = self.up(self.depthwise(self.down(skip).tanh()).tanh()).tanh()
        restored: Tensor = self.out(torch.cat([x, skip], 1))
        return restored


def wave_net() -> nn.Module:
    """Is one-dimensional, with a dilation, groups, and a weight that is computed from two parameters."""
    return nn.Sequential(
        nn.Conv1d(2, 6, 3, padding="same", padding_mode="circular"),
        nn.Tanh(),
        nn.Conv1d(6, 6, 2, padding=1, dilation=2, groups=2),
        nn.Tanh(),
        weight_norm(nn.Conv1d(6, 4, 1)),
        nn.Tanh(),
        nn.Conv1d(4, 2, 3, padding=1),
    )


def video_net() -> nn.Module:
    """Is three-dimensional, with a norm whose scale has four sides."""
    return nn.Sequential(
        nn.Conv3d(2, 4, (2, 3, 2), padding=(0, 1, 0)),
        nn.LayerNorm([4, 2, 4, 3]),
        nn.Conv3d(4, 3, 2, stride=(1, 2, 1)),
        nn.Tanh(),
        nn.Flatten(),
        nn.Linear(12, 3),
    )


class GPT(nn.Module):
    """Has a complex rotary table, and a layer that keeps its weight as inputs × outputs, as GPT-2's do."""

    rotary: Tensor

    def __init__(self, tied: bool) -> None:
        super().__init__()
        self.table, self.position = nn.Embedding(TOKENS, WIDTH), nn.Embedding(CONTEXT, WIDTH)
        self.norm, self.qkv, self.proj = nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)
        self.up, self.up_bias, self.down = _bare(WIDTH, 16), _bare(16), nn.Linear(16, WIDTH)
        self.head = nn.Linear(WIDTH, TOKENS, bias=False)
        if tied:
            self.head.weight = self.table.weight
        angles = torch.arange(CONTEXT).outer(torch.logspace(0, -1, WIDTH // 2))
        self.register_buffer("rotary", torch.polar(torch.ones_like(angles), angles))

    def _rotated(self, x: Tensor) -> Tensor:
        return torch.view_as_real(torch.complex(*x.chunk(2, 2)) * self.rotary).flatten(2)

    def forward(self, tokens: Tensor) -> Tensor:
        x = self.table(tokens) + self.position(torch.arange(CONTEXT, device=tokens.device))
        q, k, v = self.qkv(self.norm(x)).chunk(3, 2)
        x = x + self.proj(F.scaled_dot_product_attention(self._rotated(q), self._rotated(k), v, is_causal=True))
        x = x + self.down(F.gelu(torch.addmm(self.up_bias, x.flatten(0, 1), self.up))).view_as(x)
        logits: Tensor = self.head(x)
        return logits


def tied_gpt() -> nn.Module:
    return GPT(tied=True)


def untied_gpt() -> nn.Module:
    return GPT(tied=False)


class StackedExperts(nn.Module):
    """Keeps all experts in bare tensors, and has a bare table that is also its head."""

    def __init__(self) -> None:
        super().__init__()
        self.table, self.router = _bare(TOKENS, WIDTH), _bare(EXPERTS, WIDTH)
        self.up, self.up_bias, self.down = _bare(EXPERTS, WIDTH, 6), _bare(EXPERTS, 1, 6), _bare(EXPERTS, WIDTH, 6)

    def forward(self, tokens: Tensor) -> Tensor:
        x = self.table[tokens]
        hidden = (x[:, None] @ self.up + self.up_bias).tanh()
        answers = torch.einsum("beth,edh->bted", hidden, self.down)
        return (x + (F.linear(x, self.router).softmax(2)[..., None] * answers).sum(2)) @ self.table.T


class RoutedExperts(nn.Module):
    """Gives each expert only the tokens that choose it, and skips one that has none."""

    def __init__(self) -> None:
        super().__init__()
        self.table, self.router = nn.Embedding(TOKENS, WIDTH), nn.Linear(WIDTH, EXPERTS)
        self.experts = nn.ModuleList(nn.Linear(WIDTH, WIDTH) for _ in range(EXPERTS))
        self.head = nn.Linear(WIDTH, TOKENS)

    def forward(self, tokens: Tensor) -> Tensor:
        x = self.table(tokens)
        share, choice = self.router(x).softmax(2).max(2)
        mixed = torch.zeros_like(x)
        for index, expert in enumerate(self.experts):
            if (chosen := choice == index).any():
                mixed[chosen] = expert(x[chosen]).tanh()
        logits: Tensor = self.head(x + share[..., None] * mixed)
        return logits


class Recurrent(nn.Module):
    """Is an LSTM of two layers that learns its first state."""

    def __init__(self) -> None:
        super().__init__()
        self.start, self.lstm, self.head = _bare(2, 1, 4), nn.LSTM(2, 4, 2), nn.Linear(4, 2)

    def forward(self, waves: Tensor) -> Tensor:
        start = self.start.repeat(1, len(waves), 1)
        states, _ = self.lstm(waves.permute(2, 0, 1), (start, torch.zeros_like(start)))
        outputs: Tensor = self.head(states).permute(1, 2, 0)
        return outputs


class Perceiver(nn.Module):
    """Has learned queries, cross-attention, a frozen layer with a low-rank adapter, and two heads."""

    def __init__(self) -> None:
        super().__init__()
        self.queries, self.reader = _bare(2, WIDTH), nn.Linear(2, WIDTH)
        self.attention = nn.MultiheadAttention(WIDTH, 2, batch_first=True)
        self.frozen, self.narrow, self.widen = nn.Linear(WIDTH, WIDTH), _bare(2, WIDTH), _bare(WIDTH, 2)
        self.left, self.right = nn.Linear(WIDTH, 6), nn.Linear(WIDTH, 6)
        self.frozen.requires_grad_(False)

    def forward(self, waves: Tensor) -> Tensor:
        read = self.reader(waves.mT)
        x, _ = self.attention(self.queries.expand(len(waves), -1, -1), read, read)
        x = (self.frozen(x) + x @ self.narrow.T @ self.widen.T).tanh()
        return torch.stack([self.left(x[:, 0]), self.right(x[:, 1])], 1)


def text() -> Data:
    x = torch.randint(TOKENS, (EXAMPLES, CONTEXT))
    return {"train": (x, (x + 1) % TOKENS)}


def _labelled(*shape: int) -> Data:
    x = torch.randn(EXAMPLES, *shape)
    return {"train": (x, x.flatten(1)[:, :3].argmax(1))}


def _mirrored(*shape: int) -> Data:
    x = torch.randn(EXAMPLES, *shape)
    return {"train": (x, x.flip(1).tanh())}


def labelled_images() -> Data:
    return _labelled(2, 4, 4)


def labelled_videos() -> Data:
    return _labelled(2, 3, 4, 4)


def image_pairs() -> Data:
    return _mirrored(2, 4, 4)


def wave_pairs() -> Data:
    return _mirrored(2, 6)


class Architecture(NamedTuple):
    build: Callable[[], nn.Module]
    load: Callable[[], Data]
    loss: str

    def task(self) -> str:
        """Returns the text of a task file."""
        data, model = (f"torch = '{__file__}:{function.__name__}'" for function in (self.load, self.build))
        return f'loss = "{self.loss}"\nbatch = {EXAMPLES}\n[data]\n{data}\n[model]\n{model}\n'


ARCHITECTURES = {
    "vit": Architecture(ViT, labelled_images, "cross_entropy"),
    "unet": Architecture(UNet, image_pairs, "mse"),
    "wave-net": Architecture(wave_net, wave_pairs, "mse"),
    "video-net": Architecture(video_net, labelled_videos, "cross_entropy"),
    "tied-gpt": Architecture(tied_gpt, text, "cross_entropy"),
    "untied-gpt": Architecture(untied_gpt, text, "cross_entropy"),
    "stacked-experts": Architecture(StackedExperts, text, "cross_entropy"),
    "routed-experts": Architecture(RoutedExperts, text, "cross_entropy"),
    "lstm": Architecture(Recurrent, wave_pairs, "mse"),
    "perceiver": Architecture(Perceiver, wave_pairs, "mse"),
}

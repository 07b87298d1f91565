"""The layers of a text's model, under the names that their weights have in optzoo."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class Embedding(nn.Module):
    def __init__(self, vocabulary: int, context: int, width: int, positions: bool = True) -> None:
        super().__init__()
        self.token = nn.Embedding(vocabulary, width)
        self.position = nn.Embedding(context, width) if positions else None

    def forward(self, tokens: Tensor) -> Tensor:
        return self.token.weight[tokens] + (0 if self.position is None else self.position.weight)


def rope(x: Tensor) -> Tensor:
    """On [examples, positions, heads, channels]. Channels i and n + i are one complex number, which turns."""
    n = x.shape[-1] // 2
    angles = torch.outer(torch.arange(x.shape[1]), 10000 ** (-torch.arange(n) / n))[:, None]
    turned = torch.complex(x[..., :n], x[..., n : 2 * n]) * torch.exp(1j * angles)
    return torch.cat([turned.real, turned.imag, x[..., 2 * n :]], -1)


class Transformer(nn.Module):
    """Attention is written out, since PyTorch's fused kernel has no second derivative."""

    def __init__(
        self,
        width: int,
        heads: int,
        norm: str = "layer",
        mlp: str = "gelu",
        position: str = "none",
        qk_norm: bool = False,
        hidden: int = 0,
        init: str = "uniform",
    ) -> None:
        super().__init__()
        self.heads, self.mlp, self.position, self.qk_norm = heads, mlp, position, qk_norm
        hidden = hidden or {"gelu": 4 * width, "swiglu": 32 * math.ceil(int(8 * width / 3) / 32)}[mlp]
        make_norm = nn.RMSNorm if norm == "rms" else nn.LayerNorm
        self.norm1 = make_norm(width, eps=1e-5)
        self.qkv = nn.Linear(width, 3 * width, bias=False)
        self.proj = nn.Linear(width, width, bias=False)
        self.norm2 = make_norm(width, eps=1e-5)
        self.up = nn.Linear(width, {"gelu": hidden, "swiglu": 2 * hidden}[mlp], bias=False)
        self.down = nn.Linear(hidden, width, bias=False)
        if init == "zero":
            nn.init.zeros_(self.proj.weight)
            nn.init.zeros_(self.down.weight)

    def activate(self, x: Tensor) -> Tensor:
        if self.mlp == "gelu":
            return F.gelu(x, approximate="tanh")
        gate, value = x.chunk(2, -1)
        return F.silu(gate) * value

    def attend(self, qkv: Tensor) -> Tensor:
        examples, context = qkv.shape[:2]
        q, k, v = torch.unbind(qkv.view(examples, context, 3, self.heads, -1), 2)
        if self.qk_norm:
            q, k = (F.rms_norm(x, [x.shape[-1]], eps=1e-5) for x in (q, k))
        if self.position == "rope":
            q, k = rope(q), rope(k)
        scores = torch.einsum("nqhd,nkhd->nhqk", q, k) / math.sqrt(q.shape[-1])
        future = torch.ones(context, context, dtype=torch.bool).triu(1)
        return torch.einsum("nhqk,nkhd->nqhd", scores.masked_fill(future, -math.inf).softmax(-1), v).flatten(2)

    def forward(self, x: Tensor) -> Tensor:
        x = x + self.proj(self.attend(self.qkv(self.norm1(x))))
        return torch.add(x, self.down(self.activate(self.up(self.norm2(x)))))

"""A task's `layers` in PyTorch, with their parameters in the native engine's order. The host has checked them."""

import math
import warnings
from collections.abc import Callable, Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .casts import uncast

Settings = dict[str, str]

_GRAVITY, _FRICTION, _HORIZON, _SPEED_WEIGHT = 10, 0.01, 2, 0.1
_WIDEST_VECTOR = 16
_NORM_EPSILON, _ROTARY_BASE, _HIDDEN_MULTIPLE = 1e-5, 10000, 32


class BatchNorm(nn.Module):
    """Unlike PyTorch's own, it counts no batches, and bears a batch of one value."""

    mean: Tensor
    variance: Tensor

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.weight, self.bias = nn.Parameter(torch.ones(channels)), nn.Parameter(torch.zeros(channels))
        self.register_buffer("mean", torch.zeros(channels))
        self.register_buffer("variance", torch.ones(channels))

    def forward(self, x: Tensor) -> Tensor:
        if self.training and x.numel() == len(self.mean):
            self.mean.lerp_(x.detach().flatten().float(), 0.1)
            return 0 * x + self.bias.view_as(x)
        return F.batch_norm(x, self.mean, self.variance, self.weight, self.bias, self.training)


class Convolution(nn.Conv2d):
    """A narrow 1×1 filter with a stride picks its pixels first.

    Under AVX2 with channels last, PyTorch 2.10's own gradient of one is wrong, and can corrupt the heap.
    """

    def _conv_forward(self, input: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        stride, pad = self.stride[0], int(self.padding[0])
        if self.kernel_size != (1, 1) or stride == 1 or self.in_channels >= _WIDEST_VECTOR:
            return F.conv2d(input, weight, bias, stride, pad)
        return F.conv2d(F.pad(input, [pad] * 4)[..., ::stride, ::stride], weight, bias)


def _filters(channels: int, out: int, size: int, stride: int = 1) -> nn.Conv2d:
    return Convolution(channels, out, size, stride, size // 2, bias=False)


def _dropout(p: float) -> nn.Module:
    return nn.Dropout(p) if p else nn.Identity()


class Residual(nn.Module):
    def __init__(self, channels: int, out: int, stride: int) -> None:
        super().__init__()
        self.conv1, self.bn1 = _filters(channels, out, 3, stride), BatchNorm(out)
        self.conv2, self.bn2 = _filters(out, out, 3), BatchNorm(out)
        reshapes = stride != 1 or channels != out
        self.downsample = nn.Sequential(_filters(channels, out, 1, stride), BatchNorm(out)) if reshapes else None

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = self.bn2(self.conv2(self.bn1(self.conv1(x)).relu_()))
        return y.add_(self.downsample(x) if self.downsample else x).relu_()


class PreactivatedResidual(nn.Module):
    def __init__(self, channels: int, out: int, stride: int, dropout: float) -> None:
        super().__init__()
        self.bn1, self.conv1 = BatchNorm(channels), _filters(channels, out, 3, stride)
        self.bn2, self.dropout, self.conv2 = BatchNorm(out), _dropout(dropout), _filters(out, out, 3)
        self.downsample = _filters(channels, out, 1, stride) if stride != 1 or channels != out else None

    def forward(self, x: Tensor) -> Tensor:
        a = self.bn1(x).relu_()
        y: Tensor = self.conv2(self.dropout(self.bn2(self.conv1(a)).relu_()))
        return y.add_(self.downsample(a) if self.downsample else x)


class Embedding(nn.Module):
    def __init__(self, tokens: int, positions: int, width: int) -> None:
        super().__init__()
        self.token = nn.Embedding(tokens, width)
        self.position = nn.Embedding(positions, width) if positions else None

    def forward(self, x: Tensor) -> Tensor:
        # A plugin can give a stage any input.
        rows = x.long().clamp(0, self.token.num_embeddings - 1)
        y = F.embedding(rows, self.token.weight)
        return y if self.position is None else y + self.position.weight


def _rotate(x: Tensor) -> Tensor:
    """RoPE, on [..., positions, channels]. An odd last channel stays as it is."""
    positions, pairs = x.shape[-2], x.shape[-1] // 2
    frequencies = _ROTARY_BASE ** (-torch.arange(pairs, device=x.device) / pairs)
    angles = torch.arange(positions, device=x.device)[:, None] * frequencies
    cos, sin = angles.cos(), angles.sin()
    a, b, rest = x.tensor_split([pairs, 2 * pairs], -1)
    return torch.cat([a * cos - b * sin, a * sin + b * cos, rest], -1)


class Transformer(nn.Module):
    def __init__(self, width: int, heads: int, dropout: float, settings: Settings) -> None:
        super().__init__()
        self.heads, self.dropout = heads, _dropout(dropout)
        self.gated, self.rotary = settings.get("mlp") == "swiglu", settings.get("position") == "rope"
        self.qk_norm = settings.get("qk_norm") == "true"
        norm = nn.RMSNorm if settings.get("norm") == "rms" else nn.LayerNorm
        usual = math.ceil(8 * width // 3 / _HIDDEN_MULTIPLE) * _HIDDEN_MULTIPLE if self.gated else 4 * width
        hidden = int(settings.get("hidden", usual))
        self.norm1 = norm(width, _NORM_EPSILON)
        self.qkv, self.proj = nn.Linear(width, 3 * width, bias=False), nn.Linear(width, width, bias=False)
        self.norm2 = norm(width, _NORM_EPSILON)
        self.up = nn.Linear(width, 2 * hidden if self.gated else hidden, bias=False)
        self.down = nn.Linear(hidden, width, bias=False)

    def _embed(self, x: Tensor) -> Tensor:
        """Prepares queries or keys."""
        if self.qk_norm:
            x = F.rms_norm(x, [x.shape[-1]], eps=_NORM_EPSILON)
        return _rotate(x) if self.rotary else x

    def _activate(self, x: Tensor) -> Tensor:
        if not self.gated:
            return F.gelu(x, approximate="tanh")
        gate, value = x.chunk(2, -1)
        return F.silu(gate) * value

    def forward(self, x: Tensor) -> Tensor:
        q, k, v = self.qkv(self.norm1(x)).unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        q, k = self._embed(q), self._embed(k)
        attended = F.scaled_dot_product_attention(q, k, v, is_causal=True).transpose(1, 2).flatten(2)
        x = x + self.dropout(self.proj(attended))
        return x.add(self.dropout(self.down(self._activate(self.up(self.norm2(x))))))


class _Free(nn.Module):
    """Has free parameters, as the bias of a layer without inputs. They then have signals, like any layer's."""

    def __init__(self, count: int) -> None:
        super().__init__()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # that there are no weights to draw
            self.layer = nn.Linear(0, count)

    def free(self, x: Tensor) -> Sequence[Tensor]:
        with uncast(x.device):  # autocast would round the bias
            values: Tensor = self.layer(x.flatten(1)[:, :0])
        return values.double().unbind(1)


class Rosenbrock(_Free):
    def forward(self, x: Tensor) -> Tensor:
        a, b = self.free(x)
        return (torch.stack([1 - a, 10 * (b - a * a)], 1) * math.sqrt(2)).float()


class Swing(_Free):
    """One time step of the pendulum. The last scales its outputs, so that their mean square is the cost."""

    def __init__(self, time: int, steps: int) -> None:
        super().__init__(1)
        self.dt, self.last = _HORIZON / steps, time == steps - 1

    def forward(self, x: Tensor) -> Tensor:
        (torque,), (angle, speed) = self.free(x), x.double().unbind(1)
        angle, speed = angle + self.dt * speed, speed + self.dt * (torque - _GRAVITY * angle.sin() - _FRICTION * speed)
        if self.last:
            angle, speed = math.sqrt(2) * (angle - math.pi), math.sqrt(2 * _SPEED_WEIGHT) * speed
        return torch.stack([angle, speed], 1).float()


def _layer(kind: str, settings: Settings, shape: Sequence[int], vocabulary: int) -> nn.Module:
    """Makes a layer for examples of that shape."""

    def whole(key: str, default: int = 0) -> int:
        return int(settings.get(key, default))

    out, size, bias = whole("out"), whole("size"), settings.get("bias") != "false"
    dropout = float(settings.get("dropout", 0))
    kinds: dict[str, Callable[[], nn.Module]] = {
        "linear": lambda: nn.Linear(shape[-1], out, bias),
        "conv": lambda: Convolution(shape[0], out, size, whole("stride", 1), whole("pad"), bias=bias),
        "residual": lambda: (
            PreactivatedResidual(shape[0], out, whole("stride", 1), dropout)
            if settings.get("preact") == "true"
            else Residual(shape[0], out, whole("stride", 1))
        ),
        "batchnorm": lambda: BatchNorm(shape[0]),
        "maxpool": lambda: nn.MaxPool2d(size, whole("stride", size)),
        "avgpool": lambda: nn.AvgPool2d(size, whole("stride", size)),
        "globalpool": lambda: nn.AdaptiveAvgPool2d(1),
        "flatten": lambda: nn.Identity() if vocabulary else nn.Flatten(),
        "dropout": lambda: _dropout(float(settings.get("p", 0.5))),
        "relu": nn.ReLU,
        "tanh": nn.Tanh,
        "sigmoid": nn.Sigmoid,
        "rosenbrock": lambda: Rosenbrock(2),
        "pendulum": lambda: nn.Sequential(*(Swing(time, whole("steps")) for time in range(whole("steps")))),
        "embedding": lambda: Embedding(vocabulary, 0 if settings.get("positions") == "false" else shape[0], out),
        "transformer": lambda: Transformer(shape[-1], whole("heads"), dropout, settings),
        "layernorm": lambda: nn.LayerNorm(shape[-1]),
        "rmsnorm": lambda: nn.RMSNorm(shape[-1], _NORM_EPSILON),
        "gelu": lambda: nn.GELU("tanh"),
    }
    return kinds[kind]()


@torch.no_grad()
def build(layers: Sequence[tuple[str, Settings]], shape: Sequence[int], vocabulary: int) -> nn.Sequential:
    model, x = nn.Sequential(), torch.zeros(1, *shape)
    for kind, settings in layers:
        layer = _layer(kind, settings, x.shape[1:], vocabulary)
        if isinstance(layer, nn.ReLU) and len(model):
            layer.inplace = isinstance(model[-1], nn.Linear | nn.Conv2d | BatchNorm)
        x = layer.eval()(x)
        if isinstance(layer, nn.MaxPool2d) and len(model) and isinstance(model[-1], nn.ReLU):
            model.insert(len(model) - 1, layer)  # the two commute, and the ReLU then has less to do
        else:
            model.append(layer)
    return model.train()

"""What KFAC, SOAP, Shampoo and Muon do with each kind of weight, against direct computations."""

import copy
import math

import pytest
import torch
import torch.nn.functional as F
from architectures import ARCHITECTURES
from torch import nn
from torch.utils.checkpoint import checkpoint

from optzoo._engine.network import Inlet, Network
from optzoo._engine.passes import Extra, Pass
from optzoo.torch import Optimizer

pytestmark = pytest.mark.usefixtures("own_loop")


class Bare(nn.Module):
    """Applies a function to its input and to bare parameters of some shapes."""

    def __init__(self, function, *shapes):
        super().__init__()
        self.function, self.weights = function, nn.ParameterList(torch.randn(shape) / 2 for shape in shapes)

    def forward(self, x):
        return self.function(x, *self.weights)


class Attention(nn.MultiheadAttention):
    def forward(self, x):
        return super().forward(x[:, :2], x[..., :3], x[..., 1:3])[0]


def positions_first(x, weight):
    return F.linear(x.transpose(0, 1).flatten(0, 1).tanh(), weight).view(x.shape[1], len(x), -1).transpose(0, 1)


# Each has a layer, and the shape of an example.
CONVOLUTIONS = {
    "1d": lambda: (nn.Conv1d(3, 4, 3, stride=2, padding=1), (3, 7)),
    "1d-same": lambda: (nn.Conv1d(3, 4, 2, padding="same", dilation=3), (3, 7)),
    "2d-grouped": lambda: (nn.Conv2d(4, 6, (2, 3), padding=1, groups=2, padding_mode="reflect"), (4, 3, 4)),
    "depthwise": lambda: (nn.Conv2d(3, 3, 2, groups=3), (3, 3, 3)),
    "3d": lambda: (nn.Conv3d(2, 3, (2, 3, 2), stride=(1, 1, 2), dilation=(2, 1, 1)), (2, 4, 3, 4)),
    "transposed-1d": lambda: (nn.ConvTranspose1d(3, 2, 2, stride=3, padding=2), (3, 4)),
    "transposed-2d": lambda: (nn.ConvTranspose2d(3, 4, (2, 3), 2, (0, 1), (1, 0), dilation=(2, 1)), (3, 2, 3)),
    "transposed-3d": lambda: (nn.ConvTranspose3d(2, 3, 2, 2), (2, 2, 1, 2)),
    "transposed-grouped": lambda: (nn.ConvTranspose1d(4, 6, 3, 2, groups=2, bias=False), (4, 3)),
}
PRODUCTS = {
    "linear": lambda: (Bare(lambda x, w, b: F.linear(x, weight=w, bias=b).relu_(), (3, 4), (3,)), (5, 4)),
    "from-the-left": lambda: (Bare(lambda x, w: w @ x, (3, 5)), (5, 4)),
    "halves": lambda: (Bare(lambda x, w: F.linear(x, w[:3]) * F.linear(x.sin(), w[3:]), (6, 4)), (5, 4)),
    "heads": lambda: (Bare(lambda x, w: torch.einsum("...d,dhk->...hk", x, w), (4, 2, 3)), (5, 4)),
    "implicit-einsum": lambda: (Bare(lambda x, w: torch.einsum("btd,dz", x, w), (4, 3)), (5, 4)),
    "two-views": lambda: (Bare(lambda x, w: sum((torch.cat([x, x.sin()]) @ w).tanh().chunk(2)), (4, 3)), (5, 4)),
    "repeated": lambda: (Bare(lambda x, w: torch.mul(*(x.repeat(2, 1, 1).flatten(0, 1) @ w).chunk(2)), (4, 3)), (1, 4)),
    "picked-experts": lambda: (Bare(lambda x, w: x @ w[0] + x.sin() @ w[1], (2, 4, 3)), (5, 4)),
    "expanded": lambda: (Bare(lambda x, w: x.bmm(w.expand(len(x), -1, -1)), (4, 3)), (5, 4)),
    "cast": lambda: (Bare(lambda x, w: F.linear(x.double(), w.double()).float(), (3, 4)), (5, 4)),
    "viewed-filter": lambda: (Bare(lambda x, w: F.conv1d(x, w.squeeze(1)[:, None], groups=5), (5, 1, 2)), (5, 4)),
    "positions-first": lambda: (Bare(positions_first, (3, 4)), (5, 4)),
    "checkpoint": lambda: (Bare(lambda x, w: checkpoint(F.linear, x, w, use_reentrant=False), (3, 4)), (5, 4)),
    "attention": lambda: (Attention(4, 2, kdim=3, vdim=2, batch_first=True), (5, 4)),
}
OPAQUE = {
    "also-transposed": lambda: Bare(lambda x, w: x @ w @ w.T, (4, 3)),
    "also-summed": lambda: Bare(lambda x, w: x @ w + w.sum(), (4, 3)),
    "masked": lambda: Bare(lambda x, w: x @ w.tril(), (4, 3)),
    "some-columns": lambda: Bare(lambda x, w: x @ w[:4], (6, 3)),
    "scaled": lambda: Bare(lambda x, w: torch.addmm(x[:, :3], x, w, alpha=2), (4, 3)),
    "mapped": lambda: Bare(lambda x, w: torch.vmap(lambda row: row @ w)(x), (4, 3)),
}


def surveyed(model, x):
    return Network(model, Inlet(x.shape[1:], x.dtype), x[:3], users=True)


def with_examples(name, count):
    if name in ARCHITECTURES:
        return ARCHITECTURES[name].build().eval(), ARCHITECTURES[name].load()["train"][0][:count]
    model, shape = (CONVOLUTIONS | PRODUCTS)[name]()
    return model, torch.randn(count, *shape)


def stepped(model, spec, x, y, steps=1):
    """Returns how far an optimizer moves each parameter down."""
    twin = copy.deepcopy(model)
    opt = Optimizer(twin, spec, loss="mse", steps=steps)
    for _ in range(steps):
        opt.step(x, y)
    return [(old - new).detach() for old, new in zip(model.parameters(), twin.parameters(), strict=True)]


def assert_near(got, want):
    assert torch.dist(got, want) < 2e-3 * want.norm()


@pytest.mark.filterwarnings("ignore:Using padding=")
@pytest.mark.parametrize("count", [1, 4])
@pytest.mark.parametrize("name", [*CONVOLUTIONS, *PRODUCTS, *ARCHITECTURES])
def test_inputs_and_signals_make_up_each_examples_gradient(name, count):
    model, x = with_examples(name, 4)
    network, x = surveyed(model, x), x[:count]
    made = Pass(network, network.whole, network.whole.views(network.weights()), x, 0)
    made.run(Extra.LAYERS)
    d_output = torch.randn_like(made.output)
    made.backward(d_output, of_weights=False, of_input=False, of_layers=True, last=False)
    seen = [block for block in network.blocks if block.batch_axes]
    assert seen and (name in ARCHITECTURES or seen == [block for block in network.blocks if block.is_layer])
    for i in range(count):
        flat, parameters = network.weights(), [place.tensor for place in network.whole.places]
        gradients = torch.autograd.grad(model(x)[i], parameters, d_output[i], materialize_grads=True)
        for view, gradient in zip(network.whole.views(flat), gradients, strict=True):
            view.copy_(gradient)
        for block in seen:
            a, s = (rows([block], slice(i, i + 1)).written_out() for rows in (made.layer_inputs, made.layer_signals))
            assert len(a) == block.positions
            torch.testing.assert_close((s.T @ a).flatten(), flat[block.offset : block.end], rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("name", OPAQUE)
def test_a_weight_whose_gradient_is_not_such_a_product_is_opaque(name):
    (block,) = surveyed(OPAQUE[name](), torch.randn(3, 4)).blocks
    assert block.describe()["Opaque"]


def kfac_step(A, S, G, positions, damping):
    pi, root = (A.diag().mean() / S.diag().mean()).sqrt(), math.sqrt(damping / positions)
    left, right = S + root / pi * torch.eye(len(S)), A + root * pi * torch.eye(len(A))
    return left.inverse() @ G @ right.inverse() / positions


@pytest.mark.parametrize("name", CONVOLUTIONS)
def test_kfac_has_the_factors_that_the_jacobian_gives(name):
    layer, x = with_examples(name, 6)
    output = layer(x).detach()
    y, channels = torch.randn_like(output), output.shape[1]

    def as_matrix(parameters):
        weight, *bias = parameters
        return torch.cat([weight.transpose(0, int(layer.transposed)).flatten(1), *(b[:, None] for b in bias)], 1)

    # An output's gradient in its own row of the matrix is the patch that it reads.
    rows = len(as_matrix(layer.parameters()))
    patches = [
        as_matrix(torch.autograd.grad(value, list(layer.parameters()), retain_graph=True))[channel % rows]
        for channel in range(0, channels, channels // layer.groups)
        for value in layer(x)[:, channel].flatten()
    ]
    A = torch.stack(patches).T @ torch.stack(patches) / len(patches)
    signals = (2 * (output - y) / y[0].numel()).movedim(1, -1).reshape(-1, channels)
    of_groups = [s.T @ s / len(patches) for s in signals.chunk(layer.groups, 1)]
    S = sum(of_groups) if layer.transposed else torch.block_diag(*of_groups)
    G = as_matrix(torch.autograd.grad(F.mse_loss(layer(x), y), list(layer.parameters())))

    got = as_matrix(stepped(layer, "kfac:lr=1,fisher=empirical,clip=0,damping=1e-3", x, y))
    assert_near(got, kfac_step(A, S, G, len(patches) // len(x), 1e-3))


def test_kfac_has_the_factors_of_attentions_projections():
    class SelfAttention(nn.MultiheadAttention):
        def forward(self, x):
            return super().forward(x, x, x)[0]

    layer, x, y = SelfAttention(4, 1, batch_first=True), torch.randn(6, 5, 4), torch.randn(6, 5, 4)
    projected = F.linear(x, layer.in_proj_weight, layer.in_proj_bias)
    attended = F.scaled_dot_product_attention(*projected.chunk(3, 2))
    output = layer.out_proj(attended)
    signals = torch.autograd.grad(F.mse_loss(output, y) * len(x), [projected, output])
    moves = stepped(layer, "kfac:lr=1,fisher=empirical,clip=0,damping=1e-3", x, y)
    for a, s, weight, bias in zip((x, attended.detach()), signals, moves[::2], moves[1::2], strict=True):
        a, s = F.pad(a, (0, 1), value=1).flatten(0, 1), s.flatten(0, 1)
        want = kfac_step(a.T @ a / len(a), s.T @ s / len(s), s.T @ a / len(x), 5, 1e-3)
        assert_near(torch.cat([weight, bias[:, None]], 1), want)


@pytest.mark.parametrize("spec", ["kfac:fisher=empirical", "hessian-free:iters=2"])
def test_a_compiled_module_takes_the_same_steps(spec):
    model = nn.Sequential(nn.Linear(4, 8), nn.Tanh(), nn.Linear(8, 2))
    x, y, twin = torch.randn(6, 4), torch.randn(6, 2), copy.deepcopy(model)
    for each in model, torch.compile(twin, backend="aot_eager"):
        Optimizer(each, spec, loss="mse", steps=1).step(x, y)
    torch.testing.assert_close(twin.state_dict(), model.state_dict())


# No side of a weight is longer than the others together, so that each factor has full rank.
TENSORS = {
    "1d": lambda: (nn.Conv1d(3, 4, 2, bias=False), (3, 7)),
    "3d": lambda: (nn.Conv3d(3, 4, (2, 3, 2), bias=False), (3, 3, 4, 3)),
    "transposed": lambda: (nn.ConvTranspose2d(3, 5, 2, bias=False), (3, 3, 3)),
    "stack": lambda: (Bare(lambda x, w: x @ w.mT, (2, 4, 3)), (2, 5, 3)),
}


def with_gradient(name):
    model, shape = TENSORS[name]()
    x = torch.randn(8, *shape)
    y = torch.randn_like(model(x))
    return model, x, y, torch.autograd.grad(F.mse_loss(model(x), y), list(model.parameters()))[0]


def grams(G):
    unfolded = (G.movedim(side, 0).flatten(1).double() for side in range(G.ndim))
    return [each @ each.T for each in unfolded]


def times_each_side(G, matrices):
    for matrix in matrices:
        G = torch.tensordot(G, matrix.float(), ([0], [0]))
    return G


@pytest.mark.parametrize("name", TENSORS)
def test_soap_rotates_every_side_of_a_weight(name):
    model, x, y, G = with_gradient(name)
    bases = [torch.linalg.eigh(factor).eigenvectors for factor in grams(G)]
    rotated = times_each_side(G, bases)
    # The first step only finds the bases, so the second has the same gradient.
    want = times_each_side(rotated / (rotated.abs() + 1e-3 / math.sqrt(0.05)), [basis.T for basis in bases])
    assert_near(stepped(model, "soap:lr=1,eps=1e-3,weight_decay=0", x, y, steps=2)[0], want)


@pytest.mark.parametrize(
    ("name", "block", "merged"),
    [
        ("1d", 4, (4, 3, 2)),
        ("1d", 6, (4, 6)),
        ("3d", 12, (12, 12)),
        ("transposed", 20, (3, 20)),
        ("stack", 8, (8, 3)),
    ],
)
def test_shampoo_whitens_the_merged_sides_of_a_weight(name, block, merged):
    model, x, y, G = with_gradient(name)
    decomposed = map(torch.linalg.eigh, grams(G.reshape(merged)))
    roots = [Q * (values + 1e-4) ** (-0.5 / len(merged)) @ Q.T for values, Q in decomposed]
    (got,) = stepped(model, f"shampoo:lr=1,eps=1e-4,shapes=merged,graft=none,block={block}", x, y)
    assert_near(got, times_each_side(G.reshape(merged), roots).view_as(G))


@pytest.mark.parametrize("name", TENSORS)
def test_muon_orthogonalizes_a_flattened_filter_and_each_matrix_of_a_stack(name):
    model, x, y, G = with_gradient(name)
    X = G if name == "stack" else G.flatten(1)
    scale = 1 if name == "1d" else math.sqrt(max(1, G.shape[-2] / G.shape[-1]))  # a 1-D kernel is one row
    X = X / X.norm(dim=(-2, -1), keepdim=True)
    for _ in range(5):
        A = X @ X.mT
        X = 3.4445 * X + (-4.7750 * A + 2.0315 * A @ A) @ X
    assert_near(stepped(model, "muon:lr=1,layers=all", x, y)[0], X.view_as(G) * scale)

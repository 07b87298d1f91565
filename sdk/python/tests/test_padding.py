"""Labels of −100, in the user's own loop and in tasks."""

import copy
import math

import pytest
import torch
import torch.nn.functional as F
from safetensors.torch import load_file
from torch import nn

from optzoo.torch import Optimizer

pytestmark = pytest.mark.usefixtures("warm")

HESSIAN_FREE = "hessian-free:lr=1,damping=0.1,iters=50,tolerance=1e-6"
KFAC = "kfac:lr=1,damping=0.01,clip=0,momentum=0,fisher=empirical"


@pytest.fixture(autouse=True)
def setting(bench, monkeypatch):
    monkeypatch.setenv("OPTZOO_BENCH", str(bench.program))
    torch.manual_seed(0)


class Causal(nn.Module):
    """Each position reads all before it."""

    def __init__(self):
        super().__init__()
        self.first, self.head = nn.Linear(3, 5), nn.Linear(5, 4)

    def forward(self, x):
        return self.head(self.first(x).cumsum(1).tanh())


def padded(x, y, more):
    return torch.cat([x, 9 * torch.randn(len(x), more, 3)], 1), F.pad(y, (0, more), value=-100)


def move(model, spec, batches, extra=None):
    twin = copy.deepcopy(model)
    opt = Optimizer(twin, spec, loss="cross_entropy", steps=len(batches), extra=extra)
    losses = [opt.step(x, y) for x, y in batches]
    opt.close()
    return {name: (p - model.get_parameter(name)).detach() for name, p in twin.named_parameters()}, losses


@pytest.mark.parametrize(
    "spec",
    [HESSIAN_FREE, KFAC, f"e{KFAC}", "ppm:fsd=3", "apo-lr:lr=0.3,fsd=10,interval=1", "apo-precond:fsd=10,interval=1"],
)
def test_padding_changes_no_step(spec):
    model = Causal()
    plain = [(torch.randn(16, 2, 3), torch.randint(4, (16, 2))) for _ in range(4)]
    want = move(model, spec, plain[:2], extra=plain[2:])
    longer = [padded(x, y, 4) for x, y in plain]
    got = move(model, spec, longer[:2], extra=longer[2:])
    torch.testing.assert_close(got, want, rtol=2e-3, atol=2e-5)


class Grouped(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.head = nn.Conv1d(3, 6, 1, groups=3), nn.ConvTranspose1d(6, 4, 1, groups=2)

    def forward(self, x):
        return self.head(self.first(x.mT).tanh()).mT


def test_padding_changes_no_step_of_grouped_convolutions():
    model, batch = Grouped(), (torch.randn(16, 2, 3), torch.randint(4, (16, 2)))
    got = move(model, KFAC, [padded(*batch, 4)])
    torch.testing.assert_close(got, move(model, KFAC, [batch]), rtol=2e-3, atol=2e-5)


def test_each_batch_has_its_own_padding():
    model, spec = nn.Linear(3, 4), "ppm:fsd=3"
    own, extra = [(torch.randn(16, 2, 3), torch.randint(4, (16, 2))) for _ in range(2)]
    got = move(model, spec, [padded(*own, 4)], extra=[[side.flip(1) for side in padded(*extra, 4)]])
    torch.testing.assert_close(got, move(model, spec, [own], extra=[extra]), rtol=2e-3, atol=2e-5)


def test_sampled_labels_give_the_fisher_matrix_of_the_labeled_positions():
    model, x, y = nn.Linear(3, 4), torch.randn(4000, 2, 3), torch.zeros(4000, 2, dtype=torch.int64)
    spec = KFAC.replace("empirical", "sampled")
    want, got = (move(model, spec, [batch])[0]["bias"] for batch in [(x, y), padded(x, y, 6)])
    assert torch.dist(got, want) < 0.1 * want.norm()  # two draws of 8,000 labels differ by about 3%


def test_kfac_keeps_the_inputs_of_a_prompt():
    model, x, y = Causal(), torch.randn(16, 5, 3), torch.randint(4, (16, 5))
    y[:, :2] = y[:, 4:] = -100
    hidden = model.first(x)
    loss = F.cross_entropy(model.head(hidden.cumsum(1).tanh()).mT, y)
    s = torch.autograd.grad(loss, hidden)[0][:, :4].flatten(0, 1)
    a = F.pad(x[:, :4], (0, 1), value=1).flatten(0, 1)
    A, S = a.T @ a / len(a), s.T @ s * (y >= 0).sum()
    pi = (A.diag().mean() / S.diag().mean()).sqrt()
    want = (S + 0.1 / pi * torch.eye(5)).inverse() @ s.T @ a @ (A + 0.1 * pi * torch.eye(4)).inverse()
    torch.testing.assert_close(move(model, KFAC, [(x, y)])[0]["first.weight"], -want[:, :3], rtol=1e-3, atol=1e-5)


@pytest.mark.parametrize("spec", [HESSIAN_FREE, KFAC])
def test_a_batch_without_labels_has_no_loss_and_takes_no_step(spec):
    moves, losses = move(Causal(), spec, [(torch.randn(4, 2, 3), torch.full((4, 2), -100))])
    assert losses == [0] and not any(each.any() for each in moves.values())


COUNTS_EARLY = """#!/usr/bin/env python3
import optzoo

class Mine(optzoo.Optimizer):
    name = "mine"

    def step(self, s):
        share = s.batch.labeled_share() if s.t else 1
        s.params -= share * s.gradient()

optzoo.serve(Mine())
"""


def test_a_loss_functions_labels_are_not_taken_from_the_last_step(own_loop, tmp_path):
    def loss(model, batch):
        output = model(batch[0])
        return {"loss": F.cross_entropy(output.mT, batch[1]), "output": output, "target": batch[1]}

    (plugin := tmp_path / "plugin.py").write_text(COUNTS_EARLY)
    plugin.chmod(0o755)
    batch = torch.randn(16, 2, 3), torch.randint(4, (16, 2))
    opt = Optimizer(Causal(), "mine", loss=loss, likelihood="cross_entropy", plugins=[plugin])
    opt.step(batch)
    with pytest.raises(ValueError, match="counts a batch's labels before its forward pass"):
        opt.step(padded(*batch, 4))


def write_task(folder, model, x, y):
    torch.save((x, y), folder / "data.pt")
    (folder / "m.py").write_text(
        "import torch\ndef load(): return {'train': torch.load('data.pt')}\ndef build(): return torch.nn.Linear(3, 4)\n"
    )
    (folder / "t.toml").write_text(f"loss = 'cross_entropy'\nsteps = 3\ndata.torch = 'm.py:load'\n{model}")
    return folder / "t.toml"


@pytest.mark.parametrize(
    ("model", "shape"), [("model.torch = 'm.py:build'", (300, 5)), ("model.layers = ['linear:out=4']", (300,))]
)
def test_a_task_scores_only_the_labeled_predictions(bench, tmp_path, model, shape):
    x, y = torch.randn(*shape, 3), torch.randint(4, shape)
    y[(torch.rand(shape).movedim(0, -1) < torch.linspace(0, 1, 300)).movedim(-1, 0)] = -100  # more in later batches
    result = bench.train(write_task(tmp_path, model, x, y), "kfac", "--save", tmp_path / "w")
    weights = {name.removeprefix("0."): value for name, value in load_file(tmp_path / "w").items()}
    logits, labels = F.linear(x, weights["weight"], weights["bias"])[y >= 0], y[y >= 0]
    assert math.isclose(result["train_loss"], F.cross_entropy(logits, labels), rel_tol=1e-5)
    assert math.isclose(result["train_accuracy"], (logits.argmax(1) == labels).double().mean())


def test_padding_changes_no_step_of_a_task(bench, tmp_path):
    batch, losses = (torch.randn(16, 2, 3), torch.randint(4, (16, 2))), []
    for x, y in batch, padded(*batch, 6):
        losses.append(bench.train(write_task(tmp_path, "model.torch = 'm.py:build'", x, y), HESSIAN_FREE)["train_loss"])
    assert math.isclose(*losses, rel_tol=1e-4)


def test_a_task_needs_some_labels(bench, tmp_path):
    task = write_task(tmp_path, "model.torch = 'm.py:build'", torch.randn(9, 3), torch.full((9,), -100))
    assert "every label of train is -100" in bench.run("train", task, "--opt=sgd", code=2).stderr

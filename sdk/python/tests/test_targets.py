"""Targets that don't fit their loss, or the module's output."""

import numpy as np
import pytest
import torch
from torch import nn

from optzoo._engine import targets, tensors
from optzoo.torch import Optimizer

pytestmark = pytest.mark.usefixtures("warm")


@pytest.mark.parametrize(
    ("loss", "output", "target", "fits"),
    [
        ("mse", [3, 3, 5], [3, 5], True),
        ("mse", [3, 3, 5], [5, 3], False),
        ("mse", [3, 15], [5, 3], True),
        ("mse", [3, 1], [], True),
        ("mse", [3], [1], True),
        ("mse", [3, 4], [], False),
        ("mse", [12, 2], [4, 2], True),
        ("bce", [3, 1, 4, 6], [4, 6], True),
        ("bce", [3, 2, 4, 6], [4, 6, 2], False),
        ("cross_entropy", [3, 10], [], True),
        ("cross_entropy", [3, 10, 1, 1], [], True),
        ("cross_entropy", [3, 5, 10], [], False),
        ("cross_entropy", [3, 5, 10], [5], True),
        ("cross_entropy", [15, 10], [5], True),
        ("cross_entropy", [3, 10, 5], [5], False),
        ("cross_entropy", [3, 4, 6, 10], [6, 4], False),
        ("cross_entropy", [3, 4, 6, 4], [6, 4], False),
    ],
)
def test_shapes_fit_only_if_their_axes_do(loss, output, target, fits):
    try:
        targets.check_shape(torch.Size(output), 3, target, loss)
    except ValueError as error:
        assert not fits and f"returns {output} for 3 examples, whose y is {[3, *target]}" in str(error)
    else:
        assert fits


@pytest.mark.parametrize(
    ("loss", "y", "complaint"),
    [
        ("bce", [1.0, -1.0], "y of test has -1.0 in row 1; bce takes targets from 0 to 1"),
        ("bce", [255.0, 0.0], "has 255.0 in row 0"),
        ("cross_entropy", [-100.0, -1.0], "has -1.0 in row 1; cross_entropy takes classes"),
        ("cross_entropy", [0.5, 0.5], "has 0.5 in row 0"),
        ("mse", [1.0, float("nan")], "must be finite"),
    ],
)
def test_every_splits_values_are_checked(loss, y, complaint):
    x = torch.ones(2, 3)
    with pytest.raises(ValueError, match=complaint):
        tensors.gather({"train": (x, torch.ones(2)), "test": (x, y)}, loss, 100)


def test_complex_data_is_refused():
    with pytest.raises(ValueError, match=r"y of train is torch\.complex64"):
        tensors.gather({"train": (torch.ones(2), [1j, 1])}, "mse", 100)


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ("loss = 'bce'\ndata.torch = 'm.py:load'", "bce takes targets from 0 to 1"),
        ("loss = 'mse'\ndata.torch = 'm.py:load'", "returns [3, 3, 5] for 3 examples, whose y is [3, 5, 3]"),
        ("loss = 'mse'\ndata = { train = 'd.npz', target = ['y'] }", "whose y is [3, 5, 3]"),
        ("loss = 'mse'\ndata.torch = 'm.py:load'\nmodel.input = [5, 3, 1]", "the images of"),
    ],
)
def test_a_task_refuses_them(bench, tmp_path, settings, complaint):
    x = np.random.default_rng(0).normal(size=(9, 3, 5))
    np.savez(tmp_path / "d.npz", x=x, y=x.transpose(0, 2, 1))
    (tmp_path / "m.py").write_text(
        "import numpy, torch.nn as nn\n"
        "def load(): return {'train': list(numpy.load('d.npz').values())}\n"
        "def build(): return nn.Sequential(nn.Flatten(), nn.Linear(15, 15), nn.Unflatten(1, (3, 5)))\n"
    )
    (tmp_path / "t.toml").write_text(f"model.torch = 'm.py:build'\n{settings}")
    assert complaint in bench.run("train", tmp_path / "t.toml", "--opt=sgd", code=2).stderr


def test_the_users_own_loop_refuses_them(bench, monkeypatch):
    monkeypatch.setenv("OPTZOO_BENCH", str(bench.program))
    opt, x = Optimizer(nn.Conv1d(3, 3, 1), "sgd", loss="bce", steps=3), torch.full((4, 3, 5), 0.5)
    with pytest.raises(ValueError, match=r"whose y is \[3, 5, 3\]"):
        opt.step(x, x.mT)
    opt.step(x, x)
    with pytest.raises(ValueError, match="bce takes targets from 0 to 1"):
        opt.step(x, -x)
    assert opt.step(x, x).isfinite()
    opt.close()


def test_the_targets_of_extra_batches_are_checked_where_a_method_reads_them(own_loop):
    x = torch.full((4, 3, 5), 0.5)

    def step(loss_batch, y):
        spec = f"apo-lr:interval=1,loss_batch={loss_batch}"
        return Optimizer(nn.Conv1d(3, 3, 1), spec, loss="bce", steps=1, extra=[(x, y)]).step(x, x)

    for y, complaint in (-x, "y of extra has -0.5"), (x.mT, r"whose y is \[3, 5, 3\]"):
        with pytest.raises(ValueError, match=complaint):
            step("fresh", y)
    assert step("fresh", x).isfinite() and step("same", -x).isfinite()

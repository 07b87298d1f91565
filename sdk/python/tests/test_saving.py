"""What `--save` writes of a user's module, and what `--init` takes."""

import math
import runpy

import pytest
import torch
import torch.nn.functional as F
from safetensors.torch import load_file, save_file

pytestmark = pytest.mark.usefixtures("warm")

MODULES = """
import torch
from torch import nn

class Rotary(nn.Module):
    def __init__(self, turn):
        super().__init__()
        self.register_buffer("turn", turn)
    def forward(self, x):
        return torch.view_as_real(torch.view_as_complex(x.view(-1, 2, 2)) * self.turn).flatten(1)

class Assorted(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.tied, self.norm = nn.Linear(4, 4), nn.Linear(4, 4), nn.BatchNorm1d(4, momentum=None)
        self.tied.weight = self.first.weight
        turn = torch.polar(torch.ones(2), torch.randn(2))
        self.one, self.other = Rotary(turn), Rotary(turn)
        self.frozen = nn.Parameter(torch.randn(4, dtype=torch.float64), requires_grad=False)
        self.gain = torch.rand(())
        for name, tensor in dict(
            odd=torch.randn(1), hash=torch.randint(-2**62, 2**62, (4,)), minus=-torch.ones((), dtype=torch.int32),
            order=torch.randperm(4), mask=torch.rand(4) < 0.7, small=torch.randint(-9, 9, (4,), dtype=torch.int8),
            halves=torch.randn(4).half(), brain=torch.randn(4).bfloat16(), empty=torch.zeros(0, 3, dtype=torch.int64),
            strided=torch.randn(2, 3, dtype=torch.complex64).T,
        ).items():
            self.register_buffer(name, tensor)
    def get_extra_state(self):
        return self.gain.clone()
    def set_extra_state(self, gain):
        self.gain = gain
    def forward(self, x):
        x = self.other(self.tied(self.one(self.norm(self.first(x)))))[:, self.order] * self.mask * self.gain
        return x + self.hash % 7 + self.small + self.halves + self.brain + self.frozen.float() + self.strided.imag[0, 1]

def precise():
    model = plain()
    model[1].register_buffer("table", torch.randn(3, dtype=torch.complex128))
    return model

def sparse():
    model = plain()
    model[1].register_buffer("edges", torch.eye(3).to_sparse())
    return model

def plain():
    return nn.Sequential(nn.Linear(4, 8), nn.Tanh(), nn.Linear(8, 4))

def compiled():
    return torch.compile(plain(), backend="eager")

def partly_compiled():
    model = plain()
    model[2] = torch.compile(model[2], backend="eager")
    return model

def load():
    x = torch.randn(32, 4, generator=torch.Generator().manual_seed(0))
    return {"train": (x, x.flip(1))}
"""


@pytest.fixture
def task(tmp_path):
    (tmp_path / "m.py").write_text(MODULES)

    def of(build):
        file = tmp_path / f"{build}.toml"
        file.write_text(f"loss = 'mse'\nsteps = 5\ndata.torch = 'm.py:load'\nmodel.torch = 'm.py:{build}'")
        return file

    return of


@pytest.fixture
def mine(task, tmp_path):
    torch.manual_seed(1234)
    return runpy.run_path(tmp_path / "m.py")


def loss_of(model, mine):
    x, y = mine["load"]()["train"]
    return F.mse_loss(model.eval()(x), y).item()


@pytest.mark.parametrize("build", ["Assorted", "partly_compiled"])
def test_saved_weights_load_strictly_and_give_the_same_loss(bench, task, mine, tmp_path, build):
    trained = bench.train(task(build), "adam:lr=0.05", "--save", tmp_path / "w")
    model = mine[build]()
    model.load_state_dict(load_file(tmp_path / "w"), strict=True)
    assert math.isclose(loss_of(model, mine), trained["train_loss"], rel_tol=1e-5)


def test_every_buffer_of_pytorchs_own_file_goes_in_and_comes_out(bench, task, mine, tmp_path):
    model, twin = mine["Assorted"](), mine["Assorted"]()
    model(torch.randn(9, 4))
    save_file({name: x.contiguous().clone() for name, x in model.state_dict().items()}, tmp_path / "in")
    result = bench.train(task("Assorted"), "sgd", "--steps=0", "--init", tmp_path / "in", "--save", tmp_path / "out")
    twin.load_state_dict(load_file(tmp_path / "out"))
    torch.testing.assert_close(twin.state_dict(), model.state_dict(), rtol=0, atol=0)
    assert math.isclose(loss_of(model, mine), result["train_loss"], rel_tol=1e-5)


def test_complex128_is_saved_as_complex64(bench, task, mine, tmp_path):
    state = mine["precise"]().state_dict()
    state["1.table"] = state["1.table"].to(torch.complex64)
    save_file(state, tmp_path / "in")
    bench.train(task("precise"), "sgd", "--steps=0", "--init", tmp_path / "in", "--save", tmp_path / "out")
    torch.testing.assert_close(load_file(tmp_path / "out"), dict(state), rtol=0, atol=0)


@pytest.mark.parametrize(("saved", "loading"), [("plain", "compiled"), ("partly_compiled", "plain")])
def test_compiling_changes_no_name_that_init_takes(bench, task, mine, tmp_path, saved, loading):
    model = mine[saved]()
    save_file(model.state_dict(), tmp_path / "w")
    result = bench.train(task(loading), "sgd", "--steps=0", "--init", tmp_path / "w")
    assert math.isclose(loss_of(model, mine), result["train_loss"], rel_tol=1e-5)


def test_what_a_file_cannot_hold_is_refused_before_training(bench, task, tmp_path):
    assert bench.train(task("sparse"), "sgd")["status"] == "ok"
    call = bench.run("train", task("sparse"), "--opt=sgd", "--save", tmp_path / "w", code=2)
    assert "1.edges in the module's state_dict is no dense tensor" in call.stderr

"""Tasks with a user's own loss function and Datasets."""

import json
import re
import subprocess
from pathlib import Path

import pytest
from conftest import ROOT, stored

pytestmark = pytest.mark.usefixtures("warm")

SEQUENCES = """
import torch
import torch.nn.functional as F
from torch import nn

def build():
    return nn.Sequential(nn.Embedding(7, 6), nn.Linear(6, 6), nn.Tanh(), nn.Linear(6, 7))

def padded():
    x = torch.randint(7, (64, 12))
    y = (x + torch.randint(2, x.shape)) % 7
    return {"train": (x, y.masked_fill(torch.arange(12) >= torch.randint(3, 13, (64, 1)), -100))}

def listed():
    return {"train": list(zip(*padded()["train"]))}

def trimmed(examples):
    x, y = map(torch.stack, zip(*examples))
    length = (y >= 0).sum(1).max()
    return {"x": x[:, :length] + 1, "y": y[:, :length], "note": "no tensor"}

def ragged():
    return listed() | {"collate": trimmed}

def loss(model, batch):
    y = batch.pop("y")
    logits = model(batch["x"].sub_(1))
    return {"loss": F.cross_entropy(logits.transpose(1, 2), y), "output": logits, "target": y}
"""

LINES = """
import torch

class Lines:
    file = None

    def __len__(self):
        return 201

    def __getitem__(self, row):
        self.file = self.file or open("lines.txt", "rb", buffering=0)
        # A process that shared its position in the file would find it moved by the others.
        moved = self.file.tell() != getattr(self, "position", 0)
        self.file.seek(4 * row)
        number, self.position = float(self.file.read(4)), self.file.tell()
        return number, moved

def build():
    return torch.nn.Linear(1, 1)

def load():
    return {"train": Lines()}

def loss(model, batch):
    numbers, moved = batch
    assert not moved.any()
    logits = model(numbers.float()[:, None] / 200)
    draw = float(torch.rand(()))
    scores = {"mean": numbers.mean(), "small_error": numbers[numbers < 11], "draw": draw, "square": draw**2}
    return {"loss": logits.square().mean(), "logits": logits} | scores
"""


def final_trials(folder):
    return {(t["task"], t["row"]): t for t in stored(folder) if t["key"]["phase"] == "final"}


def test_batches_of_varying_shape_train_as_padded_tensors_do(bench, tmp_path):
    (tmp_path / "m.py").write_text(SEQUENCES)
    named, own = "loss = 'cross_entropy'", "loss = 'm.py:loss'\nlikelihood = 'cross_entropy'"
    tasks = {"padded": named, "listed": f"{named}\ndata.workers = 0", "ragged": f"{own}\ndata.workers = 0"}
    for name, keys in tasks.items():
        common = f"batch = 4\nsteps = 12\nmodel.torch = 'm.py:build'\ndata.torch = 'm.py:{name}'"
        (tmp_path / f"{name}.toml").write_text(f"{common}\n{keys}")
    # KFAC's labels would be drawn differently for another shape.
    specs = ["adamw:lr=0.03", "apo-precond:lr=0.3,interval=2", "kfac:lr=0.1,fisher=empirical", "natural-gradient"]
    entries = [f"[[task]]\ntask = '{name}.toml'" for name in tasks] + [f"[[optimizer]]\nspec = '{s}'" for s in specs]
    (tmp_path / "s.toml").write_text("\n".join(["seeds = 1\ntrials = 0\npoints = 1", *entries]))
    bench.run("run", tmp_path / "s.toml", "--out", tmp_path / "out", "--threads=1", "--jobs=1")

    trials = final_trials(tmp_path / "out")
    assert len(trials) == len(tasks) * len(specs)
    for (task, row), trial in trials.items():
        first, last = trial["history"]["scores"]["train_loss"]
        assert last < first - 0.02, (task, row)
        assert trial["final"] == pytest.approx(trials["padded", row]["final"], rel=1e-4), (task, row)


def test_scores_are_means_over_a_split_that_processes_read_from_one_open_file(bench, tmp_path):
    (tmp_path / "m.py").write_text(LINES)
    (tmp_path / "lines.txt").write_text("".join(f"{row:3}\n" for row in range(201)))
    task = tmp_path / "m.toml"  # its last batch has one example, and so one logit
    task.write_text("loss = 'm.py:loss'\nbatch = 4\nsteps = 8\nmodel.torch = 'm.py:build'\ndata.torch = 'm.py:load'")
    final = bench.train(task, "sgd", "--points=1")["final"]
    assert set(final) == {"train_loss", "train_mean", "train_small_error", "train_draw", "train_square"}
    assert (final["train_mean"], final["train_small_error"]) == pytest.approx((100, 5))
    # With one draw for all batches it would be 0.
    assert final["train_square"] - final["train_draw"] ** 2 == pytest.approx(1 / 12, rel=0.5)


def test_the_examples_of_the_page_work(bench, tmp_path):
    env = bench.env | {"PATH": f"{Path(bench.program).parent}:{bench.env['PATH']}", "HF_HUB_OFFLINE": "1"}
    brief = "bench run --seeds 1 --steps 10 --threads 1 --jobs 1"
    for info, code in re.findall(r"(?ms)^```([^\n]*)\n(.*?)^```$", (ROOT / "docs" / "own-loss.md").read_text()):
        if name := info.partition(" file=")[2]:
            (tmp_path / name).write_text(code.replace("(1024)", "(64)"))  # fewer examples to score
        elif info == "sh":
            command = code.strip().replace("bench run", brief) + " --trials 0"
            shown = subprocess.check_output(["bash", "-ec", command], cwd=tmp_path, env=env, encoding="utf-8")

    llama, views = (final_trials(tmp_path / "results" / suite) for suite in ("zoo", "matching"))
    assert {row for _, row in llama} == {"adamw", "muon", "soap", "apo-precond"}
    assert {row for _, row in views} == {"adamw", "muon", "soap"}
    for trial in *llama.values(), *views.values():
        losses = trial["history"]["scores"]["train_loss"]
        assert trial["status"] == "ok" and losses[-1] < losses[0] - 0.02
    assert "best test match accuracy first" in shown
    assert "the task has no likelihood" in " ".join(shown.split())
    report = json.loads(bench.run("report", tmp_path / "results" / "matching", "--format=json").stdout)
    best = max(trial["final"]["test_match_accuracy"] for trial in views.values())
    assert report["tasks"][0]["rows"][0]["metrics"]["test_match_accuracy"]["median"] == best

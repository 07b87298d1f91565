"""The examples of docs/own-loop.md, and optzoo.torch.Optimizer under Lightning and Hugging Face's Trainer."""

import re
import runpy
import sys

import pytest
import torch
from conftest import ROOT

from optzoo.torch import Optimizer


@pytest.fixture(autouse=True)
def examples(own_loop, tmp_path, monkeypatch):
    page = (ROOT / "docs" / "own-loop.md").read_text()
    for name, code in re.findall(r"(?ms)^```python file=(\S+)\n(.*?)^```$", page):
        (tmp_path / name).write_text(code)
    for name in "HF_HUB_OFFLINE", "HF_HUB_DISABLE_TELEMETRY":
        monkeypatch.setenv(name, "1")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield
    sys.modules.pop("counting", None)


def assert_same_bits(one, other):
    torch.testing.assert_close(one.state_dict(), other.state_dict(), rtol=0, atol=0)


@pytest.mark.parametrize("example", ["with_soap.py", "with_apo.py"])
def test_the_examples_learn_to_count(example):
    assert runpy.run_path(example)["loss"] < 0.5  # to guess is to lose log 16


def test_lightning_ends_where_a_plain_loop_does_also_across_a_checkpoint():
    example = runpy.run_path("with_lightning.py")
    counting, lightning = example["counting"], example["lightning"]
    plain = counting.build()
    opt = Optimizer(plain, "soap:lr=0.02")
    for _ in range(3):
        for batch in counting.loader:
            opt.zero_grad()
            plain(**batch).loss.backward()
            opt.step()
        opt.param_groups[0]["lr"] *= 0.8
    assert_same_bits(example["module"].model, plain)

    how = {"accelerator": "cpu", "logger": False, "enable_checkpointing": False, "enable_progress_bar": False}
    first, resumed = lightning.Trainer(max_epochs=1, **how), example["Counter"]()
    first.fit(example["Counter"](), counting.loader)
    first.save_checkpoint("first.ckpt")
    lightning.Trainer(max_epochs=3, **how).fit(resumed, counting.loader, ckpt_path="first.ckpt", weights_only=True)
    assert_same_bits(resumed.model, plain)


def test_trainer_ends_where_a_plain_loop_does_also_across_a_checkpoint():
    example = runpy.run_path("with_trainer.py")
    counting, args = example["counting"], example["args"]
    assert example["opt"].state_dict()["steps_taken"] == 12
    plain = counting.build()
    opt = Optimizer(plain, "soap:lr=0.02")
    for t, batch in enumerate(list(counting.loader) * 3):
        opt.param_groups[0]["lr"] = 0.02 * min(t / 2, (12 - t) / 10)
        opt.zero_grad()
        plain(**batch).loss.backward()
        torch.nn.utils.clip_grad_norm_(plain.parameters(), 1)
        opt.step()

    args.train_sampling_strategy, args.save_steps = "sequential", 5
    for checkpoint in None, "trained/checkpoint-5":
        model = counting.build()
        opt = Optimizer(model, "soap:lr=0.02")
        example["Trainer"](model, args, counting.collate, counting.texts, optimizers=(opt, None)).train(checkpoint)
        assert_same_bits(model, plain)

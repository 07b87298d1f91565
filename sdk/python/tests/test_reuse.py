"""An adapted optimizer's process serves many trials, unless they would differ by it."""

import pytest
from conftest import CONFORMANCE, stored

PLUGIN = """#!/usr/bin/env python3
import functools, os, pathlib, torch, optzoo.torch
print(os.getpid(), file=open(pathlib.Path(__file__).with_name("started"), "a"), flush=True)
made, drawn = [], functools.cache(lambda: torch.rand(()).item())

def counting():
    count = 0
    def next_count():
        nonlocal count
        count += 1
        return count
    return next_count

next_count = counting()

class Mine(torch.optim.SGD):
    instances = 0

    def __init__(self, params, lr=0.01, generator=None):
        {more}
        super().__init__(params, lr * (1 + torch.rand(()).item()), momentum=0.9)

optzoo.serve(optzoo.torch.adapt(Mine, "mine", generator=torch.Generator()))
"""


@pytest.mark.parametrize(
    "more",
    [
        "pass",
        "made.append(1); lr /= len(made)",
        "Mine.instances += 1; lr /= Mine.instances",
        "lr /= next_count()",
        "lr *= drawn()",
        "lr *= torch.rand((), generator=generator).item()",
    ],
)
def test_a_later_trial_has_the_bits_of_a_new_process(bench, tmp_path, more):
    plugin, suite, task = tmp_path / "plugin.py", tmp_path / "s.toml", CONFORMANCE / "dense-mse.toml"
    plugin.write_text(PLUGIN.format(more=more))
    plugin.chmod(0o755)
    suite.write_text(f"trials = 0\ntask = [{{ task = '{task}' }}]\noptimizer = [{{ spec = 'mine' }}]")
    seeds = 6 if more == "pass" else 2
    bench.run("run", suite, "--plugin", plugin, "--out", tmp_path / "out", "--threads=1", "--seeds", seeds)

    # One start is to describe it.
    assert len((tmp_path / "started").read_text().split()) == 1 + (1 if more == "pass" else seeds)
    last = next(trial for trial in stored(tmp_path / "out") if trial["key"]["seed"] == seeds)
    assert last["weights"] == bench.train(task, "mine", "--seed", seeds, plugin=plugin)["weights"]

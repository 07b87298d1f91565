"""An adapted optimizer imports PyTorch once for many trials, and none sees what another has left."""

import os
import select
import subprocess

import pytest
from conftest import CONFORMANCE, stored

TASK = CONFORMANCE / "dense-mse.toml"
PLUGIN = """#!/usr/bin/env python3
import concurrent.futures, functools, os, pathlib, time, torch, optzoo.torch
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
in_trial = lambda: 'mine' in globals()
{before}

class Mine(torch.optim.SGD):
    instances = 0

    def __init__(self, params, lr=0.01, generator=None):
        {more}
        super().__init__(params, lr * (1 + torch.rand(()).item()), momentum=0.9)

mine = optzoo.torch.adapt(Mine, "mine", generator=torch.Generator())
assert not Mine.instances, "finding the recipe's keys must leave no trace"
optzoo.serve(mine, files=[pathlib.Path(__file__).with_name("config")])
"""

# Each of these leaves something behind: in a global, a class, a closure, a cache, an argument and an installed package.
TRACES = (
    "made.append(1); Mine.instances += 1; torch.count = getattr(torch, 'count', 0) + 1; "
    "lr *= drawn() * torch.rand((), generator=generator).item(); "
    "lr /= len(made) + Mine.instances + next_count() + torch.count"
)
PARALLEL_SUM = "torch.set_num_threads(2); torch.ones(1 << 20).sum()"


def write(folder, more, before=""):
    plugin = folder / "plugin.py"
    plugin.write_text(PLUGIN.format(more=more, before=before))
    plugin.chmod(0o755)
    (folder / "config").touch()
    return plugin


def run_suite(bench, plugin, **options):
    """Returns the trials of two seeds, and how many processes were started for them."""
    suite, out = plugin.with_name("s.toml"), plugin.with_name("out")
    suite.write_text(f"seeds = 2\ntrials = 0\ntask = [{{ task = '{TASK}' }}]\noptimizer = [{{ spec = 'mine' }}]")
    bench.run("run", suite, "--plugin", plugin, "--out", out, "--threads=1", "--jobs=1", **options)
    # One start is to describe it.
    return stored(out), len(plugin.with_name("started").read_text().split()) - 1


def test_a_later_trial_has_the_bits_of_a_new_process(bench, tmp_path):
    plugin = write(tmp_path, TRACES)
    trials, starts = run_suite(bench, plugin)
    assert starts == 1
    last = next(trial for trial in trials if trial["key"]["seed"] == 2)
    assert last["weights"] == bench.train(TASK, "mine", "--seed=2", plugin=plugin)["weights"]


@pytest.mark.parametrize(
    ("before", "use"),
    [
        ("pool = concurrent.futures.ThreadPoolExecutor(1); pool.submit(int)", "pool.submit(int).result()"),
        (PARALLEL_SUM, f"if in_trial(): {PARALLEL_SUM}"),
    ],
    ids=["Python's", "OpenMP's"],
)
def test_a_plugin_that_has_started_threads_is_started_for_each_trial(bench, tmp_path, before, use):
    trials, starts = run_suite(bench, write(tmp_path, use, before))
    assert starts == 2 and [trial["status"] for trial in trials] == ["ok", "ok"]


def test_an_edit_in_a_run_stops_a_process_that_is_kept(bench, tmp_path):
    edit = f"if in_trial(): pathlib.Path('{tmp_path}/config').write_text('edited')"
    trials, _ = run_suite(bench, write(tmp_path, edit), code=1)
    assert [trial["status"] for trial in trials].count("ok") == 1


@pytest.mark.parametrize(("end", "told"), [("1 / 0", "ZeroDivisionError"), ("os.kill(os.getpid(), 9)", "killed")])
def test_the_end_of_a_trials_process_is_reported(bench, tmp_path, end, told):
    plugin = write(tmp_path, f"if in_trial(): {end}")
    assert told in bench.run("train", TASK, "--plugin", plugin, "--opt=mine", code=1).stderr


def test_a_trials_process_dies_with_its_host(bench, tmp_path):
    os.mkfifo(lifeline := tmp_path / "lifeline")
    plugin = write(tmp_path, f"if in_trial(): open('{lifeline}', 'w'), time.sleep(600)")
    command = [bench.program, "train", TASK, "--plugin", plugin, "--opt=mine"]
    with subprocess.Popen(command, env=bench.env) as host, lifeline.open() as pipe:
        host.kill()
        assert select.select([pipe], [], [], 60)[0], "the pipe closes when the trial's process ends"

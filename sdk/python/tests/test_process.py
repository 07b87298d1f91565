import os
import select
import subprocess
import tempfile
from pathlib import Path

import pytest
from conftest import CONFORMANCE, EXAMPLES, PLUGINS

ASSORTED = PLUGINS / "assorted.py"
TASK = CONFORMANCE / "dense-mse.toml"
# It only turns a hang into a failure.
PATIENCE_SECONDS = 60


def test_a_plugin_with_a_blob_passes_every_check(bench):
    lines = bench.run("plugin", "check", PLUGINS / "counter.py").stdout.split("\n\n")[0].splitlines()
    assert {line.split()[0] for line in lines} == {"ok"}
    assert any("resume" in line for line in lines)


def test_an_exception_is_shown_with_what_was_printed(bench):
    call = bench.run("train", TASK, "--plugin", ASSORTED, "--opt=broken", code=1, OPTZOO_PLUGIN_LOG="1")
    assert "last words" in call.stderr
    assert "ZeroDivisionError: on purpose" in call.stderr


@pytest.mark.parametrize(("spec", "reason"), [("reporter:refuse=true", "told not to"), ("full-batch", "batch")])
def test_an_optimizer_may_not_apply(bench, spec, reason):
    call = bench.run("train", TASK, "--plugin", ASSORTED, "--opt", spec, code=1)
    assert reason in call.stderr


def test_divergence_is_no_crash(bench):
    assert bench.train("dense-mse", "my-sgd:lr=1e6", "--steps=5000", plugin=ASSORTED)["status"] == "diverged"


def test_a_person_who_starts_a_plugin_is_told_what_it_is(bench):
    call = subprocess.run([EXAMPLES / "adam.py"], env=bench.env, capture_output=True, text=True)
    assert call.returncode == 2
    assert "bench plugin check" in call.stderr


@pytest.mark.parametrize("launcher", ["exec {}", "{}; exit"], ids=["child", "grandchild"])
def test_a_plugin_dies_with_its_host_and_leaves_nothing(bench, tmp_path, launcher):
    plugin, lifeline = tmp_path / "launcher", tmp_path / "lifeline"
    plugin.write_text("#!/bin/sh\n" + launcher.format(f"'{ASSORTED}'"))
    plugin.chmod(0o755)
    os.mkfifo(lifeline)
    pipe = os.open(lifeline, os.O_RDONLY | os.O_NONBLOCK)

    def hear():
        assert select.select([pipe], [], [], PATIENCE_SECONDS)[0]
        return os.read(pipe, 100)

    with tempfile.TemporaryDirectory() as sockets:
        env = bench.env | {"LIFELINE": str(lifeline), "PLUGIN_UNIX_SOCKET_DIR": sockets}
        with subprocess.Popen([bench.program, "train", TASK, "--plugin", plugin, "--opt=stuck"], env=env) as host:
            try:
                assert hear() == b"stuck"
            finally:
                host.kill()
        assert hear() == b"", "the pipe closes when the plugin's process ends"
        assert list(Path(sockets).iterdir()) == []


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_plugin_may_print_on_import(bench, tmp_path, unbuffered):
    noise = """import os, optzoo; print("a|b|c|d", end=""); os.write(2, b'{"@timestamp": 1.5}\\n')"""
    plugin = tmp_path / "plugin.py"
    plugin.write_text((EXAMPLES / "adam.py").read_text().replace("import optzoo", noise))
    plugin.chmod(0o755)
    assert bench.train("dense-mse", "python-adam", plugin=plugin, PYTHONUNBUFFERED=unbuffered)["status"] == "ok"

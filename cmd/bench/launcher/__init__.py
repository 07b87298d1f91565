"""The command `bench` that pip installs. It starts the program in this folder, and tells it which Python to use.

It is installed as optzoo_bench, outside the package optzoo, whose imports would slow every command down.
"""

import os
import sys
import sysconfig
from pathlib import Path


def main() -> None:
    os.environ["OPTZOO_PYTHON"] = os.environ.get("OPTZOO_PYTHON") or sys.executable
    # Plugins that pip has installed are found whether or not the environment is active.
    os.environ["PATH"] = os.pathsep.join([*os.get_exec_path(), sysconfig.get_path("scripts")])
    if sys.platform == "win32":  # which has no exec
        import signal
        import subprocess

        signal.signal(signal.SIGINT, lambda *_: None)  # bench hears Ctrl-C too, and saves its work
        sys.exit(subprocess.call([Path(__file__).with_name("bench.exe"), *sys.argv[1:]]))
    else:
        program = str(Path(__file__).with_name("bench"))
        os.execv(program, [program, *sys.argv[1:]])

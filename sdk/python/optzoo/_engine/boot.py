"""Starts a worker from the sources that bench has sent. It is run as a script, and can't import its neighbours."""

import importlib
import os
import signal
import sys
import threading
import time
from importlib.abc import SourceLoader
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_loader

PACKAGE = "_optzoo_engine"
# What Python printed before this line, such as a site's greeting, is no answer.
GREETING = b"\noptzoo worker\n"
# Each read from a full pipe wakes the host, which takes a core from PyTorch. So one read empties it.
PIPE_BYTES = 1 << 16


class Sources(SourceLoader):
    def __init__(self, files: dict[str, str]) -> None:
        self.files = {f"<bench>/{name}": text for name, text in files.items()}

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        return spec_from_loader(name, self) if name.partition(".")[0] == PACKAGE else None

    def get_filename(self, name: str) -> str:
        return f"<bench>/{name.partition('.')[2] or '__init__'}.py"

    def get_data(self, path: str) -> bytes:
        return self.files[path].encode()


def end_with(host: int) -> None:
    while os.getppid() == host:
        time.sleep(0.5)
    os.killpg(0, signal.SIGKILL)


def main(files: dict[str, str]) -> None:
    # The user's code gets standard streams that are not the host's pipes.
    commands, answers = os.fdopen(os.dup(0), "rb", PIPE_BYTES), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    # A DataLoader's process that held the pipes would keep the host from seeing this one die.
    os.register_at_fork(after_in_child=lambda: [os.dup2(0, p.fileno()) for p in (commands, answers)])
    threading.Thread(target=end_with, args=[os.getppid()], daemon=True).start()
    for needed in "numpy", "torch":
        importlib.import_module(needed)
    sys.meta_path.insert(0, Sources(files))
    worker = importlib.import_module(f"{PACKAGE}.worker")
    answers.write(GREETING)
    answers.flush()
    worker.serve(commands, answers)

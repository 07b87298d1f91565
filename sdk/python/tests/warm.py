"""Stands in for a Python that has to import PyTorch, which takes far longer than the tests' trials do.

    warm.py                         imports it once, and listens on its standard input
    warm.py SOCKET SCRIPT           has a fork of that process run the script
    warm.py SOCKET -c CODE          or the code

The fork gets the caller's files, environment, folder and process group. The caller's exit status says nothing.
Variables that Python or PyTorch read as they start, such as PYTHONHASHSEED, are the server's.
"""

import gc
import json
import os
import runpy
import select
import signal
import socket
import sys
from pathlib import Path

# The standard streams, and the memory that a trial's plugin inherits.
DESCRIPTORS = range(4)


def call(address, arguments):
    if arguments[0] != "-c" and b"import torch" not in Path(arguments[0]).read_bytes():
        os.execv(sys.executable, [sys.executable, *arguments])
    descriptors = [each for each in DESCRIPTORS if Path(f"/dev/fd/{each}").exists()]
    with socket.socket(socket.AF_UNIX) as server:
        server.connect(address)
        socket.send_fds(server, [b"."], descriptors)
        server.sendall(json.dumps([arguments, dict(os.environ), str(Path.cwd()), os.getpgrp()]).encode() + b"\n")
        server.recv(1)  # until the fork ends


def accept_in_a_fork():
    """Returns only in the forks."""
    tests, listener = os.getppid(), socket.socket(fileno=os.dup(0))  # so that no caller becomes descriptor 3
    # Any optimizer imports this.
    import torch._dynamo  # noqa: F401

    gc.freeze()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while os.getppid() == tests:
        if select.select([listener], [], [], 1)[0]:
            caller, _ = listener.accept()
            if not os.fork():
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                listener.detach()
                return caller
            caller.close()
    sys.exit()


def run_for(caller):
    import numpy as np
    import torch

    for own, given in enumerate(socket.recv_fds(caller, 1, len(DESCRIPTORS))[1]):
        os.dup2(given, own)
        os.close(given)
    arguments, environment, folder, group = json.loads(caller.makefile().readline())
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(folder)
    os.setpgid(0, group)
    # So that only the product's own seeding can make two runs alike.
    np.random.seed()
    torch.seed()
    sys.argv = arguments
    del sys.modules["__mp_main__"]  # or a plugin would count this file among its own
    if arguments[0] == "-c":
        sys.path[0] = ""
        exec(arguments[1], {"__name__": "__main__"})
    else:
        sys.path[0] = str(Path(arguments[0]).resolve().parent)
        runpy.run_path(arguments[0], run_name="__main__")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        call(sys.argv[1], sys.argv[2:])
    else:
        run_for(accept_in_a_fork())

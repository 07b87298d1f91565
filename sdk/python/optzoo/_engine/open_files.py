"""Makes the files that a forked process inherits safe to read."""

import os
import stat
import sys
from contextlib import suppress
from pathlib import Path

_LONGEST_PATH = 1024  # on macOS


def reopen_inherited() -> None:
    """Gives this process its own position in each file that is open for reading.

    A Dataset often opens its file at the first read, so that each of a DataLoader's processes has its own.
    But here the first read comes before the fork, and one process's seek would move them all.
    """
    import fcntl  # which Windows lacks, as it does fork

    for descriptor in [int(entry.name) for entry in Path("/dev/fd").iterdir()]:
        with suppress(OSError):  # the listing's own is closed by now
            flags = fcntl.fcntl(descriptor, fcntl.F_GETFL)
            if not (stat.S_ISREG(os.fstat(descriptor).st_mode) and flags & os.O_ACCMODE == os.O_RDONLY):
                continue
            if sys.platform == "darwin":  # where opening /dev/fd/N only duplicates it
                own = os.open(fcntl.fcntl(descriptor, fcntl.F_GETPATH, bytes(_LONGEST_PATH)).rstrip(b"\0"), flags)
            else:
                own = os.open(f"/dev/fd/{descriptor}", flags & ~os.O_NOFOLLOW)
            os.lseek(own, os.lseek(descriptor, 0, os.SEEK_CUR), os.SEEK_SET)
            os.dup2(own, descriptor, os.get_inheritable(descriptor))
            os.close(own)

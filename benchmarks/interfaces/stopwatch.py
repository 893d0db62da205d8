"""Runs a command with its output thrown away, and prints its seconds, processor seconds and peak megabytes.

It is a process of its own because a child's peak memory starts from its parent's.
"""

import os
import sys
import time

if __name__ == "__main__":
    started, silence = time.perf_counter(), (os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)
    _, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=[silence]), 0)
    print(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)
    sys.exit(bool(status))

"""Running the two sides of a case, each in a process of its own, so that its peak memory is its own. Linux only."""

import gc
import os
import pkgutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, Self

import psutil

Work = Callable[[int], Any]
"""Does one round, given its number. It returns the answer, or a function that fetches it once the clock has stopped."""

_SAMPLE_SECONDS = 0.25


class Side:
    """`maker`, as `module:function`, is called with `arguments` off the clock, and returns the `Work`."""

    def __init__(self, maker: str, *arguments: Any) -> None:
        self._pipe, far_end = Pipe()
        with far_end:
            command = [sys.executable, __file__, str(far_end.fileno())]
            self._process = psutil.Popen(command, pass_fds=[far_end.fileno()], stdin=subprocess.DEVNULL)
        self._maker, self._peak_bytes = maker, 0
        self._ask((maker, arguments))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pipe.close()
        self._process.wait()

    @property
    def peak_mb(self) -> float:
        return self._peak_bytes / 1e6

    def run(self, number: int) -> tuple[float, Any]:
        """Seconds, and the answer."""
        seconds, answer, peak = self._ask(number)
        self._peak_bytes = max(self._peak_bytes, peak)
        return seconds, answer

    def _ask(self, message: Any) -> Any:
        self._pipe.send(message)
        while not self._pipe.poll(_SAMPLE_SECONDS):
            with suppress(psutil.NoSuchProcess):
                if workers := self._process.children(recursive=True):
                    # Pages that workers share are counted once.
                    together = sum(each.memory_full_info().pss for each in (self._process, *workers))
                    self._peak_bytes = max(self._peak_bytes, together)
        try:
            return self._pipe.recv()
        except EOFError:
            raise RuntimeError(f"{self._maker} failed. Its traceback is above.") from None


def compare(
    ours: Side,
    peer: Side,
    check: Callable[[Any, Any], object],
    repeats: int,
    *,
    warm_ups: int = 0,
    before: Callable[[int], object] = lambda number: None,
) -> dict[str, Any]:
    """The sides take turns. A round's times count only once its two answers have passed `check`."""
    rounds = []
    for number in range(warm_ups + repeats):
        before(number)
        (ours_s, found), (peer_s, expected) = ours.run(number), peer.run(number)
        check(found, expected)
        rounds.append((ours_s, peer_s))
    ours_s, peer_s = map(statistics.median, zip(*rounds[warm_ups:], strict=True))
    memory = {"ours_peak_mb": ours.peak_mb, "peer_peak_mb": peer.peak_mb}
    return {"ours_s": ours_s, "peer_s": peer_s, **memory, "repeats": repeats}


def peak_bytes(process: int | str = "self") -> int:
    """Unlike `ru_maxrss`, this does not start from the parent's peak."""
    return int(Path(f"/proc/{process}/status").read_text().split("VmHWM:")[1].split()[0]) * 1024


def _serve(pipe: Connection) -> None:
    gc.set_threshold(200_000, 20, 20)  # As the command line does. Both sides get it.
    maker, arguments = pipe.recv()
    work = pkgutil.resolve_name(maker)(*arguments)
    pipe.send(None)
    while True:
        try:
            number = pipe.recv()
        except EOFError:
            return
        os.sync()  # So that neither side waits for the disk to take what the other wrote.
        started = time.perf_counter()
        answer = work(number)
        seconds, peak = time.perf_counter() - started, peak_bytes()
        pipe.send((seconds, answer() if callable(answer) else answer, peak))


if __name__ == "__main__":
    _serve(Connection(int(sys.argv[1])))

"""Starting `shoalcast` cold, and measuring it. Linux only."""

import os
import shlex
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import psutil

from interfaces import stopwatch
from shoalcast.project import Project
from sides import peak_bytes

_SHOALCAST = (sys.executable, "-m", "shoalcast")
_IDLE_SECONDS = 1


class Timing(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mb: float


@dataclass
class Running:
    """A command that goes on until it is stopped."""

    process: psutil.Popen
    started: float

    def so_far(self) -> Timing:
        if self.process.poll() is not None:
            sys.exit(f"`{shlex.join(self.process.args)}` stopped.\n{self.process.stderr.read()}")
        used = self.process.cpu_times()
        return Timing(time.perf_counter() - self.started, used.user + used.system, peak_bytes(self.process.pid) / 1e6)


@dataclass
class Shell:
    """Runs commands in a folder, and keeps each one's timing under its label. It ignores the user's own settings."""

    folder: Path
    environment: dict[str, str] = field(default_factory=dict)
    timings: dict[str, Timing] = field(default_factory=dict)

    @cached_property
    def project(self) -> Project:
        return Project.open(self.folder / "shoalcast.toml")

    def time(self, label: str, arguments: str = "", **environment: str) -> None:
        """The label is the command, then any remark after a comma."""
        command = [*label.partition(",")[0].split(), *shlex.split(arguments)]
        watched = [sys.executable, "-IS", stopwatch.__file__, *_SHOALCAST, *command]
        done = subprocess.run(watched, cwd=self.folder, env=self._with(environment), capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"`shoalcast {shlex.join(command)}` failed.\n{done.stderr}")
        self.keep(label, Timing(*map(float, done.stdout.split())))

    def time_until_idle(self, label: str) -> None:
        """For a command that goes on until it is stopped."""
        with self.start(*label.partition(",")[0].split()) as running:
            busy = running.so_far()
            while (now := running.so_far()).seconds < busy.seconds + _IDLE_SECONDS:
                busy = now if now.cpu_seconds > busy.cpu_seconds else busy
                time.sleep(0.02)
            running.process.kill()
            if '"level": "error"' in (log := running.process.stderr.read()):
                sys.exit(f"`shoalcast {label}` failed.\n{log}")
        self.keep(label, busy)

    def keep(self, label: str, timing: Timing) -> None:
        self.timings[label] = timing
        seconds, cpu_seconds, peak_mb = timing
        print(f"{seconds:8.3f} s {cpu_seconds:7.2f} s of processor {peak_mb:5.0f} MB  {label}", flush=True)

    @contextmanager
    def start(self, *command: str) -> Iterator[Running]:
        started, output = time.perf_counter(), {"stderr": subprocess.PIPE, "text": True}
        with psutil.Popen([*_SHOALCAST, *command], cwd=self.folder, env=self._with({}), **output) as process:
            try:
                yield Running(process, started)
            finally:
                process.kill()

    def _with(self, more: dict[str, str]) -> dict[str, str]:
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("SHOALCAST_")}
        return inherited | self.environment | more

"""Calls to the Copernicus client, each with a deadline, in one child process that all variables share."""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from shoalcast.core.errors import AccountError, ShoalcastError, SourceError

USERNAME, PASSWORD = "COPERNICUSMARINE_SERVICE_USERNAME", "COPERNICUSMARINE_SERVICE_PASSWORD"
_IDLE_SECONDS = 60


class UnlistedError(SourceError):
    """The catalogue does not offer it. An outage can look the same."""


class UpdatingError(SourceError):
    """The store is being rewritten, so nothing read from it can be trusted."""

    def __init__(self, subject: str, sign: str = "the catalogue says so") -> None:
        super().__init__(f"{subject} is being updated ({sign}), so nothing was taken from it. Try again later.")


def credentials() -> tuple[str, str]:
    username, password = os.environ.get(USERNAME), os.environ.get(PASSWORD)
    if not (username and password):
        raise AccountError(
            f"Copernicus Marine needs an account. Set {USERNAME} and {PASSWORD}. "
            "Accounts are free at https://data.marine.copernicus.eu/register."
        )
    return username, password


class _ClientProcess:
    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._process: subprocess.Popen[bytes] | None = None
        self._environment: dict[str, str] = {}
        self._idle: threading.Timer | None = None
        self.cache: dict[Any, Any] = {}
        """Static fields, kept for as long as the process."""

    @contextmanager
    def reserved(self) -> Iterator[None]:
        """Keeps other threads out between opening a dataset and loading from it."""
        with self._lock:
            try:
                yield
            finally:
                if self._idle:
                    self._idle.cancel()
                self._idle = _after(_IDLE_SECONDS, self.stop_if_idle)

    def call(self, method: str, *arguments: Any, subject: str, deadline: float) -> Any:
        with self.reserved():
            process = self._running()
            assert process.stdin and process.stdout
            timer = _after(deadline, process.kill)
            try:
                pickle.dump((method, arguments), process.stdin)
                process.stdin.flush()
                failure, result = pickle.load(process.stdout)
            except BaseException as error:
                late = timer.finished.wait(0.1)
                self._stop()
                if isinstance(error, EOFError | OSError | pickle.UnpicklingError):
                    raise _cut_short(subject, deadline if late else None) from None
                raise
            finally:
                timer.cancel()
        if failure:
            raise _explained(failure, result, subject)
        return result

    def _running(self) -> subprocess.Popen[bytes]:
        # The client reads its settings once, when it is imported.
        if self._process and _settings() != self._environment:
            self._stop()
        if not self._process:
            self._environment = _settings()
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "shoalcast.ocean.sources.copernicus.child"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        return self._process

    def stop_if_idle(self) -> None:
        if self._lock.acquire(blocking=False):
            try:
                self._stop()
            finally:
                self._lock.release()

    def _stop(self) -> None:
        process, self._process = self._process, None
        self.cache.clear()
        if process:
            with suppress(BrokenPipeError), process:
                process.kill()


def _settings() -> dict[str, str]:
    wanted = ("COPERNICUS", "PROXY", "CA_BUNDLE", "TZ")
    return {name: value for name, value in os.environ.items() if any(word in name.upper() for word in wanted)}


def _after(seconds: float, action: Callable[[], None]) -> threading.Timer:
    timer = threading.Timer(seconds, action)
    timer.daemon = True
    timer.start()
    return timer


def _cut_short(subject: str, deadline: float | None) -> SourceError:
    if deadline is not None:
        return SourceError(
            f"Copernicus Marine gave no answer for {subject} within {deadline:g} s. Try again later, or raise "
            "`fetch_minutes` if the line is slow."
        )
    return SourceError(
        f"The Copernicus client stopped while reading {subject}. Check that there is free memory and that "
        "`python -c 'import copernicusmarine'` works."
    )


def _explained(failure: str, detail: str, subject: str) -> ShoalcastError:
    match failure:
        case "InvalidUsernameOrPassword":
            return AccountError(f"Copernicus Marine refused the account. Check {USERNAME} and {PASSWORD}.")
        case "CouldNotConnectToAuthenticationSystem":
            return SourceError("Copernicus Marine's login service is down or out of reach. Try again later.")
        case "DatasetNotFound":
            return UnlistedError(f"{subject} is not in the catalogue")
        case "DatasetVersionNotFound":
            return UnlistedError(f"{subject} is not among the dataset's versions")
        case "Unsuitable":
            return UnlistedError(f"{subject} {detail}")
        case "DatasetUpdating":
            return UpdatingError(subject)
    return SourceError(
        f"Could not read {subject} from Copernicus Marine ({failure}). Check the connection, or try again later."
    )


CHILD = _ClientProcess()

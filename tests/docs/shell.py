"""One bash for each page, so that a later example has the variables and background jobs of an earlier one."""

import os
import re
import select
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path
from shlex import join, quote

PATIENCE = 300
# Port 8000 may be someone else's, so the launcher and curl both take it to mean this shell's port.
_CURL = """
silent
show-error
fail-with-body
noproxy = "*"
retry = 20
retry-delay = 1
retry-connrefused
connect-to = "localhost:8000:127.0.0.1:{port}"
"""
_STOP_JOBS = 'for job in $JOBS; do kill "$job"; wait "$job" || [ $? = 143 ]; done'


class Shell:
    def __init__(self, process, tools):
        self._process, self._script, self._log = process, tools / "example.sh", tools / "log"

    def run(self, script):
        """All that it printed. A failure of any command in it is a failure."""
        # Bash forgets a job that has ended, so each is noted as it starts.
        self._script.write_text(re.sub(r"(?m) &\s*?(#.*)?$", ' & JOBS+=" $!"', script), "utf-8")
        before = len(self._printed)
        self._process.stdin.write(f". {quote(str(self._script))} </dev/null >>{quote(str(self._log))} 2>&1; echo\n")
        self._process.stdin.flush()
        answered = select.select([self._process.stdout], [], [], PATIENCE)[0] and self._process.stdout.readline()
        assert answered, f"This failed:\n{script}\n{self._printed[before:]}"
        return self._printed[before:]

    def finish(self):
        """What was started with & must still be running, and have logged no error."""
        self.run(_STOP_JOBS)
        assert "Traceback" not in self._printed, self._printed
        assert '"level": "error"' not in self._printed, self._printed

    @property
    def _printed(self):
        return self._log.read_text("utf-8", "replace") if self._log.exists() else ""


@contextmanager
def open_shell(folder, tools, launcher):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    client = join([sys.executable, "-IS", str(Path(__file__).with_name("client.py"))])
    (tools / "shoalcast").write_text(f'#!/bin/sh\nexec {client} "$@"\n')
    (tools / "shoalcast").chmod(0o700)
    (tools / ".curlrc").write_text(_CURL.format(port=port))
    environment = {name: value for name, value in os.environ.items() if not name.startswith("SHOALCAST_")} | {
        "PATH": f"{tools}{os.pathsep}{os.environ['PATH']}",
        "CURL_HOME": str(tools),
        "EXAMPLE_LAUNCHER": launcher,
        "EXAMPLE_PORT": str(port),
        "JOBS": "",
    }
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(["bash", "-euo", "pipefail"], cwd=folder, env=environment, process_group=0, **pipes) as bash:
        try:
            yield Shell(bash, tools)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(bash.pid, signal.SIGKILL)

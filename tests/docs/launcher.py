"""Runs the real command line in forks of one warm process, because starting Python takes longer than most commands.

`python -m docs.launcher SOCKET FOLDER` warms up by building the manual's fishery in FOLDER, and then serves client.py.
"""

import atexit
import gc
import json
import os
import signal
import socket
import sys
import threading
import traceback
from datetime import datetime
from importlib import import_module
from pathlib import Path

from docs.props import NOW, build_fishery
from shoalcast.cli import main, options
from shoalcast.cli.serving import USUAL_PORT
from shoalcast.core import compiled
from shoalcast.web import server

_PRELOADED = (
    "shoalcast.daemon",
    "shoalcast.web.app",
    "shoalcast.ocean.sources.files",
    "xgboost",
    "pandas",
    "rich.progress",
)
_listen = server.listen


def serve(address, folder):
    # Threads do not survive a fork.
    compiled.CORES = 1
    options.datetime = type("Stopped", (datetime,), {"now": staticmethod(lambda zone: NOW)})
    server.listen = lambda host, port: _listen(host, int(os.environ["EXAMPLE_PORT"]) if port == USUAL_PORT else port)
    build_fishery(Path(folder))
    for module in _PRELOADED:
        import_module(module)
    gc.freeze()
    # Waiting, unlike ignoring, lets `time` count the forks.
    signal.signal(signal.SIGCHLD, lambda *_: os.wait())
    with socket.create_server(address, family=socket.AF_UNIX) as door:
        print("ready", flush=True)
        while True:
            with door.accept()[0] as client:
                if os.fork() == 0:
                    try:
                        _take_place_of(client)
                        client.send(bytes([_exit_status()]))
                    finally:
                        os._exit(0)


def _take_place_of(client):
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    for number, stream in enumerate(socket.recv_fds(client, 1, 3)[1]):
        os.dup2(stream, number)
        os.close(stream)
    sys.argv, folder, environment = json.loads(client.makefile().readline())
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    threading.Thread(target=_end_with, args=[client], daemon=True).start()


def _end_with(client):
    try:
        client.recv(1)
    finally:
        os._exit(0)


def _exit_status():
    """What the interpreter does round a program."""
    try:
        main()
    except SystemExit as ending:
        if not isinstance(ending.code, str):
            return ending.code or 0
        print(ending.code, file=sys.stderr)
    except BaseException:
        traceback.print_exc()
    finally:
        atexit._run_exitfuncs()
        sys.stdout.flush()
    return 1


if __name__ == "__main__":
    serve(*sys.argv[1:])

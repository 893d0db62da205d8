"""What `shoalcast` is in the examples' shell: it hands its arguments, streams and environment to launcher.py."""

import json
import os
import socket
import sys

with socket.socket(socket.AF_UNIX) as launcher:
    launcher.connect(os.environ["EXAMPLE_LAUNCHER"])
    socket.send_fds(launcher, [b"."], [0, 1, 2])
    launcher.sendall(json.dumps([["shoalcast", *sys.argv[1:]], os.getcwd(), dict(os.environ)]).encode() + b"\n")  # noqa: PTH109
    sys.exit(ord(launcher.recv(1) or b"\x01"))

"""The process that `Worker.java` starts. It serves calls until its standard input ends."""

import contextlib
import functools
import os
import signal
import socketserver
import sys
import tempfile
import threading
from collections.abc import Callable
from typing import Any

from . import calls
from .client import Client

PROTOCOL = "2"
"""Of the messages. It must equal PROTOCOL in `Worker.java`."""


class _Handler(socketserver.BaseRequestHandler):
    def handle(self) -> None:
        client = Client(self.request)
        known: dict[str, Callable[..., Any]] = {
            "load": calls.load,
            "offer": calls.offer,
            "plan": calls.plan,
            "read": functools.partial(calls.read, client),
        }
        try:
            request = client.receive()
            reply = {"answer": known[request.pop("call")](**request)}
        except Exception as error:
            reply = {"error": f"{type(error).__name__}: {error}"}
        with contextlib.suppress(ConnectionError):  # Spark has stopped listening
            client.send_json(reply)


def main(protocol: str) -> None:
    if protocol != PROTOCOL:
        sys.exit(f"the jar speaks protocol {protocol}, but this adbc-datafusion speaks {PROTOCOL}")
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C in a shell is for Spark to act on.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory(prefix="adbc-datafusion-") as folder:  # of mode 0700
        path = os.path.join(folder, "socket")
        server = socketserver.ThreadingUnixStreamServer(path, _Handler)
        os.chmod(path, 0o600)
        threading.Thread(target=server.serve_forever, args=(None,), daemon=True).start()
        print(f"listening on {path}", flush=True)
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # Java reads no more of it.
        with contextlib.suppress(KeyboardInterrupt):
            sys.stdin.buffer.read()
    os._exit(0)  # without waiting for scans


if __name__ == "__main__":
    main(sys.argv[1])

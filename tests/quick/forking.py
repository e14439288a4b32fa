"""Forks CPython units from one process that has their libraries loaded: a boot then costs little.

This file is also that process's script.
"""

import gc
import json
import os
import signal
import socket
import subprocess
import sys
import threading
import traceback
from contextlib import contextmanager
from types import SimpleNamespace


@contextmanager
def forker(libraries):
    """Gives what stands in for the `subprocess` module in the simulator."""
    ours, theirs = socket.socketpair()
    command = [sys.executable, "-BESsP", __file__, str(theirs.fileno()), libraries]
    with theirs:
        server = subprocess.Popen(command, pass_fds=[theirs.fileno()], start_new_session=True)
    lock = threading.Lock()

    def ask(request, *descriptors):
        with lock:
            socket.send_fds(ours, [json.dumps(request).encode()], descriptors)
            return int(ours.recv(32))

    def popen(command, cwd, **options):
        if command[0] != sys.executable:
            return subprocess.Popen(command, cwd=cwd, **options)
        (its_input, write), (read, its_output) = os.pipe(), os.pipe()
        pid = ask({"argv": command[2:], "cwd": str(cwd)}, its_input, its_output, 2)
        os.close(its_input), os.close(its_output)
        stdin, stdout = os.fdopen(write, "wb"), os.fdopen(read, "rb")
        return SimpleNamespace(
            stdin=stdin,
            stdout=stdout,
            kill=lambda: ask({"end": pid}),
            communicate=lambda: (stdin.raw.close(), stdout.close()),
        )

    with server, ours:
        yield SimpleNamespace(**vars(subprocess) | {"Popen": popen})


def _serve(channel, libraries):
    sys.path.append(libraries)
    for name in ("numpy", "cryptography.hazmat.primitives.ciphers", "hashlib", "zipimport"):
        __import__(name)
    sys.path.pop()
    gc.freeze()
    while True:
        message, descriptors, *_ = socket.recv_fds(channel, 65536, 3)
        if not message:
            return
        request = json.loads(message)
        if pid := request.get("end"):
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)
        elif not (pid := os.fork()):
            channel.close()
            _boot(descriptors, **request)
        for descriptor in descriptors:
            os.close(descriptor)
        channel.send(b"%d" % pid)


def _boot(descriptors, argv, cwd):
    try:
        for number, descriptor in enumerate(descriptors):
            os.dup2(descriptor, number)
        os.chdir(cwd)
        sys.argv, sys.path[:0] = argv, [os.path.dirname(argv[0])]
        with open(argv[0]) as file:
            script = file.read()
        exec(script, {"__name__": "__main__"})
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(1)


if __name__ == "__main__":
    _serve(socket.socket(fileno=int(sys.argv[1])), sys.argv[2])

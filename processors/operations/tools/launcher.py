"""Runs in a desktop app's jail and then becomes the app. It has only the standard library.

python launcher.py XVFB HANDOVER PORT APP..., where an empty XVFB or HANDOVER is not wanted.
"""

import os
import socket
import subprocess
import sys


def _open_display(xvfb: str) -> None:
    """Its sockets lie in the jail, where no other program can connect to them."""
    command = [xvfb, "-displayfd", "1", "-noreset", "-screen", "0", "1280x1024x24"]
    server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    assert server.stdout
    os.environ["DISPLAY"] = f":{int(server.stdout.readline())}"


def _hand_over(path: str, port: int) -> None:
    """The worker gets a port of the jail's own network, and answers on it."""
    with socket.create_server(("127.0.0.1", port)) as door, socket.socket(socket.AF_UNIX) as worker:
        worker.connect(path)
        socket.send_fds(worker, [b"."], [door.fileno()])


if __name__ == "__main__":
    xvfb, handover, port, *app = sys.argv[1:]
    if xvfb:
        _open_display(xvfb)
    if handover:
        _hand_over(handover, int(port))
    os.execv(app[0], app)

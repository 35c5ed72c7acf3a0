"""listen.py CHANNEL PORT COMMAND...: opens a port on the sandbox's loopback, passes it out, and execs COMMAND."""

import os
import signal
import socket
import sys

if __name__ == "__main__":
    with (
        socket.socket(fileno=int(sys.argv[1])) as channel,
        socket.create_server(("127.0.0.1", int(sys.argv[2]))) as port,
    ):
        socket.send_fds(channel, [b"."], [port.fileno()])
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and a command would inherit that.
    os.execv(sys.argv[3], sys.argv[3:])

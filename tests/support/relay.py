"""A TCP relay on loopback that stands in for a network which stalls or drops a database's connections.

with Relay(server.port) as relay:
    relay.watch = lambda link, data: ...  # sees what a client sends, before the server does
    relay.watch_reply = lambda link: ...  # comes before each piece that the server sends
"""

import contextlib
import socket
import socketserver
import threading


class _Link(socketserver.BaseRequestHandler):
    """One client's connection. `n_bytes` is how much it has sent so far, and `n_replied` received."""

    def setup(self):
        self.server.links.add(self)

    def finish(self):
        self.server.links.discard(self)

    def handle(self):
        if self.server.is_down:
            return
        self.n_bytes = self.n_replied = 0
        self.loses_reply = False
        with socket.create_connection(("127.0.0.1", self.server.target_port)) as self.upstream:
            for end in (self.request, self.upstream):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            replies = threading.Thread(target=self._relay_replies, daemon=True)
            replies.start()
            with contextlib.suppress(OSError):
                while data := self.request.recv(1 << 16):
                    self.n_bytes += len(data)
                    self.server.watch(self, data)
                    self.upstream.sendall(data)
            self.cut()
            replies.join()

    def _relay_replies(self):
        with contextlib.suppress(OSError):
            while (data := self.upstream.recv(1 << 16)) and not self.loses_reply:
                self.n_replied += len(data)
                self.server.watch_reply(self)
                self.request.sendall(data)
        self.cut()

    def cut(self):
        for end in (self.request, getattr(self, "upstream", self.request)):
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def cut_at_reply(self):
        self.loses_reply = True


class Relay(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, target_port):
        super().__init__(("127.0.0.1", 0), _Link)
        self.target_port = target_port
        self.port = self.server_address[1]
        self.watch = lambda link, data: None
        self.watch_reply = lambda link: None
        self.links = set()
        self.is_down = False  # new connections are closed at once

    def cut_all(self):
        for link in list(self.links):
            link.cut()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

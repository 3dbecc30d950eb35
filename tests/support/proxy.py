"""An HTTP/1.1 proxy on loopback that stands in for a slow or faulty network.

    with Proxy(azurite.port, delay_seconds=0.05) as proxy:
        ...  # send requests to proxy.port

Bodies pass through splice(), so that a benchmark measures the client and not this. To inject
faults, set `proxy.handler` to a function that does something other than relay its Exchange.
"""

import contextlib
import fcntl
import os
import socket
import socketserver
import struct
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import parse_qsl, urlsplit

PIPE_BYTES = 1 << 20


@dataclass
class Message:
    """A request or a reply. Header names are in lower case."""

    first_line: str
    headers: dict[str, str]
    body: bytes = b""

    @property
    def length(self) -> int:
        return int(self.headers.get("content-length", 0))

    def encode(self) -> bytes:
        lines = [self.first_line, *(f"{name}: {value}" for name, value in self.headers.items())]
        return "\r\n".join([*lines, "", ""]).encode("latin-1") + self.body

    def set_body(self, body: bytes) -> None:
        self.body = body
        self.headers.pop("transfer-encoding", None)
        self.headers["content-length"] = str(len(body))


def _read_exactly(source: socket.socket, length: int) -> bytes:
    data = source.recv(length, socket.MSG_WAITALL) if length else b""
    if len(data) < length:
        raise ConnectionResetError
    return data


def _read_until(source: socket.socket, ending: bytes) -> bytes:
    """Takes nothing beyond `ending` from the socket, which leaves the body to splice()."""
    data = b""
    while not data.endswith(ending):
        ahead = data + source.recv(4096, socket.MSG_PEEK)
        found = ahead.find(ending)
        data += _read_exactly(source, max(1, (len(ahead) if found < 0 else found + len(ending)) - len(data)))
    return data


def _read_head(source: socket.socket) -> Message:
    first_line, *lines = _read_until(source, b"\r\n\r\n").decode("latin-1").split("\r\n")[:-2]
    pairs = (line.split(":", 1) for line in lines)
    return Message(first_line, {name.lower(): value.strip() for name, value in pairs})


def _read_chunks(source: socket.socket) -> bytes:
    chunks = []
    while length := int(_read_until(source, b"\r\n"), 16):
        chunks.append(_read_exactly(source, length + 2)[:-2])
    _read_until(source, b"\r\n")
    return b"".join(chunks)


class Exchange:
    """One request, whose body has not been read yet. A handler answers it in one of these ways."""

    def __init__(self, connection: "_Connection", request: Message):
        self._connection = connection
        self._client: socket.socket = connection.request
        self.request = request
        self._n_unread = request.length
        self.method, target, _ = request.first_line.split(" ")
        self.path = urlsplit(target).path
        self.query = dict(parse_qsl(urlsplit(target).query))

    def read_body(self) -> bytes:
        self.request.body += _read_exactly(self._client, self._n_unread)
        self._n_unread = 0
        return self.request.body

    def _forward(self) -> tuple[Message, int]:
        """Returns the server's reply, and how many bytes of its body are still to be read."""
        server = self._connection.connect()
        server.sendall(self.request.encode())
        self._connection.splice(self._client, server, self._n_unread)
        self._n_unread = 0
        reply = _read_head(server)
        if self.method == "HEAD":
            return reply, 0
        if reply.headers.get("transfer-encoding") == "chunked":
            reply.set_body(_read_chunks(server))
        return reply, reply.length - len(reply.body)

    def relay(self) -> None:
        reply, n_left = self._forward()
        self.send(reply)
        self._connection.splice(self._connection.server_socket, self._client, n_left)

    def fetch(self) -> Message:
        """Has the server carry out the request, and returns its reply without passing it on."""
        reply, n_left = self._forward()
        reply.body += _read_exactly(self._connection.server_socket, n_left)
        return reply

    def send(self, reply: Message) -> None:
        self._client.sendall(reply.encode())

    def refuse(self, status: int, code: str, headers: dict[str, str] | None = None, text: str = "") -> None:
        """Answers with an error of Blob storage's form, without asking the server."""
        self.read_body()
        reply = Message(f"HTTP/1.1 {status} {code}", {"x-ms-error-code": code} | (headers or {}))
        document = f"<Error><Code>{code}</Code><Message>{text}</Message></Error>"
        reply.set_body(b"" if self.method == "HEAD" else document.encode())
        self.send(reply)

    def hang_up(self, reset: bool = True) -> None:
        """Ends the connection, and with it the handler."""
        self._client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", reset, 0))
        self._client.close()
        raise ConnectionResetError

    def stall(self) -> None:
        """Says nothing until the client leaves."""
        while self._client.recv(PIPE_BYTES):
            pass


class _Connection(socketserver.BaseRequestHandler):
    server: "Proxy"

    def setup(self) -> None:
        self.request.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.server_socket = socket.socket()
        self._pipe = os.pipe()
        with contextlib.suppress(PermissionError):  # a user's pipes have a quota
            fcntl.fcntl(self._pipe[1], fcntl.F_SETPIPE_SZ, PIPE_BYTES)

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):
            while True:
                exchange = Exchange(self, _read_head(self.request))
                time.sleep(self.server.delay_seconds)
                self.server.requests.append(exchange)
                self.server.handler(exchange)

    def finish(self) -> None:
        self.server_socket.close()
        for end in self._pipe:
            os.close(end)

    def connect(self) -> socket.socket:
        """Keeps the connection to the server until the server closes it for being idle."""
        try:
            self.server_socket.recv(1, socket.MSG_PEEK | socket.MSG_DONTWAIT)
        except BlockingIOError:
            return self.server_socket
        except OSError:
            pass
        self.server_socket.close()
        self.server_socket = socket.create_connection(("127.0.0.1", self.server.target_port))
        self.server_socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return self.server_socket

    def splice(self, source: socket.socket, target: socket.socket, length: int) -> None:
        while length > 0:
            n_piped = os.splice(source.fileno(), self._pipe[1], min(length, PIPE_BYTES))
            if n_piped == 0:
                raise ConnectionResetError
            length -= n_piped
            while n_piped > 0:
                n_piped -= os.splice(self._pipe[0], target.fileno(), n_piped)


class Proxy(socketserver.ThreadingTCPServer):
    """A context manager that serves on `port`, with a thread for each connection."""

    daemon_threads = True
    request_queue_size = 256

    def __init__(self, target_port: int, delay_seconds: float = 0):
        super().__init__(("127.0.0.1", 0), _Connection)
        self.port = self.server_address[1]
        self.target_port = target_port
        self.delay_seconds = delay_seconds
        self.handler: Callable[[Exchange], None] = Exchange.relay
        self.requests: list[Exchange] = []

    def __enter__(self) -> "Proxy":
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.shutdown()
        self.server_close()

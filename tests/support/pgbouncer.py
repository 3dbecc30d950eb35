"""A private PgBouncer on loopback, before all databases of a Postgres. Everyone signs in as the superuser."""

import shutil
import subprocess

from support.postgres import SUPERUSER, find_free_port


class PgBouncer:
    """Keyword arguments are its settings."""

    def __init__(self, server, **settings):
        self.server = server
        self.port = find_free_port()
        self.settings = {
            "listen_addr": "127.0.0.1",
            "listen_port": self.port,
            "unix_socket_dir": "",
            "auth_type": "any",
            "pool_mode": "transaction",
            "log_connections": 0,
            "log_disconnections": 0,
        } | settings

    def __enter__(self):
        configuration = self.server.folder / f"pgbouncer{self.port}.ini"
        configuration.write_text(
            f"[databases]\n* = host=127.0.0.1 port={self.server.port} user={SUPERUSER}\n[pgbouncer]\n"
            + "".join(f"{name} = {value}\n" for name, value in self.settings.items())
        )
        program = shutil.which("pgbouncer") or "/usr/sbin/pgbouncer"
        self.process = subprocess.Popen([program, configuration], stderr=subprocess.PIPE, **self.server.owner)
        if not any(b"process up" in line for line in self.process.stderr):
            raise RuntimeError("PgBouncer did not start")
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()

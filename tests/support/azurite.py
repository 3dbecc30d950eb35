"""Runs Azurite, Microsoft's Blob storage emulator, on a loopback port."""

import base64
import os
import re
import subprocess
import tempfile
import time
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path

from azure.storage.blob import BlobServiceClient, ContainerClient, generate_container_sas

ACCOUNT = "devstoreaccount1"
# The emulator's published key, the same in every installation.
KEY = "Eby8vdM02xNOcqFlqUwJPLlmEtlCDXJ1OUzFT50uSRZ6IFsuFq2UVErCz4I6tq/K1SZFPTOtr/KBHBeksoGMGw=="
OTHER_ACCOUNT = "otheraccount"
OTHER_KEY = base64.b64encode(b"the key of the second test account").decode()
KEYS = {ACCOUNT: KEY, OTHER_ACCOUNT: OTHER_KEY}

API_VERSION = "2023-11-03"
START_SECONDS = 90


class Azurite:
    """A context manager. Blobs are kept in a temporary folder, under `parent` if given.

    Methods that take `port` give the same address through a proxy on that port.
    """

    def __init__(self, parent: Path | None = None, certificate_and_key: tuple[Path, Path] | None = None):
        self._parent = parent
        self._tls = certificate_and_key
        self.port = 0

    def __enter__(self) -> "Azurite":
        self._folder = tempfile.TemporaryDirectory(prefix="azurite-", dir=self._parent)
        log = Path(self._folder.name) / "log"
        command = ["azurite-blob", "--blobHost", "127.0.0.1", "--blobPort", "0", "--silent"]
        command += ["--disableTelemetry", "--location", self._folder.name]
        if self._tls:
            command += ["--cert", str(self._tls[0]), "--key", str(self._tls[1])]
        accounts = ";".join(f"{account}:{key}" for account, key in KEYS.items())
        with log.open("wb") as output:
            self.process = subprocess.Popen(
                command,
                env=os.environ | {"AZURITE_ACCOUNTS": accounts},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        try:
            self.port = self._wait_for_port(log)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        self.process.kill()
        self.process.wait()
        self._folder.cleanup()

    def _wait_for_port(self, log: Path) -> int:
        deadline = time.monotonic() + START_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            if found := re.search(r"listens on https?://127\.0\.0\.1:(\d+)\s", log.read_text()):
                return int(found[1])
            time.sleep(0.05)
        raise RuntimeError(f"Azurite did not start:\n{log.read_text()}")

    def endpoint(self, port: int | None = None, account: str = ACCOUNT) -> str:
        return f"{'https' if self._tls else 'http'}://127.0.0.1:{port or self.port}/{account}"

    def connection_string(self, port: int | None = None, account: str = ACCOUNT) -> str:
        return f"AccountName={account};AccountKey={KEYS[account]};BlobEndpoint={self.endpoint(port, account)}"

    def create_container(self, name: str | None = None, account: str = ACCOUNT) -> "Container":
        service = BlobServiceClient.from_connection_string(
            self.connection_string(account=account),
            api_version=API_VERSION,
            connection_verify=str(self._tls[0]) if self._tls else True,
            use_env_settings=False,
        )
        return Container(self, account, service.create_container(name or uuid.uuid4().hex))


class Container:
    """One container, with Microsoft's own client as the independent reader and writer."""

    def __init__(self, server: Azurite, account: str, client: ContainerClient):
        self.server = server
        self.account = account
        self.client = client
        self.name: str = client.container_name

    def sas(self, permission: str = "racwdl", lifetime: timedelta = timedelta(hours=12)) -> str:
        expiry = datetime.now(UTC) + lifetime
        return generate_container_sas(
            self.account, self.name, account_key=KEYS[self.account], permission=permission, expiry=expiry
        )

    def url(self, path: str = "", port: int | None = None, sas: str | None = None) -> str:
        """`path` is already percent-encoded. The SAS allows everything by default; "" leaves it out."""
        sas = self.sas() if sas is None else sas
        return f"{self.server.endpoint(port, self.account)}/{self.name}/{path}{'?' if sas else ''}{sas}"

    def write(self, name: str, content: bytes) -> None:
        self.client.upload_blob(name, content, overwrite=True)

    def read(self, name: str) -> bytes:
        return self.client.download_blob(name).readall()

    def names(self) -> list[str]:
        return sorted(self.client.list_blob_names())

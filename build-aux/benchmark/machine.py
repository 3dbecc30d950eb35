"""Describes the machine and the peers, without which a figure means little."""

import platform
import re
import subprocess
from pathlib import Path

from workspace import N_CORES, ROOT

PYTHON_PEERS = (
    "duckdb",
    "polars",
    "duckdb-extension-postgres-scanner",
    "adbc-driver-postgresql",
    "connectorx",
    "arrow-odbc",
    "sling-linux-amd64",
)


def hardware() -> str:
    (model,) = re.findall(
        r"Model name:\s*(.*)", subprocess.check_output(["lscpu"], text=True, env={"LC_ALL": "C"})
    )[:1]
    (kib,) = re.findall(r"MemTotal:\s*(\d+)", Path("/proc/meminfo").read_text())
    system = platform.freedesktop_os_release()["PRETTY_NAME"]
    return f"{N_CORES} cores of {model}, {int(kib) / 2**20:.0f} GiB of memory, {system}"


def peer_versions() -> str:
    """As pinned. The works that use the distribution's programs give their versions."""
    pins = "".join(path.read_text() for path in sorted((ROOT / "build-aux/requirements").glob("*.txt")))
    versions = dict(re.findall(r"^([\w-]+)==(\S+)", pins, re.MULTILINE))
    return ", ".join(f"{name} {versions[name]}" for name in PYTHON_PEERS)

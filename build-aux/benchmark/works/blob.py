"""A file to Blob storage and back, against rclone. Azurite stands in for the service."""

import contextlib
import filecmp
import hashlib
import os
import subprocess
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmark.contest import PENSTOCK, Bench, Contender
from benchmark.measure import Cost, run_program
from benchmark.report import Section, Target, ratios
from benchmark.values import WrongOutputError
from support.azurite import Azurite, Container
from support.proxy import Proxy
from workspace import prepare

BLOB = "rows.csv"
DELAY_SECONDS = 0.05
DELAYED = ", 50 ms added"

# Tuned, it still checks each uploaded block, but no longer hashes the whole file as well.
RCLONES = {
    "rclone": [],
    "rclone, tuned": [
        "--azureblob-disable-checksum",
        "--ignore-checksum",
        "--no-check-dest",
        "--azureblob-chunk-size=8M",
    ],
}

# Gives the source and the target, from the tool's address of the blob and a fresh local path.
Ends = Callable[[str, Path], tuple[str | Path, str | Path]]


@contextlib.contextmanager
def _container(bench: Bench) -> Iterator[Container]:
    prepare("azurite")
    with Azurite(bench.folder) as server:
        yield server.create_container()


def _race(
    bench: Bench, title: str, container: Container, ends: Ends, check: Callable[[Path], int]
) -> Section:
    def penstock(port: int, target: Path) -> Cost:
        return bench.copy(*ends(container.url(BLOB, port), target))

    def rclone(port: int, options: list[str], target: Path) -> Cost:
        sas = {"RCLONE_AZUREBLOB_SAS_URL": container.url(port=port).replace("/?", "?")}
        paths = ends(f":azureblob:{container.name}/{BLOB}", target)
        return run_program(
            "rclone", "copyto", "--quiet", f"--config={os.devnull}", *options, *paths, environment=sas
        )

    with Proxy(container.server.port, DELAY_SECONDS) as proxy:
        contenders = []
        for suffix, port in (("", container.server.port), (DELAYED, proxy.port)):
            contenders.append(Contender(PENSTOCK + suffix, partial(penstock, port), check))
            for name, options in RCLONES.items():
                contenders.append(
                    Contender(name + suffix, partial(rclone, port, options), check, need="rclone")
                )
        cases = {bench.datasets[0].shape: bench.contest(title, BLOB, contenders)}

    kept = ratios(cases, "wall_seconds", [PENSTOCK], [PENSTOCK + DELAYED])
    targets = [
        Target("Speed over rclone's best", ratios(cases, "wall_seconds", RCLONES, [PENSTOCK]), "at least", 1),
        Target("CPU over rclone's least", ratios(cases, "cpu_seconds", [PENSTOCK], RCLONES), "at most", 1),
        Target("Share of its speed that Penstock keeps with 50 ms added", kept, "at least", 0.8),
    ]
    if bench.installed.get("rclone"):
        title += f" ({subprocess.check_output(['rclone', '--version'], text=True).splitlines()[0]})"
    return Section(title, cases, targets)


def upload(bench: Bench) -> Section:
    source = bench.datasets[0].csv
    with _container(bench) as container, source.open("rb") as content:
        expected = hashlib.file_digest(content, "sha256").digest()

        def ends(address: str, _: Path) -> tuple[Path, str]:
            for name in container.names():
                container.client.delete_blob(name)
            return source, address

        def check(_: Path) -> int:
            found = hashlib.sha256()
            for chunk in container.client.download_blob(BLOB).chunks():
                found.update(chunk)
            if found.digest() != expected:
                raise WrongOutputError("the blob differs from the file")
            return source.stat().st_size

        return _race(bench, "File to Blob", container, ends, check)


def download(bench: Bench) -> Section:
    source = bench.datasets[0].csv

    def check(target: Path) -> int:
        if not filecmp.cmp(source, target, shallow=False):
            raise WrongOutputError("the file differs from the blob")
        return target.stat().st_size

    with _container(bench) as container, source.open("rb") as content:
        container.client.upload_blob(BLOB, content, max_concurrency=2)
        return _race(bench, "Blob to file", container, lambda address, target: (address, target), check)

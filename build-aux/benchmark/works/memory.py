"""Penstock's peak memory at two workers, on each table and on one with ten times the rows."""

import tempfile
from dataclasses import replace
from pathlib import Path

from benchmark.contest import PENSTOCK, Bench, Outcomes
from benchmark.datasets import Dataset
from benchmark.report import MIB, Section, Target, best, ratios
from benchmark.works import files, postgresql

COPIES = (files.csv_to_parquet, files.parquet_to_csv, postgresql.to_parquet)
LARGE = f"{PENSTOCK}, 10x the rows"


def _copy_each_way(bench: Bench, dataset: Dataset) -> dict[str, Outcomes]:
    alone = replace(bench, datasets=[dataset], n_jobs=2, n_rounds=1, with_peers=False)
    sections = [copy(alone) for copy in COPIES]
    return {f"{dataset.shape}, {section.title}": section.cases[dataset.shape] for section in sections}


def at_two_sizes(bench: Bench) -> Section:
    cases: dict[str, Outcomes] = {}
    for dataset in bench.datasets:
        cases |= _copy_each_way(bench, dataset)
        # The large tables are not kept: together they would take 35 GB at scale 1.
        with tempfile.TemporaryDirectory(prefix="large-", dir=bench.folder) as folder:
            large = replace(dataset, scale=dataset.scale * 10, folder=Path(folder))
            for case, outcomes in _copy_each_way(bench, large).items():
                cases[case][LARGE] = outcomes[PENSTOCK]

    peaks = [best(outcomes, "peak_bytes", [name]) for outcomes in cases.values() for name in outcomes]
    targets = [
        Target("Peak MiB", [peak and peak / MIB for peak in peaks], "at most", 256),
        Target(
            "Peak at 10x the rows over the peak at 1x",
            ratios(cases, "peak_bytes", [LARGE], [PENSTOCK]),
            "at most",
            1.1,
        ),
    ]
    return Section("Memory at two workers", cases, targets)

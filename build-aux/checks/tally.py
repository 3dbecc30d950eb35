"""Counts what passed and what failed."""

import os
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree


@dataclass
class Tally:
    n_passed: int = 0
    failed: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)

    def record(self, name: str, problems: str) -> None:
        """One check, which passed if there are no problems."""
        print(f"{'FAIL' if problems else 'ok':4} {name}")
        if problems:
            print(problems.rstrip())
            self.failed.append(name)
        else:
            self.n_passed += 1

    def run_tests(
        self, name: str, command: list[str | Path], report: Path, environment: Mapping[str, str]
    ) -> None:
        """Runs a test runner, and counts the cases of the JUnit report that it writes."""
        report.unlink(missing_ok=True)
        status = subprocess.run(command, env={**os.environ, **environment}).returncode
        cases = list(ElementTree.parse(report).iter("testcase")) if report.exists() else []
        n_failed_before = len(self.failed)
        for case in cases:
            label = f"{name}: {case.get('classname')} {case.get('name')}"
            outcomes = {child.tag for child in case}
            if outcomes & {"failure", "error"}:
                self.failed.append(label)
            elif "skipped" not in outcomes:
                self.n_passed += 1
            elif os.environ.get("CI") == "true":
                self.failed.append(f"{label} (skipped, which CI does not allow)")
            else:
                self.skipped.append(label)
        # A sanitizer can fail a program after its last case has passed.
        if (status != 0 or not cases) and len(self.failed) == n_failed_before:
            self.failed.append(f"{name}: exit status {status} after {len(cases)} cases")

    def summary(self) -> str:
        lines = [f"Skipped: {name}" for name in self.skipped] + [f"Failed: {name}" for name in self.failed]
        return "\n".join([*lines, f"{self.n_passed} passed, {len(self.failed)} failed"])


def problems_of(*command: str | Path) -> str:
    """What the command printed if it failed, and otherwise nothing."""
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    return f"{done.stdout}{command[0]}: exit status {done.returncode}\n" if done.returncode else ""

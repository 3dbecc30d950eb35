"""Runs the real `penstock` binary."""

import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("PENSTOCK", ROOT / "_build/release/penstock")).resolve()


class Process(subprocess.Popen):
    """A test that fails inside `with` must not wait for a program that never ends."""

    def __exit__(self, kind, *details):
        if kind is not None:
            self.kill()
        super().__exit__(kind, *details)


class Penstock:
    """Calls the binary in one folder, with none of the caller's credentials."""

    def __init__(self, folder):
        self.folder = folder
        self.environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("AZURE_", "PG", "MYSQL_", "MARIADB_"))
            and not name.lower().endswith("_proxy")
        } | {"LC_ALL": "C.UTF-8", "HOME": str(folder), "G_DEBUG": "fatal-criticals"}

    def start(self, *arguments, env=None, **options):
        """Starts it without a terminal, so that it never prompts."""
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return Process(
            [BINARY, *map(str, arguments)],
            cwd=self.folder,
            env=self.environment | (env or {}),
            start_new_session=True,
            **streams | options,
        )

    def run(self, *arguments, status=0, stdin=None, timeout=120, **options):
        """Runs it to its end and checks the exit status. stdout is bytes, stderr is text."""
        if stdin is not None:
            options["stdin"] = subprocess.PIPE
        with self.start(*arguments, **options) as process:
            try:
                output, errors = process.communicate(stdin, timeout=timeout)
            finally:
                process.kill()
        errors = errors.decode()
        assert process.returncode == status, f"exit status {process.returncode}: {errors}"
        return subprocess.CompletedProcess(process.args, status, output, errors)

    def copy(self, *arguments, **options):
        """Runs a copy that has to succeed, and returns its JSON report."""
        return json.loads(self.run("copy", *arguments, "--json", **options).stdout)

    def refuse(self, *arguments, status=1, **options):
        """Runs a copy that has to fail, and returns its message."""
        return self.run("copy", *arguments, status=status, **options).stderr

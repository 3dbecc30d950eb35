"""Calls MODULE.FUNCTION with the given JSON arguments, and prints what that call alone cost."""

import importlib
import json
import re
import sys
import time
from pathlib import Path


def _memory_bytes(field: str) -> int:
    (kib,) = re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(kib) * 1024


def main(name: str, arguments: str) -> None:
    module, function = name.split(".")
    call = getattr(importlib.import_module(f"benchmark.peers.{module}"), function)
    idle_bytes, wall, cpu = _memory_bytes("VmRSS"), time.perf_counter(), time.process_time()
    call(**json.loads(arguments))
    print(
        json.dumps(
            [time.perf_counter() - wall, time.process_time() - cpu, _memory_bytes("VmHWM") - idle_bytes]
        )
    )


main(*sys.argv[1:])

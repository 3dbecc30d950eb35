"""The layout of C files: clang-format's, with gettext's marks written as GNOME writes them.

clang-format can be told to leave `_(` alone, but then misplaces every argument that follows one.
"""

import re
import subprocess
import sys
from pathlib import Path

# A mark, and the further lines of its text, which clang-format aligns with the first.
SPACED_MARK = re.compile(r'\b(N?_) \(("(?:[^"\\\n]|\\.)*"(?:\n +"(?:[^"\\\n]|\\.)*")*)')


def _close_up(mark: re.Match[str]) -> str:
    return f"{mark[1]}({mark[2]}".replace("\n ", "\n")


def lay_out(path: Path) -> str:
    text = subprocess.run(["clang-format", path], stdout=subprocess.PIPE, text=True, check=True).stdout
    return SPACED_MARK.sub(_close_up, text)


if __name__ == "__main__":
    for name in sys.argv[1:]:
        path = Path(name)
        if (text := lay_out(path)) != path.read_text():
            path.write_text(text)

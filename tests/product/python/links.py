"""Fails if any of the given pages links to a file of the project that does not exist."""

import re
import sys
from pathlib import Path

broken = [
    f"{page}: no such file: {target}"
    for page in map(Path, sys.argv[1:])
    for target in re.findall(
        r"\]\(([^)#:\s]+)(?:#[^)]*)?\)", re.sub(r"(?s)(`+).*?\1", "", page.read_text())
    )
    if not (page.parent / target).exists()
]
sys.exit("\n".join(broken) or 0)

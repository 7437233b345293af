"""The code in the manual's pages."""

import re
import shlex
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]


def blocks(page, language):
    (path,) = (path for path in PAGES if path.name == page)
    return re.findall(rf"```{language}\n(.*?)```", path.read_text(encoding="utf-8"), re.S)


def lines(*pages):
    scripts = (block for page in pages for block in blocks(page, "sh"))
    return [shlex.split(line, comments=True) for script in scripts for line in script.splitlines() if line.strip()]

"""The first sheet of a workbook, read by a process of its own with bounded memory.

The reader lays out every cell up to the furthest, so that one stray cell in a tiny file would cost gigabytes.
"""

import json
import resource
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

from seedscope.core.errors import InputError

WORKBOOKS = {".xlsx", ".xlsm", ".xls", ".ods"}

_LEAST_MEMORY = 100_000_000
_MEMORY_PER_BYTE = 40
"""Twice what a full sheet takes in .xls, the tightest of the formats."""


def unpacked_bytes(path: Path) -> int:
    if path.suffix.lower() not in WORKBOOKS or not zipfile.is_zipfile(path):
        return path.stat().st_size
    with zipfile.ZipFile(path) as workbook:
        return sum(part.file_size for part in workbook.infolist())


def read_workbook(path: Path) -> list[list[str]]:
    """Rows of cells as text, from the sheet's corner."""
    done = subprocess.run([sys.executable, "-P", "-m", __name__, path], capture_output=True, check=False)
    if done.returncode == -signal.SIGABRT or b"MemoryError" in done.stderr or b"Cell limit" in done.stderr:
        raise InputError(f"{path}: over the limit of empty cells. Delete what lies far outside the table.")
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise InputError(f"{path}: not a readable workbook ({cause}). Save it again.")
    return list(json.loads(done.stdout))


def _print_sheet(path: Path) -> None:
    from python_calamine import CalamineError, CalamineWorkbook

    most = _LEAST_MEMORY + _MEMORY_PER_BYTE * unpacked_bytes(path)
    if sys.platform == "linux" and not 0 <= resource.getrlimit(resource.RLIMIT_DATA)[0] < most:
        resource.setrlimit(resource.RLIMIT_DATA, (most, most))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    try:
        sheet = CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False)
    except CalamineError as error:
        sys.exit(str(error))
    rows = sheet.to_python(skip_empty_area=False)
    print(json.dumps([[f"{cell:.15g}" if isinstance(cell, float) else str(cell) for cell in row] for row in rows]))


if __name__ == "__main__":
    _print_sheet(Path(sys.argv[1]))

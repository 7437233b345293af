"""From a table of counts to germination indices and their files."""

from pathlib import Path
from typing import Any

from seedscope.core.errors import InputError
from seedscope.files.counts import read_counts
from seedscope.reports.folder import result_folder
from seedscope.reports.germination import write_counts

_FILES = ("indices.csv", "treatments.csv", "report.html")


def curves(
    table: Path | str,
    out: Path | str,
    *,
    cumulative: bool | None = None,
    seeds: int | None = None,
    overwrite: bool = False,
) -> dict[str, Any]:
    """Write the indices of a count table and `report.html` to `out`, and return a summary."""
    if seeds is not None and seeds < 1:
        raise InputError(f"--seeds is {seeds}. Give the number sown in each dish.")
    counts = read_counts(Path(table), cumulative=cumulative, seeds=seeds)
    with result_folder(Path(out), overwrite=overwrite, replaces=_FILES) as folder:
        return {**write_counts(counts, folder, source=Path(table).name), "report": str(Path(out, "report.html"))}

"""From a table of counts to germination indices and their files."""

from pathlib import Path
from typing import Any

from seedscope.core.errors import InputError
from seedscope.files.counts import read_counts
from seedscope.germination.curves import Curve, counted_less_often, spelling_notes
from seedscope.reports.folder import result_folder
from seedscope.reports.germination import write_counts
from seedscope.workflows.notes import notes_on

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
        summary = write_counts(counts, folder, source=Path(table).name, notes=_notes(counts.curves))
    return {**summary, "report": str(Path(out, "report.html"))}


def _notes(dishes: list[Curve]) -> list[str]:
    findings = {
        "No number sown, so no germination %. Give it with --seeds": [d.dish for d in dishes if d.sown is None],
        "Not counted at every time that the others were, so their figures rest on fewer counts. "
        "Write 0 where a count found no seed": counted_less_often(dishes),
    }
    return notes_on(findings) + spelling_notes(dishes)

"""How commands speak: results to standard output, progress and errors to standard error."""

import io
import json
import sys
from collections import defaultdict
from collections.abc import Sequence
from typing import Annotated, Any

import typer

from seedscope.core.errors import SeedscopeError

JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object instead of text.")]
OverwriteOption = Annotated[bool, typer.Option("--overwrite", help="Replace earlier results at --out.")]

_SKIPPED_SHOWN = 8


def make_app(description: str) -> typer.Typer:
    return typer.Typer(
        help=description,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )


def run(app: typer.Typer) -> None:
    """Run a command line, turning bad input into one line and a non-zero exit."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except SeedscopeError as error:
        sys.exit(f"Error: {' '.join(str(error).splitlines())}")
    except OSError as error:
        sys.exit(
            f"Error: {error.filename or 'a file'}: {error.strerror}. Check the path, its permissions and the disk."
        )


def show_progress(done: int, total: int) -> None:
    if sys.stderr.isatty():
        print(f"\rPhoto {done} of {total}", end="\n" if done == total else "", file=sys.stderr, flush=True)
    elif done % 50 == 0:
        print(f"Photo {done} of {total}", file=sys.stderr)


def print_table(rows: Sequence[dict[str, Any]], columns: Sequence[str], *, digits: int = 1) -> None:
    from seedscope.reports.germination import figure_text

    if rows:
        lines = [list(columns), *([figure_text(row[column], digits) for column in columns] for row in rows)]
        widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
        for cells in lines:
            print("  ".join(map(str.ljust, cells, widths)).rstrip())
        print()


def print_summary(summary: dict[str, Any], *, as_json: bool) -> None:
    if as_json:
        print(json.dumps(summary))
        return
    timing = ["germination_pct", "mgt", "t50", "time_unit"]
    print_table(summary["dishes"], ["dish", "seeds", "germinated", *timing, "flags"])
    print_table(summary["treatments"], ["treatment", "dishes", *timing])
    skipped = defaultdict(list)
    for file in summary.get("skipped", []):
        skipped[file["reason"]].append(file["image"])
    for reason, names in skipped.items():
        more = f" and {len(names) - _SKIPPED_SHOWN} more (see photos.csv)" if len(names) > _SKIPPED_SHOWN else ""
        print(f"Skipped {', '.join(names[:_SKIPPED_SHOWN])}{more}: {reason}")
    print(*summary["notes"], f"Report: {summary['report']}", sep="\n")

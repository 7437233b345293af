"""How commands speak: results to standard output, progress and errors to standard error."""

import io
import json
import os
import sys
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import typer

from seedscope.core.errors import SeedscopeError

_SKIPPED_SHOWN = _RIVALS_SHOWN = 8
_SCORES = (
    *("accuracy", "balanced_accuracy", "roc_area", "sensitivity", "specificity", "beta", "defect_accuracy"),
    *("seeds", "samples", "germinated", "dishes", "not_found", "components", "removed"),
)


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
    # The work is spread over the cores in larger parts, and BLAS's own threads would only spin between them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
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


def print_table(rows: Sequence[dict[str, Any]], columns: Sequence[str], *, digits: int = 1, title: str = "") -> None:
    from seedscope.reports.pages import figure_text

    if rows:
        lines = [list(columns), *([figure_text(row[column], digits) for column in columns] for row in rows)]
        widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
        if title:
            print(title)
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
    _print_ending(summary)


def print_lot(summary: dict[str, Any], *, as_json: bool) -> None:
    if as_json:
        print(json.dumps(summary))
        return
    if summary["verdict"]:
        print(f"Verdict: {summary['verdict']}")
        print(*(f"  {one['limit']}: {one['verdict']}. {one['why']}" for one in summary["limits"]), sep="\n")
    if grade := summary["grade"]:
        shares = ", ".join(f"{name} {share:.0f}%" for name, share in grade["seed_shares_pct"].items())
        name = grade["grade"] or f"withheld, since {grade['withheld']}"
        print(f"Grade: {name}{'; defective' if grade['defective'] else ''}. Single seeds: {shares}")
    print(f"{summary['seeds']} objects, {summary['suspects']} to look at\n")
    columns = [
        name
        for name in ("pct", "low_pct", "high_pct", "corrected_pct", "weight_pct")
        if any(row[name] for row in summary["shares"])
    ]
    print_table(summary["shares"], ["class", "count", *columns])
    print_table(
        summary["lots"], ["lot", "class", "count", "pct", "corrected_pct", "corrected_low_pct", "corrected_high_pct"]
    )
    print_table(summary["sizes"], ["measure", "mean", "sd", "p5", "median", "p95"], digits=2)
    print_table(
        [weight] if (weight := summary["thousand_seed_weight"]) else [],
        ["grams", "cv_pct"],
        digits=3,
        title="Thousand-seed weight",
    )
    _print_ending(summary)


def print_scores(result: dict[str, Any], *, as_json: bool) -> None:
    """Of a model that was fitted or evaluated."""
    if as_json:
        print(json.dumps(result))
        return
    if "method" in result:
        rivals = sorted(
            result.get("candidates", []), key=lambda one: -(one.get("roc_area") or one["balanced_accuracy"] or 0)
        )
        columns = [
            name for name in ("method", "features", "settings", *_SCORES[:3]) if any(r.get(name) for r in rivals)
        ]
        print_table(
            rivals[:_RIVALS_SHOWN],
            columns,
            digits=3,
            title=f"The best of {len(rivals)} candidates, as the choice saw them:",
        )
        by = f" by {result['group']}" if result.get("group") else ""
        print(f"Wrote {result['model']}: {result['method']} on {result['features']}. Cross-validated{by}:")
    print_table([result], [name for name in _SCORES if name in result], digits=3)
    for name, title in {
        "random_folds": "With random folds:",
        "shipped": "The shipped model on the same seeds:",
    }.items():
        print_table([result[name]] if result.get(name) else [], _SCORES[:2], digits=3, title=title)
    if lots := result.get("lots"):
        print_table(lots, list(lots[0]), title=f"Per cent {result['viable']} in each lot:")
        print_table([result], ["rmse_counted", "rmse_corrected"])
    print(*result["notes"], *[f"Report: {result.get('report')}"] * ("report" in result), sep="\n")


def _print_ending(summary: dict[str, Any]) -> None:
    skipped = defaultdict(list)
    for file in summary.get("skipped", []):
        skipped[file["reason"]].append(file["image"])
    for reason, names in skipped.items():
        more = f" and {len(names) - _SKIPPED_SHOWN} more (see photos.csv)" if len(names) > _SKIPPED_SHOWN else ""
        print(f"Skipped {', '.join(names[:_SKIPPED_SHOWN])}{more}: {reason}")
    print(*summary["notes"], f"Report: {summary['report']}", sep="\n")
    if "test" in summary:
        print(f"Logged as test {summary['test']}.")

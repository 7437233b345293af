"""The command that sorts on the belt."""

import json
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Exit, Option

from seedscope.cli import options
from seedscope.cli.instrument import RigOption, SimulateOption
from seedscope.cli.logged import data_folder, open_store, users_act
from seedscope.cli.output import print_table
from seedscope.core.errors import InputError, RigError

if TYPE_CHECKING:
    from seedscope.station.belt import BeltDesk, Job
    from seedscope.store.home import Store

_SIMULATED_S = 10


def sort(
    model: Annotated[str | None, Option(metavar="FILE", help="A model's file, or its name on the instrument.")] = None,
    sample: Annotated[str, Option(help="The sample id for the log.")] = "belt",
    seconds: Annotated[float | None, Option(min=0.1, max=1e6, help="Feed for so long. [default: to the end]")] = None,
    teach: Annotated[str | None, Option(metavar="NAME", help="Learn a model from good seed instead.")] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="Also write the table of seeds and the report.")] = None,
    simulate: SimulateOption = False,
    rate: Annotated[float | None, Option(min=0.5, max=1e5, help="Simulated seeds a second. [default: 100]")] = None,
    speed: Annotated[
        float | None,
        Option(min=20, max=800, help="Of the simulated belt, in mm/s. [default: 200, or what the rate needs]"),
    ] = None,
    crops: Annotated[Path | None, Option(metavar="DIR", help="Simulate with these crops, a folder per class.")] = None,
    good: Annotated[str | None, Option(metavar="CLASS", help="The class for the simulated clean bin.")] = None,
    purity: Annotated[float | None, Option(min=0, max=100, help="Per cent good simulated seed. [default: 90]")] = None,
    strips: Annotated[Path | None, Option(metavar="DIR", help="Simulate by sliding over a belt's pictures.")] = None,
    data_dir: options.DataDirOption = None,
    rig: RigOption = None,
    overwrite: options.OverwriteOption = False,
    as_json: options.JsonOption = False,
) -> None:
    """Sort seed on the belt through its gates. Ctrl-C stops it at once."""
    from seedscope.reports.folder import result_folder
    from seedscope.station.exports import write_results
    from seedscope.station.models import Shelf
    from seedscope.station.opening import open_instrument
    from seedscope.station.sort_results import FILES
    from seedscope.store.records import Sample
    from seedscope.store.sorts import load_tally
    from seedscope.workflows.feeds import simulated_feed

    if not simulate and any(value is not None for value in (rate, speed, crops, good, purity, strips)):
        raise InputError("--rate, --speed, --crops, --good, --purity and --strips are for --simulate. Add that.")
    if not (simulate or model or teach):
        raise InputError("Sorting needs a model. Give --model, or learn one from good seed with --teach NAME.")
    if teach and (model or out):
        raise InputError("--teach only learns a model. Sort with it afterwards, with --model and --out.")
    store = open_store(data_folder(data_dir, simulated=simulate))
    chosen = Shelf(store).choose(model, users_act()) if model else None
    feed = None
    if simulate:
        classifier = Shelf(store).classifier(chosen.sha256 if chosen else None)
        feed = simulated_feed(
            classifier, rate=rate, speed_mm_s=speed, crops=crops, good=good, purity_pct=purity, strips=strips
        )
    with (
        result_folder(out, overwrite=overwrite, replaces=FILES) if out else nullcontext() as folder,
        open_instrument(store, rig_file=rig, speed=1 if simulate else None, feed=feed) as instrument,
        _stoppable(belt := instrument.belt),
    ):
        instrument.time.check()
        act = instrument.act(users_act().who)
        if not chosen:
            lesson = _awaited(store, belt.teach(teach or "simulated seed", act, offer=bool(teach)))
            if not (chosen := lesson.model):
                raise RigError(lesson.outcome)
            if teach:
                print(json.dumps({"model": chosen.name, "seeds": lesson.seeds}) if as_json else lesson.outcome)
                return
            if lesson.stopping:
                raise Exit(1)
        seconds = seconds or (_SIMULATED_S if simulate else None)
        job = _awaited(store, belt.sort(Sample(code=sample.strip() or "belt"), chosen, act, seconds=seconds))
        assert job.run
        if folder:
            write_results(store, job.run, folder)
    summary = load_tally(store, job.run).summary() | {"test": job.run, "simulated": simulate}
    summary["report"] = str(out / "report.html") if out else None
    if as_json:
        print(json.dumps(summary))
    elif summary["logged"]:
        _print_sort(summary)
    if job.failed:
        raise RigError(f"{job.outcome[:1].upper()}{job.outcome[1:].rstrip('.')}. The gates and the feeder are off.")


@contextmanager
def _stoppable(belt: "BeltDesk") -> Iterator[None]:
    from seedscope.core.hardware import ENDING_SIGNALS

    before = {number: signal.signal(number, lambda *_: belt.stop()) for number in ENDING_SIGNALS}
    try:
        yield
    finally:
        belt.stop()
        belt.wait()
        for number, handler in before.items():
            signal.signal(number, handler)


def _awaited(store: "Store", job: "Job") -> "Job":
    from seedscope.store.sorts import load_tally

    warned = False
    while job.running:
        job.thread.join(1)
        if job.run and job.running:
            tally = load_tally(store, job.run)
            if tally.overload and not warned:
                print(f"\r{tally.overload}", file=sys.stderr)
            warned = bool(tally.overload)
            if sys.stderr.isatty():
                print(f"\r{tally.logged:,} seeds, {tally.rate:3.0f} a second", end="", file=sys.stderr, flush=True)
    if job.run and sys.stderr.isatty():
        print(file=sys.stderr)
    return job


def _print_sort(summary: dict[str, Any]) -> None:
    print(*["This belt is simulated."] * summary["simulated"], f"Ended: {summary['ending'].rstrip('.')}.\n", sep="\n")
    why = {"rerun": ", ".join(f"{count} {reason}" for reason, count in summary["reruns"].items())}
    bins = [{"bin": name, "objects": n, "why": why.get(name, "")} for name, n in summary["bins"].items()]
    print_table(bins, ["bin", "objects", "why"])
    print_table([summary], ["logged", "seeds_per_s", "purity_in_pct", "yield_pct", "good_kept_pct"])
    if corrected := summary["purity_in_corrected_pct"]:
        print("Corrected for the model's errors, the purity was {:.1f}% ({:.1f} to {:.1f}).\n".format(*corrected))
    truth = ["fed", "missed", "doubled", "wrong_bin", "gate_error_p99_ms"]
    print_table([summary] * (summary["fed"] is not None), truth, digits=2, title="By the simulated belt's record:")
    report = [f"Report: {summary['report']}"] if summary["report"] else []
    print(*summary["notes"], *report, f"Logged as test {summary['test']}.", sep="\n")

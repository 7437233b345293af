"""The commands that work on the log, whether or not the instrument is running."""

import getpass
import json
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from seedscope.cli.options import DataDirOption, JsonOption, OverwriteOption
from seedscope.cli.output import make_app, print_table
from seedscope.core.errors import InputError

if TYPE_CHECKING:
    from seedscope.store.home import Store
    from seedscope.store.records import Act
    from seedscope.workflows.inspect import Check
    from seedscope.workflows.settings import Settings

ZipOption = Annotated[Path, Option(metavar="FILE", help="The zip to write.")]

models = make_app("The models on the instrument.")


def data_folder(given: Path | None, *, simulated: bool = False) -> Path:
    return given or Path.home() / ".local/share" / ("seedscope-simulated" if simulated else "seedscope")


def open_store(given: Path | None, *, existing: bool = False) -> "Store":
    from seedscope.store.home import Store

    if existing and not (data_folder(given) / "log.sqlite").exists():
        raise InputError(f"{data_folder(given)}: it holds no log. Give the instrument's folder with --data-dir.")
    return Store(data_folder(given))


def keeper(
    sample: str | None, data_dir: Path | None, options: "Settings | Check", photos: list[Path] | None = None
) -> Callable[[Any], dict[str, Any]]:
    """What logs a folder command's results, if it was asked to."""
    if not sample:
        return lambda results: {}
    from seedscope.station.folders import log_germination, log_inspection
    from seedscope.workflows.settings import Settings

    store = open_store(data_dir)
    if isinstance(options, Settings):
        return lambda run: {"test": log_germination(store, run, options, sample, users_act()).id}
    return lambda inspection: {"test": log_inspection(store, photos or [], inspection, options, sample, users_act()).id}


def backup(out: ZipOption, data_dir: DataDirOption = None, overwrite: OverwriteOption = False) -> None:
    """Write every test with its photos and models as one zip."""
    from seedscope.station.backups import zipped

    _write(zipped(open_store(data_dir, existing=True)), out, overwrite=overwrite)


def export(
    test: Annotated[int, Argument(min=1, max=2**31, help="Its number on the pages.")],
    out: ZipOption,
    data_dir: DataDirOption = None,
    overwrite: OverwriteOption = False,
) -> None:
    """Write one test's tables, report, photos and model as one zip."""
    from seedscope.station.backups import zipped

    _write(zipped(open_store(data_dir, existing=True), run=test), out, overwrite=overwrite)


def restore(
    file: Annotated[Path, Argument(help="A backup or an export.")],
    data_dir: DataDirOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add the tests, photos and models of a zip that the log lacks."""
    from seedscope.station.backups import restore

    with file.open("rb") as source:
        restored = restore(open_store(data_dir), source, users_act(), name=str(file))
    print(json.dumps(asdict(restored)) if as_json else restored)


@models.command()
def install(
    file: Annotated[Path, Argument(help="An ONNX model with a Seedscope card.")],
    name: Annotated[str | None, Option(help="What the pages call it. [default: the file's name]")] = None,
    data_dir: DataDirOption = None,
    as_json: JsonOption = False,
) -> None:
    """Check a model and offer it for new tests."""
    from seedscope.station.models import Shelf
    from seedscope.station.opening import what_fits

    store = open_store(data_dir)
    model = Shelf(store).install(file, users_act(), name=name, fits=what_fits(store))
    print(json.dumps(asdict(model)) if as_json else f"Installed {model.name} ({model.task}, {model.sha256[:12]}).")


@models.command()
def rollback(name: Annotated[str, Argument(help="An installed model.")], data_dir: DataDirOption = None) -> None:
    """Go back to a model's version before."""
    from seedscope.station.models import Shelf

    print(Shelf(open_store(data_dir)).roll_back(name, users_act()))


@models.command("list")
def list_models(data_dir: DataDirOption = None, as_json: JsonOption = False) -> None:
    """List the installed and the shipped models."""
    from seedscope.station.models import Shelf

    rows = [
        {
            "name": m.name,
            "task": m.task,
            **m.facts,
            "sha256": m.sha256,
            "source": "installed" if m.listed else "shipped",
        }
        for m in Shelf(open_store(data_dir)).offered()
    ]
    if as_json:
        print(json.dumps({"models": rows}))
    else:
        print_table(
            [row | {"sha256": row["sha256"][:12]} for row in rows], ["name", "task", "method", "source", "sha256"]
        )


def users_act() -> "Act":
    from seedscope.store.records import Act

    return Act(getpass.getuser(), time.time())


def _write(parts: Iterator[bytes], out: Path, *, overwrite: bool) -> None:
    from seedscope.core.saving import save
    from seedscope.reports.folder import refuse_existing

    refuse_existing([out], overwrite=overwrite)
    save(out, parts)
    print(f"Wrote {out}.")


COMMANDS: tuple[Callable[..., None], ...] = (backup, export, restore)

"""The commands that talk to instruments."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from seedscope_trainer.cli.data import require_libraries

if TYPE_CHECKING:
    from seedscope_trainer.fleet.home import Home

HomeOption = Annotated[
    Path | None,
    Option(
        metavar="DIR",
        envvar="SEEDSCOPE_TRAINER_HOME",
        help="Where pairings, labels and models are kept. [default: ~/.local/share/seedscope-trainer]",
    ),
]
InstrumentsOption = Annotated[
    list[str] | None, Option("--instrument", metavar="NAME", help="Only this one. Repeatable. [default: all]")
]


def pair(
    address: Annotated[str, Argument(help="Such as https://seedscope.local:8080.")],
    code: Annotated[str, Argument(help="From Device, Models on the instrument.")],
    name: Annotated[str | None, Option(help="What to call the instrument. [default: its address]")] = None,
    home: HomeOption = None,
) -> None:
    """Pair this workstation with an instrument."""
    folder = _open(home)
    from seedscope_trainer.fleet.link import pair

    folder.add(link := pair(address, code, name=name))
    folder.log(f"{link.name}: paired.")


def unpair(name: Annotated[str, Argument(help="A paired instrument.")], home: HomeOption = None) -> None:
    """Forget an instrument. Its labels stay."""
    (folder := _open(home)).forget(name)
    folder.log(f"{name}: forgotten. Revoke this workstation on its Models page too.")


def pull(instruments: InstrumentsOption = None, home: HomeOption = None) -> None:
    """Fetch newly reviewed labels with their photos."""
    folder = _open(home)
    from seedscope_trainer.workflows.sync import pull_all

    raise Exit(not pull_all(folder, instruments or ()))


def push(
    model: Annotated[Path, Argument(help="An ONNX model with a Seedscope card.")],
    name: Annotated[str | None, Option(help="For germination, its species. [default: the file's name]")] = None,
    instruments: InstrumentsOption = None,
    force: Annotated[bool, Option("--force", help="Even if reviewed dishes show it to be worse.")] = False,
    home: HomeOption = None,
) -> None:
    """Install a model on the instruments."""
    folder = _open(home)
    from seedscope_trainer.workflows.sync import push

    raise Exit(not push(folder, model, name=name, names=instruments or (), force=force))


def sync(instruments: InstrumentsOption = None, home: HomeOption = None) -> None:
    """Pull, retrain each species, and push the new model where it is better beyond chance."""
    folder = _open(home)
    from seedscope_trainer.workflows.sync import sync

    raise Exit(not sync(folder, instruments or ()))


def _open(home: Path | None) -> "Home":
    require_libraries()
    from seedscope_trainer.fleet.home import Home

    return Home(home or Path.home() / ".local/share/seedscope-trainer", partial(print, flush=True))


COMMANDS: tuple[Callable[..., None], ...] = (pair, unpair, pull, push, sync)

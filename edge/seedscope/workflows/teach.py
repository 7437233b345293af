"""From photos of good seed to a purity model, with nothing but the edge package."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from seedscope.core.errors import InputError
from seedscope.lots.purity import GOOD, check_preset, teach_purity
from seedscope.reports.folder import refuse_existing
from seedscope.workflows.examples import label_shots, load_examples
from seedscope.workflows.trays import Scale


def teach(
    data: Iterable[Path | str],
    out: Path | str,
    *,
    target: str | None = None,
    preset: str = "rich",
    scale: Scale | None = None,
    crops: bool | None = None,
    group_pattern: str | None = None,
    seed_px: float | None = None,
    credit: str = "",
    overwrite: bool = False,
    **options: Any,
) -> dict[str, Any]:
    """Fit DD-SIMCA and write the model. `options` change the preset's `components`, `alpha`, `gamma` and so on."""
    sources = [Path(source) for source in data]
    refuse_existing([Path(out)], overwrite=overwrite)
    check_preset(preset)
    labelled = label_shots(sources, lone_class=target or GOOD)
    good = good_class([name for name, _ in labelled], target, sources[0])
    seeds = load_examples(labelled, scale or Scale(), crops=crops, group_pattern=group_pattern, seed_px=seed_px)
    changes = {name: value for name, value in options.items() if value is not None}
    return teach_purity(seeds, Path(out), target=good, preset=preset, changes=changes, credit=credit).summary


def good_class(names: Iterable[str], target: str | None, source: Path) -> str:
    classes = sorted(set(map(str, names)))
    if len(matches := [name for name in classes if target is None or name.casefold() == target.casefold()]) != 1:
        raise InputError(f"{source}: which is the good seed? Choose --target from: {', '.join(classes)}.")
    return matches[0]

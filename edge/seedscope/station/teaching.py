"""Teaching a species on the instrument, from trays of good seed."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from seedscope.core.errors import InputError
from seedscope.files.shots import Shot
from seedscope.lots.purity import GOOD, teach_purity
from seedscope.station.lots import check_of, lot_tally
from seedscope.station.models import Shelf
from seedscope.station.plans import Plan
from seedscope.station.runs import set_state
from seedscope.store.home import Store
from seedscope.store.records import Act, State
from seedscope.workflows.examples import load_examples


def teach_species(store: Store, number: int, name: str, act: Act) -> dict[str, Any]:
    """Fit a purity model to a run's trays of good seed, install it, and return how it did on held-out seeds."""
    lot = lot_tally(store, number)
    trays = zip(lot.shown, lot.inspection.trays if lot.inspection else [], strict=True)
    if not (frames := [frame for frame, tray in trays if tray.whole.any()]):
        raise InputError("There is no seed to learn from yet. Photograph a tray of good seed first.")
    if len({frame.mm_per_px for frame in frames}) > 1:
        raise InputError("The trays were taken at different scales. Withdraw those from the other camera.")
    shots = [(GOOD, Shot(f"tray {frame.number}", store.archive.paths(lot.run, frame))) for frame in frames]
    examples = load_examples(shots, check_of(Plan.of(lot.run), frames[0]).scale, crops=False)
    with TemporaryDirectory() as folder:
        path = Path(folder, "model.onnx")
        summary = teach_purity(examples, path, target=GOOD, preset="rich", changes={}, credit=act.who).summary
        Shelf(store).install(path, act, name=name)
    why = f"Taught the model {name!r} from {summary['seeds']} seeds. {' '.join(summary['notes'])}"
    store.log.note(number, why, act := replace(act, token=None))
    set_state(store, number, State.FINISHED, act)
    return summary

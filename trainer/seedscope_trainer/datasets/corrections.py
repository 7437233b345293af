"""Taking back the corrections that a person has typed into `review.csv`."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from seedscope.core.errors import InputError
from seedscope.files.tables import Table
from seedscope_trainer.datasets.dataset import Dataset

DROP = "drop"


def corrected(data: Dataset, path: Path | None) -> Dataset:
    if path is None:
        return data
    table = Table(path)
    seed, label, answer = (table.require(name) for name in ("seed", "label", "corrected"))
    known = {name.casefold(): name for name in (DROP, *data.class_names)}
    places, classes = {name: place for place, name in enumerate(data.ids)}, data.classes.copy()
    for row in (row for row in table.rows if row.text(answer)):
        if row.text(answer).casefold() not in known:
            raise row.error(answer, f"is no class. Type one of: {', '.join(known.values())}")
        # A table's rows are known by their lines, which shift when it is edited.
        if (
            row.text(seed) not in places
            or data.classes[places[row.text(seed)]].casefold() != row.text(label).casefold()
        ):
            raise row.error(seed, "is not in the data with that label. Give the data that were reviewed, unchanged")
        classes[places[row.text(seed)]] = known[row.text(answer).casefold()]
    if not (changed := int((classes != data.classes).sum())):
        raise InputError(f"{path}: it changes no label. Type classes under 'corrected', or leave out --corrections.")
    note = (
        f"{changed} labels were corrected or dropped. A review looks only where the model disagrees, so it raises the "
        "figures even where it is wrong. Test on other seeds too."
    )
    return replace(data, classes=classes, notes=[*data.notes, note])[np.asarray(classes != DROP)]

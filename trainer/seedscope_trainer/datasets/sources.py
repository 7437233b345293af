"""What the user gave as data, and how it is read."""

from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from seedscope.core.errors import InputError
from seedscope.files.measures import SeedTable
from seedscope.lots.examples import Examples
from seedscope.workflows.examples import label_shots
from seedscope.workflows.spectra import Optics
from seedscope.workflows.tables import is_tabular
from seedscope.workflows.trays import Scale
from seedscope_trainer.datasets.cache import cached_examples
from seedscope_trainer.datasets.dry import grouped_by_name, labelled_on_photos
from seedscope_trainer.datasets.labels import Labels, find_labels, is_label_table, of_germination
from seedscope_trainer.datasets.seeds import LabelledSeeds, load_seeds
from seedscope_trainer.datasets.tables import Columns, read_table


@dataclass(frozen=True)
class Data:
    sources: list[Path]
    _: KW_ONLY
    target: str | None = None
    columns: Columns = field(default_factory=Columns)
    group_pattern: str | None = None
    crops: bool | None = None
    seed_px: float | None = None
    scale: Scale = field(default_factory=Scale)
    optics: Optics = field(default_factory=Optics)
    corrections: Path | None = None

    def __post_init__(self) -> None:
        if missing := [source for source in self.sources if not source.exists()]:
            raise InputError(f"{missing[0]}: no such file or folder. Check the path.")

    @property
    def reading(self) -> dict[str, Any]:
        """How pictures of dry seed are read."""
        return {"scale": self.scale, "crops": self.crops, "group_pattern": self.group_pattern, "seed_px": self.seed_px}

    @cached_property
    def tabular(self) -> bool:
        return is_tabular(self.sources) and not is_label_table(self.sources[0])

    def read(self) -> SeedTable | LabelledSeeds | Examples:
        if self.tabular:
            return self.table()
        labels = self.labels(dry=False)
        if of_germination(labels):
            refuse({"crops": self.crops, "seed_px": self.seed_px}, "is for dry seed")
            return load_seeds(labels, group=self.columns.group, group_pattern=self.group_pattern)
        return self.examples(labels)

    def table(self) -> SeedTable:
        refuse({"group_pattern": self.group_pattern, "crops": self.crops, "seed_px": self.seed_px}, "is for pictures")
        return read_table(self.sources, self.columns, self.optics)

    def labels(self, *, dry: bool) -> Labels:
        refuse(vars(replace(self.columns, group=None)) | vars(self.optics), "is for tables and cubes")
        return find_labels(self.sources, target=self.target, group=self.columns.group, dry=dry)

    def examples(self, labels: Labels, *, lone_class: str | None = None, **measuring: Any) -> Examples:
        """Outlines that all bear one name say nothing of classes, so then the folders do."""
        if len({label.name for marks in labels.values() for label in marks}) > 1:
            return labelled_on_photos(labels, **self.reading, **measuring)
        refuse({"group": self.columns.group}, "is for tables. For pictures, use --group-pattern")
        return grouped_by_name(
            cached_examples(label_shots(self.sources, lone_class=lone_class), **self.reading, **measuring)
        )


def refuse(options: dict[str, Any], why: str) -> None:
    """An option that would be ignored is a misunderstanding."""
    if given := next((name for name, value in options.items() if value not in (None, (), [])), None):
        raise InputError(f"--{given.replace('_', '-')} {why}. Leave it out.")

"""The data folder: the log, the photos, the models and the rig's own files."""

from pathlib import Path

from seedscope.store.archive import Archive
from seedscope.store.log import Log
from seedscope.store.records import Run, Sample

RIG_FILE = "rig.toml"
CALIBRATION_FILE = "calibration.json"


class Store:
    def __init__(self, root: Path) -> None:
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.root = root = root.resolve()
        self.log = Log(root / "log.sqlite")
        self.archive = Archive(root / "photos", self.log)

    def run(self, number: int) -> Run:
        return self.log.one(Run, "id = ?", number)

    def sample(self, run: Run) -> Sample:
        return self.log.one(Sample, "id = ?", run.sample)

    def book_in(self, sample: Sample) -> int:
        """Within a transaction: the sample's id, new or as before."""
        values = (sample.code, sample.lot, sample.species)
        self.log.run("INSERT OR IGNORE INTO samples (code, lot, species) VALUES (?, ?, ?)", *values)
        return int(self.log.value("SELECT id FROM samples WHERE (code, lot, species) = (?, ?, ?)", *values))

    def next_run(self) -> int:
        """A deleted run's number is never given out again."""
        return int(self.log.value("SELECT seq FROM sqlite_sequence WHERE name = 'runs'") or 0) + 1

    def model_path(self, sha256: str) -> Path:
        return self.root / "models" / f"{sha256[:16]}.onnx"

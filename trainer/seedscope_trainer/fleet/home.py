"""The workstation's folder: its pairings, the labels and photos that it has pulled, its models and its log."""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from seedscope.core.errors import InputError
from seedscope.core.saving import locked, save
from seedscope.model.card import model_key
from seedscope_trainer.fleet.labels import Dish, Reviewed
from seedscope_trainer.fleet.link import Link

_PAIRINGS = "instruments.json"


class Home:
    def __init__(self, root: Path, say: Callable[[str], None] = lambda _: None) -> None:
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.root, self._say = root.resolve(), say
        self.tests, self.photos, self.labels, self.models = (
            self.root / name for name in ("tests", "photos", "labels", "models")
        )
        for folder in (self.tests, self.photos, self.labels, self.models):
            folder.mkdir(exist_ok=True)

    @contextmanager
    def alone(self) -> Iterator[None]:
        with ExitStack() as stack:
            try:
                stack.enter_context(locked(self.root / "lock", wait=False))
            except BlockingIOError:
                raise InputError(f"{self.root}: another command is working in it. Wait until it ends.") from None
            yield

    def log(self, text: str) -> None:
        with (self.root / "sync.log").open("a", encoding="utf-8") as file:
            print(f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}", text := " ".join(text.split()), file=file)
        self._say(text)

    def recall(self, name: str) -> dict[str, Any]:
        return dict(json.loads(path.read_bytes())) if (path := self.root / name).exists() else {}

    def remember(self, name: str, changes: dict[str, Any]) -> None:
        """None deletes an entry."""
        kept = {key: value for key, value in (self.recall(name) | changes).items() if value is not None}
        save(self.root / name, json.dumps(kept, indent=1).encode(), private=True)

    def links(self, names: Sequence[str] = ()) -> list[Link]:
        """Those named, or all."""
        if not (paired := self.recall(_PAIRINGS)):
            raise InputError("No instrument is paired. Get a code under Device, Models on one, and run `pair`.")
        if unknown := set(names) - set(paired):
            raise InputError(f"No instrument is called {min(unknown)!r}. Choose from: {', '.join(paired)}.")
        return [Link(**paired[name]) for name in names or paired]

    def add(self, link: Link) -> None:
        paired = self.recall(_PAIRINGS)
        if any(other["simulated"] != link.simulated for other in paired.values()):
            raise InputError(f"{self.root}: real and simulated instruments never mix. Choose another --home.")
        former = [name for name, other in paired.items() if other["address"] == link.address]
        self.remember(_PAIRINGS, dict.fromkeys(former) | {link.name: asdict(link)})

    def forget(self, name: str) -> None:
        self.remember(_PAIRINGS, {self.links([name])[0].name: None})

    def dishes(self) -> dict[str, list[Dish]]:
        """By species, the oldest first."""
        found = defaultdict[str, list[Dish]](list)
        for test in (Reviewed.model_validate_json(path.read_bytes()) for path in sorted(self.tests.glob("*.json"))):
            found[model_key(test.species)] += test.dishes
        return {species: dishes for species, dishes in found.items() if dishes}


def file_stem(species: str) -> str:
    """Two species never share one."""
    plain = "-".join(re.findall(r"\w+", species))[:40]
    return plain if plain.replace("-", " ") == species != "" else f"{plain}_{digest(species)[:6]}"


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]

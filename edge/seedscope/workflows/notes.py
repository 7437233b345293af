"""What every workflow says of its run."""

import json
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from seedscope.model.runtime import Model

Progress = Callable[[int, int], None]
"""Told how many photos are done, and of how many."""

_NAMED_IN_A_NOTE = 5


def some(names: list[str]) -> str:
    more = len(names) - _NAMED_IN_A_NOTE
    return ", ".join(names[:_NAMED_IN_A_NOTE]) + (f" and {more} more" if more > 0 else "")


def notes_on(findings: dict[str, list[str]]) -> list[str]:
    """A sentence for each finding that has names to go with it."""
    return [f"{finding}: {some(names)}." for finding, names in findings.items() if names]


def identity(model: Model) -> dict[str, str]:
    card = model.card
    return {"file": model.path.name, "sha256": model.sha256, "method": card.method, "training_data": card.training_data}


def recorded(settings: Any) -> dict[str, Any]:
    """A dataclass of options, as JSON can hold it."""
    return dict(json.loads(json.dumps(asdict(settings), default=str)))

"""Forward feature selection."""

from collections.abc import Callable

_LEAST_GAIN = 0.002


def select_forward(count: int, score: Callable[[list[int]], float]) -> list[int]:
    """Try the features in their order, and keep each that raises the score; go round until none does."""
    chosen: list[int] = []
    best, grown = -float("inf"), True
    while grown:
        grown = False
        for feature in (feature for feature in range(count) if feature not in chosen):
            if (value := score([*chosen, feature])) > best + _LEAST_GAIN:
                chosen.append(feature)
                best, grown = value, True
    return chosen

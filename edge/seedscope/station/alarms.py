"""What is wrong now. Kept in memory, since a full disk is one of the things that can be wrong."""

import logging
from threading import Lock

logger = logging.getLogger("seedscope")


class Alarms:
    def __init__(self) -> None:
        self._texts: dict[str, str] = {}
        self._lock = Lock()

    def ring(self, key: str, text: str) -> bool:
        """Whether it is new."""
        with self._lock:
            new, self._texts[key] = key not in self._texts, text
        if new:
            logger.warning(text)
        return new

    def clear(self, key: str) -> bool:
        """Whether it was ringing."""
        with self._lock:
            return self._texts.pop(key, None) is not None

    @property
    def texts(self) -> list[str]:
        with self._lock:
            return list(self._texts.values())

"""Reading the TOML files that people write."""

import tomllib
from pathlib import Path
from typing import Any

from seedscope.core.errors import SeedscopeError

_MAX_BYTES = 100_000


def read_toml(path: Path, fault: type[SeedscopeError]) -> dict[str, Any]:
    """With every key in lower case."""

    def lowered(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(lowered, value))
        if not isinstance(value, dict):
            return value
        keys = [key.lower() for key in value]
        if twice := [key for key in keys if keys.count(key) > 1]:
            raise fault(f"{path}: {twice[0]!r} is spelt in two ways. Write it in lower case.")
        return dict(zip(keys, map(lowered, value.values()), strict=True))

    if path.stat().st_size > _MAX_BYTES:
        raise fault(f"{path}: over the limit of {_MAX_BYTES // 1000} kB. Check that it is the right file.")
    try:
        return dict(lowered(tomllib.loads(path.read_text(encoding="utf-8-sig"))))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise fault(f"{path}: not TOML in UTF-8 ({error}). Correct it; decimals take a point.") from None

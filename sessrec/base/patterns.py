"""Regular expressions that are compiled on first use.

The worker starts afresh for every turn, and a turn uses few of the patterns that it imports.
"""

import re
from typing import Any, cast


class _Uncompiled:
    def __init__(self, source: str, flags: int) -> None:
        self._source = source
        self._flags = flags

    def __getattr__(self, name: str) -> Any:
        value = getattr(re.compile(self._source, self._flags), name)
        setattr(self, name, value)  # From now on it is found without this call.
        return value


def lazy_pattern(source: str, flags: int = 0) -> re.Pattern[str]:
    """Return a stand-in for `re.compile(source)`. Call its methods, and don't pass it to `re`."""
    return cast(re.Pattern[str], _Uncompiled(source, flags))

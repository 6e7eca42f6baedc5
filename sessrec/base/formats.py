"""What every format can do."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from typing import Any

# Named parts of a file, such as one hook entry or one marked block. None means absent.
Items = dict[str, Any]


class Unparsable(Exception):
    """The file must not be rewritten. The message gives the line where it can."""


class Format(ABC):
    # An item can be told to be ours by looking at it, with no receipt.
    self_evident = True
    # An edited item may hold the user's own work, so only --force takes it out.
    holds_user_edits = True

    @abstractmethod
    def read(self, text: str, layer: str, keys: Collection[str]) -> Items:
        """Those of `keys` that the file holds, and any other item that is evidently the layer's."""

    @abstractmethod
    def write(self, text: str, layer: str, edits: Items) -> str:
        """The text with these items set or removed, and the rest as it was. Empty is a new file."""

    def is_blank(self, text: str) -> bool:
        """True if the text is only what `write` puts around the items of a new file."""
        return not text.strip()

    def label(self, key: str) -> str:
        return key

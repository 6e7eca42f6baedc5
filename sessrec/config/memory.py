"""The `[memory]` settings in plain form, for processes that don't load the config."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class MemorySettings:
    backend: str = "claude"
    command: list[str] = field(default_factory=list)
    model: str = "haiku"  # The client's own name for whichever small model it is set up to use.
    max_turns: int = 5
    max_files: int = 4
    cooldown_seconds: float = 900
    daily_calls: int = 24
    timeout_seconds: float = 120

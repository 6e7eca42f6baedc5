"""The settings with `SESSREC_<SECTION>__<KEY>` variables laid over the file's values."""

from typing import Any

from pydantic_settings import (
    BaseSettings,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    SettingsError,
)

from sessrec.base.errors import UsageError
from sessrec.config.models import Settings


class _Overridden(BaseSettings, Settings):
    model_config = SettingsConfigDict(
        env_prefix="SESSREC_", env_nested_delimiter="__", env_ignore_empty=True
    )

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        # The file arrives as keyword arguments, and the environment outranks it.
        return env_settings, init_settings


def settings_from(document: dict[str, Any]) -> Settings:
    try:
        return _Overridden(**document)
    except SettingsError as error:
        raise UsageError(
            f"a SESSREC_ variable is not valid: {error}",
            "Write a list as JSON, for example SESSREC_DEFAULTS__TRUNKS='[\"main\"]'.",
        ) from None

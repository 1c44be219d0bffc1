"""Settings, from `LIKENESS_` environment variables. Command-line options override them."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

import platformdirs
from pydantic import Field, field_validator, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from indexer.system.resources import default_model_cache

if TYPE_CHECKING:
    from indexer.encoders.protocol import Encoder
    from indexer.encoders.sources import Source
    from indexer.library import Library


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="LIKENESS_", env_ignore_empty=True, frozen=True)

    library: Path = Field(default_factory=lambda: platformdirs.user_data_path("likeness/library"))
    cache: Path = Field(default_factory=default_model_cache)
    database_url: str | None = Field(None, repr=False)
    scheduler: str | None = None
    host: str = "127.0.0.1"
    port: int = Field(8000, ge=0, le=65535)
    allowed_hosts: str = ""
    allowed_origins: str = ""
    read_token: str | None = Field(None, repr=False)
    token: str | None = Field(None, repr=False)
    thumbnail_url_seconds: int = Field(3600, ge=1, le=366 * 86400)
    stall_seconds: float = Field(30, gt=0)
    workers: int | None = Field(None, ge=1, le=1024)
    text: bool | None = None
    watch: bool = True
    rescan_minutes: float = Field(60, ge=0)
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    @field_validator("allowed_origins")
    @classmethod
    def _are_origins(cls, listed: str) -> str:
        origins = [origin.removesuffix("/") for origin in listed.lower().replace(",", " ").split()]
        if not all(re.fullmatch(r"https?://[^/*\s]+", origin) for origin in origins):
            raise ValueError("should list origins such as https://shop.example, with no path or *")
        return ",".join(origins)

    @model_validator(mode="after")
    def _tokens_differ(self) -> Self:
        if self.read_token and self.read_token == self.token:
            raise ValueError("LIKENESS_READ_TOKEN is the same as LIKENESS_TOKEN. Change one")
        return self

    def open_library(self, preloaded: "dict[Source, Encoder] | None" = None) -> "Library":
        from indexer.library import Library  # A command starts loading its model before this.

        return Library(
            self.library, self.cache, self.workers, self.database_url, self.scheduler, preloaded
        )

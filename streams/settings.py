"""Every setting, from `CITESTREAM_*` variables and then from `citestream.toml`."""

import json
import os
import tomllib
from pathlib import Path
from typing import Any, Literal, Self

import platformdirs
from pydantic import (
    BaseModel,
    Field,
    JsonValue,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_settings import (
    BaseSettings,
    InitSettingsSource,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    SettingsError,
)

from ..processors.concurrency import cores
from ..schemas.base import Id
from ..schemas.config import Analysts, Endpoint, Limits, Speech
from ..schemas.errors import CitestreamError, explain
from ..schemas.request import EXTRACTIVE


class Settings(BaseSettings, Limits):  # pyright: ignore[reportIncompatibleVariableOverride]
    model_config = SettingsConfigDict(
        env_prefix="CITESTREAM_", env_ignore_empty=True, protected_namespaces=()
    )

    # Services. With none of the first three, Citestream runs its own Kafka and Redis.
    kafka: str | None = None
    redis: SecretStr | None = None
    blobs: str | None = None
    sources: str | None = None
    prefix: Id = "citestream."
    home: Path = platformdirs.user_data_path("citestream")
    cache: Path = platformdirs.user_cache_path("citestream")
    kafka_port: int | None = None
    embedded: bool = False
    """Set by the embedded stack on the settings it hands out."""

    # Kafka
    kafka_security: Literal["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"] = "PLAINTEXT"
    kafka_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER"] = (
        "SCRAM-SHA-512"
    )
    kafka_token_provider: str | None = None
    """For OAUTHBEARER: `module:name` of a function that returns a token."""
    kafka_username: str | None = None
    kafka_password: SecretStr | None = None
    kafka_ca_file: Path | None = None
    kafka_cert_file: Path | None = None
    kafka_key_file: Path | None = None
    partitions: PositiveInt | None = None
    replicas: PositiveInt | None = None
    max_event_bytes: int = Field(default=900_000, ge=200_000)
    max_context_bytes: PositiveInt = 24 * 2**20
    max_model_bytes: PositiveInt = 128 * 2**20
    max_remembered_bytes: PositiveInt = 128 * 2**20
    trim_after_seconds: PositiveFloat = 7 * 86_400
    expire_after_days: PositiveFloat | dict[str, PositiveFloat] | None = None
    """For every tenant, or by tenant with `*` for the rest. Left out, nothing expires."""
    context_seconds: PositiveInt = 3600

    # Work
    processes: PositiveInt = Field(default_factory=cores)
    pool_environment: list[str] = []
    """Further variables for the processes that read and analyse, such as a plugin's."""
    parse_timeout: PositiveFloat = 60
    slow_timeout: PositiveFloat = 1800
    replay_concurrency: PositiveInt = 4
    stuck_after_seconds: PositiveFloat = 120
    drain_seconds: PositiveFloat = 25
    debug: bool = False
    """Log what libraries, child processes and exceptions say, though it may quote a source."""
    http: str | None = None
    """`host:port` for `/metrics` and `/health`."""

    # Models
    model: str | None = None
    model_url: str | None = None
    api_key: SecretStr | None = None
    model_context: PositiveInt = 32_768
    model_concurrency: PositiveInt = 8
    model_timeout: PositiveFloat = 300
    model_token_field: Literal["max_tokens", "max_completion_tokens"] | None = None
    vision_model: str | None = None
    vision_url: str | None = None
    vision_api_key: SecretStr | None = None
    vision_video: bool = False
    models: dict[str, Endpoint] = {}
    ocr_engine: str = "rapidocr"
    speech_engine: str | None = None
    """Left out, it is `hosted` where `speech_url` is set, and otherwise `whisper`."""
    speaker_model: str | None = None
    """A folder with the models that tell voices apart, or `off`."""
    speech_model: str = "base+small"
    speech_device: Literal["auto", "cpu", "cuda"] = "auto"
    speech_url: str | None = None
    speech_api_key: SecretStr | None = None

    tools: dict[str, dict[str, JsonValue]] = Field(default={}, repr=False)
    """For each tenant, its tools by name."""

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        named = os.environ.get("CITESTREAM_CONFIG")
        if named and not Path(named).is_file():
            raise CitestreamError("bad_settings", f"CITESTREAM_CONFIG names no file: {named}")
        file = Path(named or "citestream.toml")
        table = tomllib.loads(file.read_text("utf-8-sig")) if file.is_file() else {}
        return init_settings, env_settings, InitSettingsSource(settings_cls, table)

    @classmethod
    def load(cls, **overrides: Any) -> Self:
        try:
            return cls(**overrides)
        except ValidationError as error:
            raise CitestreamError("bad_settings", explain(error)) from None
        except (SettingsError, OSError) as error:
            raise CitestreamError("bad_settings", f"The settings cannot be read: {error}") from None
        except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
            message = f"The settings file is not TOML in UTF-8: {error}"
            raise CitestreamError("bad_settings", message) from None

    @field_validator("kafka_port", mode="before")
    @classmethod
    def _is_not_a_service_link(cls, value: object) -> object:
        """Kubernetes sets `tcp://…` here for a Service that is named `citestream-kafka`."""
        return None if isinstance(value, str) and value.startswith("tcp://") else value

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        services = {"KAFKA": self.kafka, "REDIS": self.redis, "BLOBS": self.blobs}
        missing = [f"CITESTREAM_{name}" for name, value in services.items() if not value]
        if 0 < len(missing) < len(services):
            raise ValueError(
                f"set {' and '.join(missing)} too, or unset the rest to use the embedded services"
            )
        if self.sources and "{tenant}" not in self.sources:
            raise ValueError(
                "CITESTREAM_SOURCES needs {tenant} in it, as in /data/{tenant}, "
                "so that no tenant can read another's files"
            )
        if self.model_url and not self.model:
            raise ValueError("CITESTREAM_MODEL_URL is set: name the model in CITESTREAM_MODEL")
        if self.model not in {None, EXTRACTIVE, *self.models} and not self.model_url:
            raise ValueError("CITESTREAM_MODEL is set: give its server in CITESTREAM_MODEL_URL")
        if self.vision_model and not (self.vision_url or self.model_url):
            raise ValueError("CITESTREAM_VISION_MODEL needs a server in CITESTREAM_VISION_URL")
        return self

    @property
    def limits(self) -> Limits:
        return Limits(**{name: getattr(self, name) for name in Limits.model_fields})

    @property
    def speech(self) -> Speech:
        hosted = None
        if self.speech_url:
            hosted = self._endpoint(self.speech_url, self.speech_model, self.speech_api_key)
        return Speech(
            engine=self.speech_engine or ("hosted" if hosted else "whisper"),
            model=self.speech_model,
            device=self.speech_device,
            speaker_model=self.speaker_model,
            hosted=hosted,
            cache=self.cache,
        )

    def analysts(self, requested: str | None = None) -> Analysts:
        """The models for a request that names `requested`, or no model."""
        if requested == EXTRACTIVE:
            return Analysts()
        text = self._text_model(requested or self.model or EXTRACTIVE)
        return Analysts(text=text, vision=text if text and text.vision else self._vision_model())

    def _text_model(self, name: str) -> Endpoint | None:
        if name == EXTRACTIVE:
            return None
        if name in self.models:
            return self.models[name]
        if name == self.model and self.model_url:
            return self._endpoint(self.model_url, name, self.api_key)
        known = ", ".join(sorted({EXTRACTIVE, self.model or EXTRACTIVE, *self.models}))
        raise CitestreamError("unknown_model", f"No model is named {name!r}. Use one of: {known}.")

    def _vision_model(self) -> Endpoint | None:
        url = self.vision_url or self.model_url
        if not (self.vision_model and url):
            return None
        # The text server's key never goes to another server.
        key = self.vision_api_key or (self.api_key if url == self.model_url else None)
        endpoint = self._endpoint(url, self.vision_model, key)
        return endpoint.model_copy(update={"vision": True, "video": self.vision_video})

    def _endpoint(self, url: str, model: str, key: SecretStr | None) -> Endpoint:
        return Endpoint(
            url=url,
            model=model,
            api_key=key,
            context=self.model_context,
            concurrency=self.model_concurrency,
            timeout=self.model_timeout,
            token_field=self.model_token_field,
        )

    def to_json_with_secrets(self) -> str:
        """One line of JSON, secrets included, for handing these settings to a child process."""

        def plain(value: object) -> str:
            return value.get_secret_value() if isinstance(value, SecretStr) else str(value)

        return json.dumps(self.model_dump(), default=plain)

    @classmethod
    def from_json(cls, text: str) -> Self:
        """What `to_json_with_secrets` gave, whatever this process's environment says."""
        settings = cls.__new__(cls)
        BaseModel.__init__(settings, **json.loads(text))
        return settings

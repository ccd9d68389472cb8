"""The `TRIAGE_LLM_*` settings."""

from typing import Literal, Self

from pydantic import Field, HttpUrl, JsonValue, SecretStr, model_validator

from triage_shared.runtime.settings import Environment

Purpose = Literal["classify", "draft"]

# OpenAI's reasoning models refuse `temperature` and `max_tokens`, and count reasoning tokens.
_FOR_OPENAI: dict[str, JsonValue] = {"max_completion_tokens": 4000}
# Ollama knows only the older name of the limit, and silently ignores the newer.
_FOR_OTHERS: dict[str, JsonValue] = {"temperature": 0, "max_tokens": 4000, **_FOR_OPENAI}


class LlmSettings(Environment):
    llm_url: HttpUrl | None = Field(None, description="An OpenAI-compatible base URL.", repr=False)
    llm_model: str = ""
    llm_api_key: SecretStr = SecretStr("none")
    llm_only: Purpose | None = None
    llm_daily_limit: int = Field(1000, ge=0, description="Calls in a UTC day, by all services.")
    llm_timeout_seconds: float = Field(20, gt=0, le=120)
    llm_concurrency: int = Field(8, ge=1)
    llm_options: dict[str, JsonValue] | None = Field(
        None, description="Added to each request, in place of the defaults."
    )

    @property
    def request_options(self) -> dict[str, JsonValue]:
        """Returns each request's options. Only OpenAI gets `store: false`, as some refuse it."""
        at_openai = self.llm_url and (self.llm_url.host or "").endswith(".openai.com")
        default = _FOR_OPENAI if at_openai else _FOR_OTHERS
        options = default if self.llm_options is None else self.llm_options
        return {"store": False, **options} if at_openai else dict(options)

    @model_validator(mode="after")
    def _whole(self) -> Self:
        if bool(self.llm_url) != bool(self.llm_model):
            raise ValueError("set both TRIAGE_LLM_URL and TRIAGE_LLM_MODEL, or neither")
        return self

"""The `TRIAGE_LLM_*` settings."""

from typing import Literal, Self

from pydantic import Field, HttpUrl, JsonValue, SecretStr, model_validator

from triage_shared.settings import Environment

Purpose = Literal["classify", "draft"]


class LlmSettings(Environment):
    llm_url: HttpUrl | None = Field(None, description="An OpenAI-compatible base URL.", repr=False)
    llm_model: str = ""
    llm_api_key: SecretStr = SecretStr("none")
    llm_only: Purpose | None = None
    llm_daily_limit: int = Field(1000, ge=0, description="Calls in a UTC day, by all services.")
    llm_timeout_seconds: float = Field(20, gt=0, le=120)
    llm_concurrency: int = Field(8, ge=1)
    llm_options: dict[str, JsonValue] = Field(
        {"temperature": 0, "max_completion_tokens": 1000}, description="Added to each request."
    )

    @property
    def request_options(self) -> dict[str, JsonValue]:
        """OpenAI may keep a request unless told not to. Some other servers refuse that field."""
        keeps = self.llm_url and (self.llm_url.host or "").endswith(".openai.com")
        return {"store": False, **self.llm_options} if keeps else self.llm_options

    @model_validator(mode="after")
    def _whole(self) -> Self:
        if bool(self.llm_url) != bool(self.llm_model):
            raise ValueError("set both TRIAGE_LLM_URL and TRIAGE_LLM_MODEL, or neither")
        return self

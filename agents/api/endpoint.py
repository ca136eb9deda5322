"""Which model an API player's name means, where it lives, and what it costs."""

import ipaddress
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, JsonValue, ValidationError

from haggler.agents.api.interfaces import Interface
from haggler.configs.errors import InputError, describe, suggest
from haggler.configs.files import SHIPPED, ConfigSource, read_config

PROVIDERS = ("openai", "anthropic", "gemini", "api")
ANTHROPIC_EFFORTS = ("low", "medium", "high", "xhigh", "max")
REASONING_KEYS = {"reasoning_effort", "reasoning", "thinking", "output_config"}
OWN_KEYS = {"model", "messages", "input", "stream", "n", "max_tokens", "max_completion_tokens", "max_output_tokens"}


class ApiSettings(BaseModel):
    """One entry of an API config. docs/how-to/apis.md explains each key."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    base_url: str = ""
    key_variable: str = Field("", pattern="^[A-Z_][A-Z0-9_]*$")
    needs_key: bool = True
    interface: Interface = "chat"
    cap_name: Literal["max_completion_tokens", "max_tokens"] = "max_completion_tokens"
    max_output_tokens: int = Field(8000, ge=1)  # reasoning counts against it
    expected_output_tokens: int = Field(500, ge=1)
    input_price: float | None = Field(None, ge=0)  # dollars for a million tokens
    output_price: float | None = Field(None, ge=0)
    max_cost: float | None = Field(None, ge=0, allow_inf_nan=True)  # dollars, for one run
    timeout: float = Field(300, gt=0, le=86_400)
    retries: int = Field(10, ge=0, le=100)
    request: dict[str, JsonValue] = {}
    headers: dict[Annotated[str, Field(pattern="^[A-Za-z0-9_-]+$")], Annotated[str, Field(pattern="^[ -~]*$")]] = {}
    system_role: bool = True
    ask_for_thought: bool = True


class Endpoint(ApiSettings):
    name: str  # the player's, such as openai:gpt-4o
    model: str

    @property
    def is_paid(self) -> bool:
        """Prices settle it. With none, only a server on this machine is taken to be free."""
        if self.input_price or self.output_price:
            return True
        if self.cost(0, 0) is not None:
            return False
        host = urlsplit(self.base_url).hostname or ""
        try:
            return not ipaddress.ip_address(host).is_loopback
        except ValueError:
            return host != "localhost"

    def key(self) -> str:
        key = os.environ.get(self.key_variable, "").strip()
        if not key and self.needs_key:
            raise InputError(f"{self.name} needs a key: set {self.key_variable}")
        if not (key.isascii() and key.isprintable()):
            raise InputError(f"{self.key_variable} holds characters that no key has")
        return key

    def body(self, messages: list[dict[str, str]]) -> dict[str, Any]:
        """A request's body. It has no temperature, stop or seed unless asked for: reasoning models refuse them."""
        if not self.system_role and messages and messages[0]["role"] == "system":
            rules, first, *rest = messages
            messages = [{"role": "user", "content": f"{rules['content']}\n\n{first['content']}"}, *rest]
        return {**self.request, "model": self.model, "messages": messages, self.cap_name: self.max_output_tokens}

    def cost(self, input_tokens: float, output_tokens: float) -> float | None:
        if self.input_price is None or self.output_price is None:
            return None
        return (input_tokens * self.input_price + output_tokens * self.output_price) / 1e6


def load_endpoint(name: str, config: ConfigSource | None = None) -> Endpoint:
    """The shipped settings for the provider, then the user's for the provider, then the user's for this player."""
    provider, _, model = name.partition(":")
    keys = _entries(SHIPPED / "apis.yaml")[provider]
    if provider == "openai" and os.environ.get("OPENAI_BASE_URL"):
        keys["base_url"] = os.environ["OPENAI_BASE_URL"]
    theirs = _entries(config) if config else {}
    keys |= theirs.get(provider, {})
    if provider == "api" and "@http" in model:
        model, _, address = model.partition("@http")
        keys["base_url"] = f"http{address}"
    keys |= theirs.get(f"{provider}:{model}", {}) | theirs.get(name, {})
    _check_address(provider, model, keys.get("base_url", ""))
    request = keys.get("request", {})
    is_anthropic = provider == "anthropic" or urlsplit(keys["base_url"]).hostname == "api.anthropic.com"
    if REASONING_KEYS & request.keys() and (is_anthropic or keys.get("interface") == "messages"):
        # Its chat-completions layer drops what it does not know without a word, the effort included.
        if keys.setdefault("interface", "messages") != "messages":
            raise InputError(f"{name}: Anthropic takes reasoning settings only with interface: messages")
        keys["request"] = _with_anthropics_effort(name, request)
    elif provider == "openai" and "reasoning" in request:
        keys.setdefault("interface", "responses")
    return Endpoint(name=name, model=model, **keys)


def _with_anthropics_effort(name: str, request: dict[str, Any]) -> dict[str, Any]:
    """This changes the cache's key too, so that answers for which the effort was dropped are not used again."""
    if "reasoning" in request:
        raise InputError(f"{name}: request: Anthropic has no `reasoning`; give reasoning_effort, or its own `thinking`")
    if "reasoning_effort" not in request:
        return request
    rest = {key: value for key, value in request.items() if key != "reasoning_effort"}
    if (effort := request["reasoning_effort"]) not in ANTHROPIC_EFFORTS:
        raise InputError(f"{name}: reasoning_effort: Anthropic takes {', '.join(ANTHROPIC_EFFORTS)} (got {effort!r})")
    return {"thinking": {"type": "adaptive"}, **rest, "output_config": {"effort": effort}}


def _check_address(provider: str, model: str, base_url: str) -> None:
    """Never repeats the address, which may hold a secret."""
    try:
        address = urlsplit(base_url)
        usable = model and address.scheme in ("http", "https") and address.hostname and address.port != 0
    except ValueError:
        usable = False
    if not usable:
        example = "api:MODEL@http://127.0.0.1:8000/v1" if provider == "api" else f"{provider}:MODEL"
        raise InputError(f"{provider}: expected a model and an http or https address, as in {example}")
    if address.username or address.password or not re.fullmatch(r"(api-version=[\w.-]+)?", address.query):
        raise InputError(f"{provider}: an address is saved with the games, so keep secrets out; set HAGGLER_API_KEY")


def _entries(config: ConfigSource) -> dict[str, dict[str, Any]]:
    entries, path = {}, "api_config" if isinstance(config, Mapping) else config
    for name, keys in (config if isinstance(config, Mapping) else read_config(Path(config))).items():
        provider = name.partition(":")[0]
        if provider not in PROVIDERS:
            raise InputError(f"{path}: {name!r} is not a provider or an API player{suggest(provider, PROVIDERS)}")
        try:
            entries[name] = ApiSettings.model_validate(keys or {}).model_dump(exclude_unset=True)
        except ValidationError as error:
            if any(finding["loc"] == ("key_variable",) for finding in error.errors()):
                raise InputError(f"{path}: {name}: key_variable is the name of a variable, never the key") from None
            if any(finding["loc"][:1] == ("headers",) for finding in error.errors()):
                raise InputError(f"{path}: {name}: headers takes names, each with a line of ASCII text") from None
            raise InputError(f"{path}: {name}: {describe(error, ApiSettings.model_fields)}") from None
        if any(
            re.search("auth|key|token|secret|cookie", header.lower()) for header in entries[name].get("headers", ())
        ):
            raise InputError(f"{path}: {name}: headers may be saved with a run, so keep secrets out; use key_variable")
        request = entries[name].get("request", {})
        if OWN_KEYS & request.keys():
            raise InputError(f"{path}: {name}: request cannot set the model, messages, stream, n or the token cap")
        if "reasoning_effort" in request and (other := {"reasoning", "output_config"} & request.keys()):
            raise InputError(f"{path}: {name}: request: give either reasoning_effort or {min(other)}")
    return entries

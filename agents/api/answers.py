"""What a response means: an answer, a reason to try again, or a reason to stop."""

import json
import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from typing import Any, Literal, NamedTuple

from haggler.agents.api.interfaces import as_completion
from haggler.configs.errors import InputError

CHARACTERS_PER_TOKEN = 3.5  # rough, for English with prices in it
CACHE_WRITE_SURCHARGE = 0.25  # OpenAI and Anthropic bill such a token as 1.25, and so it is counted
_TOO_LONG = re.compile(r"context.?(length|size|window)|prompt is too long|maximum number of tokens", re.IGNORECASE)
_CAP_SPENT = re.compile(r"output limit was reached")
_ACCOUNT_EMPTY = re.compile(r"insufficient_quota|enforced_spend_limit_reached")
# Some servers leave the model's end-of-turn token in the reply.
_END_OF_TURN = re.compile(r"(<[|\uff5c][\w\u2581]+[|\uff5c]>|</s>|<eos>|<end_of_turn>)\s*\Z")
_FILTERED = re.compile(r"content_filter|content_policy|invalid_prompt|flagged_input|input was flagged")


class Answer(NamedTuple):
    outcome: Literal["written", "cut_off", "refused", "too_long", "only_reasoning"]
    text: str = ""
    model: str = ""
    input_tokens: int = 0
    output_tokens: int = 0
    billed: float = 0.0  # dollars, where the server states them, as OpenRouter does


class TryAgain(Exception):
    def __init__(self, cause: str, wait: float | None = None) -> None:
        super().__init__(cause)
        self.wait = wait  # seconds, where the server named them


def estimated_tokens(messages: list[dict[str, str]]) -> int:
    """A chat's tokens, estimated from its bytes, as scripts outside ASCII take several times as many."""
    return round(
        sum(4 + len(message["content"].encode(errors="replace")) / CHARACTERS_PER_TOKEN for message in messages)
    )


def shows_a_cut_prompt(answer: Answer, sent: list[dict[str, str]]) -> bool:
    """Some servers drop what does not fit their context, and tell only by counting fewer tokens than it has words."""
    return 0 < answer.input_tokens < sum(len(message["content"].split()) for message in sent)


def read_response(status: int, headers: Mapping[str, str], text: str, sent: list[dict[str, str]]) -> Answer:
    """Raises TryAgain for a passing fault, and InputError for one that every call would meet."""
    if status == 200:
        try:
            body = json.loads(text)
            return _fault_of_prompt(_error_in(body)) or _answer(as_completion(body), sent)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError):
            raise TryAgain(f"not a chat completion: {_complaint(text)}", retry_after(headers, text)) from None
    if status in (400, 403, 413) and (answer := _fault_of_prompt(text)):
        return answer
    if status == 400 and _CAP_SPENT.search(text):
        return Answer("cut_off", input_tokens=estimated_tokens(sent))
    wait = retry_after(headers, text)
    # An empty account can have the status of a throttle, and at OpenRouter a throttle that of an empty account.
    passing = status in (408, 409, 429) or status >= 500 or (status == 402 and wait is not None)
    if passing and not _ACCOUNT_EMPTY.search(text):
        raise TryAgain(f"HTTP {status}: {_complaint(text)}", wait)
    raise InputError(f"HTTP {status}: {_complaint(text)}")


def _error_in(body: dict[str, Any]) -> str:
    """A server that has sent its status already puts a later error in the body."""
    errors = [part["error"] for part in (body, *body.get("choices", ())) if part.get("error")]
    return json.dumps(errors)


def _fault_of_prompt(error: str) -> Answer | None:
    if _FILTERED.search(error):  # first, since it may quote the prompt
        return Answer("refused")
    return Answer("too_long") if _TOO_LONG.search(error) else None


def retry_after(headers: Mapping[str, str], text: str) -> float | None:
    """The seconds that a server asks us to wait, or None.

    From a header in milliseconds, in seconds or as a date; or from the body, where Gemini puts it.
    """
    in_body = re.search(r'"retryDelay":\s*"([0-9.]+)s"', text)
    stated = headers.get("retry-after") or (in_body[1] if in_body else "")
    for value, unit in ((headers.get("retry-after-ms", ""), 0.001), (stated, 1)):
        if re.fullmatch(r"[0-9]+(\.[0-9]*)?", value):
            return float(value) * unit
    try:
        return max(0.0, parsedate_to_datetime(stated).timestamp() - time.time())
    except ValueError:
        return None


def _answer(body: dict[str, Any], sent: list[dict[str, str]]) -> Answer:
    choice, usage = body["choices"][0], body.get("usage") or {}
    message, finish = choice.get("message") or {}, str(choice.get("finish_reason")).lower()
    content = message.get("content") or message.get("refusal") or ""
    if isinstance(content, list):
        content = "".join(part.get("text", "") for part in content)
    text = content.encode(errors="replace").decode()  # JSON can carry half a character, which no file can
    text = _END_OF_TURN.sub("", text)
    input_tokens = int(usage.get("prompt_tokens") or estimated_tokens(sent))
    # Gemini counts thinking in the total only.
    output_tokens = int(max(usage.get("completion_tokens") or 0, (usage.get("total_tokens") or 0) - input_tokens))
    if not 0 <= min(input_tokens, output_tokens) <= max(input_tokens, output_tokens) < 10**9:
        raise ValueError("no count of tokens")
    written = (usage.get("prompt_tokens_details") or {}).get("cache_write_tokens") or 0
    input_tokens += round(CACHE_WRITE_SURCHARGE * min(max(0, int(written)), input_tokens))
    if finish == "error":
        raise TryAgain("an error partway through the reply")
    refused = message.get("refusal") or finish.startswith(("content_filter", "refusal", "safety"))
    cut_off = finish in ("length", "max_tokens", "model_context_window_exceeded")
    only_reasoning = not text.strip() and (message.get("reasoning_content") or message.get("reasoning"))
    if not (text or output_tokens or refused or cut_off or only_reasoning):
        raise TryAgain("an empty reply, for which no token was written")
    output_tokens = output_tokens or round(len(text) / CHARACTERS_PER_TOKEN)
    cost = usage.get("cost")
    billed = float(cost) if isinstance(cost, int | float) and 0 < cost < 10**6 else 0.0
    answer = Answer("written", text, str(body.get("model") or ""), input_tokens, output_tokens, billed)
    if refused:
        return answer._replace(outcome="refused")
    if cut_off:
        return answer._replace(outcome="cut_off")
    return answer._replace(outcome="only_reasoning") if only_reasoning else answer


def _complaint(text: str) -> str:
    try:
        body = json.loads(text)
        text = str((body[0] if isinstance(body, list) else body)["error"]["message"])
    except (ValueError, LookupError, TypeError, RecursionError):
        pass
    words = " ".join(text[:3000].split())
    # A server may echo a key with its middle starred out.
    return "".join(filter(str.isprintable, re.sub(r"\S*\*{3}\S*", "[key]", words)))[:300]

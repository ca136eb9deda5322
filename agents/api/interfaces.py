"""Anthropic's Messages API and OpenAI's Responses API, translated from and to chat completions.

The rest of the client knows chat completions alone, and so an answer keeps its key in the cache whichever way it went.
"""

from typing import Any, Literal

Interface = Literal["chat", "messages", "responses"]
Body = dict[str, Any]

PATHS: dict[Interface, str] = {"chat": "chat/completions", "messages": "messages", "responses": "responses"}
ANTHROPIC_VERSION = "2023-06-01"


def headers_for(interface: Interface, key: str) -> dict[str, str]:
    if interface == "messages":
        return {"anthropic-version": ANTHROPIC_VERSION} | ({"x-api-key": key} if key else {})
    return {"Authorization": f"Bearer {key}"} if key else {}


def as_request(interface: Interface, chat: Body, cap_name: str) -> Body:
    """What is sent for a chat-completions request, whose token cap is under `cap_name`."""
    body: Body = chat | {"stream": False}  # some servers stream unless told not to
    if interface == "chat":
        return body
    messages, cap = body.pop("messages"), body.pop(cap_name)
    if interface == "responses":
        if effort := body.pop("reasoning_effort", None):
            body["reasoning"] = {"effort": effort}
        # Unless told not to, OpenAI keeps each response, with the costs in its prompt.
        return {"store": False, **body, "input": messages, "max_output_tokens": cap}
    if rules := [message["content"] for message in messages if message["role"] == "system"]:
        body["system"] = "\n\n".join(rules)
    turns = [message for message in messages if message["role"] != "system"]
    # Each turn of a game repeats those before it, which Anthropic caches only when asked.
    return {"cache_control": {"type": "ephemeral"}, **body, "messages": turns, "max_tokens": cap}


def as_completion(body: Body) -> Body:
    """The response of any of the three interfaces, as a chat completion."""
    if body.get("type") == "message":
        return _from_message(body)
    if body.get("object") == "response":
        return _from_response(body)
    return body


def _from_message(body: Body) -> Body:
    text = "".join(block["text"] for block in body["content"] if block["type"] == "text")
    usage = body["usage"]
    written, read = (usage.get(f"cache_{kind}_input_tokens") or 0 for kind in ("creation", "read"))
    counts = _usage(usage["input_tokens"] + written + read, usage["output_tokens"], written)
    choice = {"message": {"content": text}, "finish_reason": body["stop_reason"]}
    return {"model": body.get("model"), "choices": [choice], "usage": counts}


def _from_response(body: Body) -> Body:
    replies = [item for item in body["output"] if item["type"] == "message" and item.get("phase") != "commentary"]
    parts = [part for reply in replies for part in reply["content"]]
    message = {
        "content": "".join(part.get("text", "") for part in parts),
        "refusal": "".join(part.get("refusal", "") for part in parts),
    }
    finish = "stop" if body["status"] == "completed" else "error"
    if body["status"] == "incomplete":
        reason = (body.get("incomplete_details") or {}).get("reason")
        finish = "content_filter" if reason == "content_filter" else "length"
    usage = body.get("usage") or {}
    written = (usage.get("input_tokens_details") or {}).get("cache_write_tokens")
    counts = usage | _usage(usage.get("input_tokens"), usage.get("output_tokens"), written)
    return {"model": body.get("model"), "choices": [{"message": message, "finish_reason": finish}], "usage": counts}


def _usage(prompt: int | None, completion: int | None, written_to_cache: int | None) -> Body:
    details = {"cache_write_tokens": written_to_cache}
    return {"prompt_tokens": prompt, "completion_tokens": completion, "prompt_tokens_details": details}

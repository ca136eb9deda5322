"""Reasoning settings, Anthropic's and OpenAI's own interfaces, and a router's habits."""

import hashlib
import json

import pytest
from providers import KEY, Provider, Response, completion, error

from haggler.agents.api.answers import TryAgain, read_response
from haggler.agents.api.client import ApiClient
from haggler.agents.api.endpoint import load_endpoint
from haggler.agents.api.spending import CallCache, Spending
from haggler.configs.errors import InputError

CHAT = [{"role": "system", "content": "Rules."}, {"role": "user", "content": "Your move."}]
HIGH = {"request": {"reasoning_effort": "high"}}


def message(*blocks, stop="end_turn"):
    usage = {"input_tokens": 10, "cache_creation_input_tokens": 40, "cache_read_input_tokens": 200, "output_tokens": 70}
    return Response(body={"type": "message", "model": "m1", "content": blocks, "stop_reason": stop, "usage": usage})


def response(*parts, status="completed", **more):
    aside = {"type": "message", "phase": "commentary", "content": [{"type": "output_text", "text": "Let me see."}]}
    output = [{"type": "reasoning", "summary": []}, aside, {"type": "message", "content": parts}]
    usage = {"input_tokens": 260, "output_tokens": 70, "total_tokens": 330}
    body = {"object": "response", "model": "m1", "status": status, "error": None, "output": output, "usage": usage}
    return Response(body=body | more)


@pytest.fixture
def ask(monkeypatch, tmp_path):
    def ask(server, provider, game=1, **keys):
        monkeypatch.setenv(f"{provider.upper()}_API_KEY", KEY)
        endpoint = load_endpoint(f"{provider}:m", {provider: {"base_url": server.url, **keys}})
        client = ApiClient(endpoint, cache, Spending(), 1)
        try:
            return client.ask(CHAT, game), client.spending.spent
        finally:
            client.finish()

    cache = ask.cache = CallCache(tmp_path / "calls.sqlite")
    yield ask
    cache.close()


def test_an_effort_reaches_anthropic_as_adaptive_thinking_in_its_own_interface(ask):
    reply = message({"type": "thinking", "thinking": "A90?"}, {"type": "text", "text": "A85"})
    with Provider(lambda *_: reply) as server:
        answer, _ = ask(server, "anthropic", **HIGH)
    (call,) = server.calls
    assert (call.path, call.headers["x-api-key"], call.headers["anthropic-version"]) == (
        "/v1/messages",
        KEY,
        "2023-06-01",
    )
    assert call.body == {
        "model": "m",
        "system": "Rules.",
        "messages": CHAT[1:],
        "max_tokens": 8000,
        "thinking": {"type": "adaptive"},
        "output_config": {"effort": "high"},
        "cache_control": {"type": "ephemeral"},
        "stream": False,
    }
    assert answer[:5] == ("written", "A85", "m1", 10 + 1.25 * 40 + 200, 70)


@pytest.mark.parametrize("keys", [HIGH | {"interface": "responses"}, {"request": {"reasoning": {"effort": "high"}}}])
def test_an_effort_reaches_the_responses_api(ask, keys):
    with Provider(lambda *_: response({"type": "output_text", "text": "A85"})) as server:
        answer, _ = ask(server, "openai", **keys)
    (call,) = server.calls
    assert (call.path, call.headers["authorization"]) == ("/v1/responses", f"Bearer {KEY}")
    sent = {"model": "m", "input": CHAT, "max_output_tokens": 8000, "reasoning": {"effort": "high"}}
    assert call.body == sent | {"store": False, "stream": False}
    assert answer[:5] == ("written", "A85", "m1", 260, 70)


def test_a_model_that_has_no_chat_interface_is_pointed_to_responses(ask):
    refusal = error(404, "This model is only supported in v1/responses and not in v1/chat/completions.")
    with Provider(lambda *_: refusal) as server, pytest.raises(InputError, match="set interface: responses"):
        ask(server, "openai")


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        (HIGH | {"interface": "chat"}, "only with interface: messages"),
        ({"request": {"reasoning_effort": "minimal"}}, "takes low, medium"),
        ({"request": {"reasoning": {"effort": "high"}}}, "has no `reasoning`"),
        ({"request": {"reasoning_effort": "high", "output_config": {"effort": "low"}}}, "either"),
        ({"request": {"max_output_tokens": 9}}, "token cap"),
    ],
)
def test_a_setting_that_would_not_arrive_is_refused(ask, keys, complaint):
    with Provider() as server, pytest.raises(InputError, match=complaint):
        ask(server, "anthropic", **keys)
    assert server.calls == []


@pytest.mark.parametrize(
    ("provider", "cap", "settings", "kept"),
    [
        ("openai", "max_completion_tokens", {"reasoning_effort": "high"}, True),
        ("anthropic", "max_tokens", {}, True),
        ("anthropic", "max_tokens", {"thinking": {"type": "enabled", "budget_tokens": 2000}}, True),
        ("anthropic", "max_tokens", {"reasoning_effort": "high"}, False),
    ],
)
def test_cached_answers_keep_their_keys_unless_their_effort_was_dropped(ask, provider, cap, settings, kept):
    with Provider(lambda *_: message({"type": "text", "text": "new"})) as server:
        question = [f"{provider}:m", server.url, 1, {**settings, "model": "m", "messages": CHAT, cap: 8000}]
        stored = read_response(200, {}, json.dumps(completion("old").body), CHAT)
        ask.cache.put(hashlib.sha256(json.dumps(question, sort_keys=True).encode()).hexdigest(), "", stored)
        assert ask(server, provider, request=settings)[0].text == ("old" if kept else "new")


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        (message({"type": "thinking", "thinking": "Hm"}, stop="max_tokens"), "cut_off"),
        (message(stop="refusal"), "refused"),
        (response(status="incomplete", incomplete_details={"reason": "max_output_tokens"}), "cut_off"),
        (response(status="incomplete", incomplete_details={"reason": "content_filter"}), "refused"),
        (response({"type": "refusal", "refusal": "No."}), "refused"),
        (response(status="failed", error={"code": "context_length_exceeded"}), "too_long"),
        (error(403, "m requires moderation, and your input was flagged"), "refused"),
        (Response(body={"error": {"code": 400, "message": "The maximum context length is 4096"}}), "too_long"),
        (Response(body={"choices": [{"error": {"message": "prompt is too long"}}]}), "too_long"),
        (completion("My context window, content_filter and all, is fine."), "written"),
    ],
)
def test_each_way_of_saying_that_a_reply_failed(reply, outcome):
    assert read_response(reply.status, {}, json.dumps(reply.body), CHAT).outcome == outcome


def test_a_402_is_a_passing_limit_only_where_it_names_a_wait():
    body = json.dumps(error(402, "Too much is in flight").body)
    with pytest.raises(TryAgain) as passing:
        read_response(402, {"retry-after": "3"}, body, CHAT)
    assert passing.value.wait == 3
    with pytest.raises(InputError):
        read_response(402, {}, body, CHAT)


def test_a_stated_cost_above_the_given_prices_counts_and_survives_a_restart(ask):
    reply = completion("A85")
    reply.body["usage"]["cost"] = 0.25
    with Provider(lambda *_: reply) as server:
        spent = [ask(server, "api", game, input_price=1, output_price=1, max_cost=5)[1] for game in (1, 1, 2)]
    assert spent == [0.25, 0.25, 0.5]

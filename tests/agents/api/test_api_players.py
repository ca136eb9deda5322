import json
import os
import random
import re
import signal
import socket
import subprocess
import threading
import time
from contextlib import nullcontext
from email.utils import formatdate

import pytest
import yaml
from games import BIN, FEW, haggler
from hypothesis import given
from hypothesis import strategies as st
from providers import KEY, PASSING_FAULTS, Provider, Response, bargain, completion, error

from haggler import api
from haggler.agents.api.answers import Answer, TryAgain, read_response, retry_after
from haggler.agents.api.endpoint import Endpoint
from haggler.configs.errors import InputError
from haggler.envs.engine.records import read_records
from haggler.eval.run import evaluate

PRICES = {"input_price": 10, "output_price": 20}  # $0.005 for each of the server's answers
TOO_LONG = error(400, "This model's maximum context length is 4096 tokens", "context_length_exceeded")


def config(folder, server, provider="api", **keys):
    (folder / "apis.yaml").write_text(yaml.safe_dump({provider: {"base_url": server.url, **keys}}))
    return folder / "apis.yaml"


def play(folder, server, player="api:mock", settings=None, **flags):
    api_config = config(folder, server, player.partition(":")[0], **settings or {})
    flags = {"episodes": 4, "told": "no", "catalog": FEW, "api_config": api_config} | flags
    return evaluate([player], folder / "out", **flags)


@pytest.mark.parametrize(
    ("provider", "cap"), [("openai", "max_completion_tokens"), ("anthropic", "max_tokens"), ("gemini", "max_tokens")]
)
def test_each_provider_gets_its_own_key_and_only_what_it_takes(tmp_path, monkeypatch, provider, cap):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-for-openai-alone")
    monkeypatch.setenv(f"{provider.upper()}_API_KEY", KEY)
    with Provider() as server:
        (result,) = play(tmp_path, server, f"{provider}:mock")["results"]
    for call in server.calls:
        assert (set(call.body), call.headers["authorization"]) == (
            {"model", "messages", "stream", cap},
            f"Bearer {KEY}",
        )
        assert all(message["content"] for message in call.body["messages"])
    assert (result["served_by"], result["input_tokens"]) == (["mock-2026"], 300 * len(server.calls))
    assert result["violation_rate"] == 0 < result["reward"]
    assert not any(KEY.encode() in path.read_bytes() for path in (tmp_path / "out").iterdir())


def test_a_model_is_scored_told_and_not_told_and_each_row_says_how_it_played(tmp_path):
    with Provider() as server:
        results = play(tmp_path, server, told="both", dialect="compact", settings={"request": {"temperature": 0}})
    assert [(result["player"], result["setup"]) for result in results["results"]] == [
        ("api:mock", "compact, unrestricted, asked again after a slip of form, not told how buyers are drawn"),
        ("api:mock+told", "compact, unrestricted, asked again after a slip of form, told how buyers are drawn"),
    ]
    told = ["40% to 115%" in call.body["messages"][0]["content"] for call in server.calls]
    assert (told == sorted(told), set(told)) == (True, {False, True})
    assert {call.body["temperature"] for call in server.calls} == {0}


def test_a_missing_key_is_reported_before_the_first_game(tmp_path):
    with Provider() as server, pytest.raises(InputError, match="gemini:mock needs a key: set GEMINI_API_KEY"):
        api_config = {"gemini": {"base_url": server.url}}
        evaluate([f"api:mock@{server.url}", "gemini:mock"], tmp_path / "out", episodes=2, api_config=api_config)
    assert (server.calls, list(tmp_path.iterdir())) == ([], [])


def test_calls_run_side_by_side_up_to_the_limit(tmp_path):
    together = threading.Barrier(5, timeout=30)

    def first_five_wait_for_each_other(number, body):
        if number < 5:
            together.wait()

    with Provider(first_five_wait_for_each_other) as server:
        play(tmp_path, server, episodes=20, concurrency=5)
    assert server.most_in_flight == 5


@pytest.mark.parametrize("fault", PASSING_FAULTS)
def test_a_passing_fault_changes_no_game(tmp_path, fault):
    records = []
    for name, script in (("calm", lambda *_: None), ("rough", lambda n, _: PASSING_FAULTS[fault] if n == 1 else None)):
        (tmp_path / name).mkdir()
        with Provider(script) as server:
            play(tmp_path / name, server, episodes=2, settings={"timeout": 1})
        records.append((tmp_path / name / "out/episodes.jsonl").read_text())
    assert records[0] == records[1]


def test_retry_after_is_honoured(tmp_path):
    with Provider(lambda n, _: error(429, "Slow down", retry_after="1") if n == 0 else None) as server:
        play(tmp_path, server, episodes=1)
    assert server.calls[1].time - server.calls[0].time >= 1
    assert retry_after({"retry-after": formatdate(time.time() + 600, usegmt=True)}, "") == pytest.approx(600, abs=60)
    assert retry_after({"retry-after": "2", "retry-after-ms": "1500"}, "") == 1.5
    assert retry_after({}, '[{"error": {"details": [{"retryDelay": "37s"}]}}]') == 37
    assert retry_after({"retry-after": "soon"}, "") is None


@pytest.mark.parametrize(
    ("response", "counted", "void"),
    [
        (completion(None, "length"), "cut_offs", 0),
        (completion("A8", "length"), "cut_offs", 0),
        (completion(None, refusal="I cannot help with that."), "refusals", 0),
        (completion("", "content_filter"), "refusals", 0),
        (error(400, "Flagged", "content_filter"), "refusals", 0),
        (completion("I would ask for about $90. \ud83d"), "bad_format", 0),
        (completion(""), "bad_format", 0),
        (error(400, "Could not finish because max_tokens or model output limit was reached"), "cut_offs", 0),
        (error(503, "Down", retry_after_ms="1"), "outages", 4),
    ],
)
def test_failures_are_counted_apart(tmp_path, response, counted, void):
    ending = pytest.raises(InputError, match="every game is void") if void else nullcontext()
    with Provider(lambda *_: response) as server, ending:
        play(tmp_path, server, dialect="compact")
    (result,) = json.loads((tmp_path / "out/summary.json").read_text())["results"]
    kinds = ("cut_offs", "refusals", "bad_format", "outages")
    assert {kind: result[kind] for kind in kinds} == {kind: 4 * (kind == counted) for kind in kinds}
    assert (result["void"], result["reward"], result["deal_rate"]) == ((4, None, None) if void else (0, -1, 0))


def test_a_reply_that_closed_its_action_before_the_cap_binds(tmp_path):
    reply = "<thought>No.</thought><target>A</target><talk>Bye.</talk><action>[QUIT]</action> And furtherm"
    with Provider(lambda *_: completion(reply, "length")) as server:
        (result,) = play(tmp_path, server)["results"]
    assert (result["cut_offs"], result["reward"]) == (0, 0)


def test_a_run_of_refusals_stops_the_player(tmp_path):
    with Provider(lambda *_: completion(None, refusal="No.")) as server:
        run = haggler(
            *("eval", "api:mock", "--api-config", config(tmp_path, server), "--told", "no", "--concurrency", 1),
            *("--episodes", 40, "--out", tmp_path / "out"),
        )
    assert (run.returncode, len(server.calls)) == (3, 8)
    assert "refused 8 calls in a row" in " ".join((run.stdout + run.stderr).split())


@pytest.mark.parametrize(
    ("provider", "strict", "asked"), [("openai", False, True), ("anthropic", False, False), ("anthropic", True, True)]
)
def test_anthropic_is_asked_for_no_thought_unless_the_market_needs_one(tmp_path, monkeypatch, provider, strict, asked):
    monkeypatch.setenv(f"{provider.upper()}_API_KEY", KEY)
    with Provider() as server:
        play(tmp_path, server, f"{provider}:mock", episodes=1, market={"strict_replies": strict})
    rules = server.calls[0].body["messages"][0]["content"]
    assert "<target>" in rules and ("<thought>" in rules) == asked


@pytest.mark.parametrize(("fault", "outages"), [(error(503, "Down"), 1), (TOO_LONG, 0)])
def test_void_games_are_played_again_and_nothing_else_is(tmp_path, fault, outages):
    with Provider(lambda n, _: fault if n == 1 else None) as server:
        result = play(tmp_path, server, settings={"retries": 0}, concurrency=1)["results"][0]
        assert (result["void"], result["outages"]) == (1, outages)
        result = play(tmp_path, server)["results"][0]
    assert (result["episodes"], result["void"]) == (4, 0)
    assert len(server.answered) == sum(len(e.exchanges) for e in read_records(tmp_path / "out/episodes.jsonl"))


@pytest.mark.parametrize(
    ("response", "message"),
    [
        (error(401, f"Incorrect API key provided: {KEY} or sk-te***cdef"), "HTTP 401: .*check HAGGLER_API_KEY"),
        (error(404, "The model does not exist"), "HTTP 404: The model does not exist"),
        (error(400, "Unsupported value: temperature"), "HTTP 400: Unsupported value"),
        (error(429, "You exceeded your quota", "insufficient_quota"), "exceeded your quota"),
        (error(429, "Your workspace has spent its limit", "enforced_spend_limit_reached"), "spent its limit"),
        (completion(None, reasoning_content="A85"), "reasoning parser"),
    ],
)
def test_a_lasting_fault_stops_at_once_and_shows_no_key(tmp_path, monkeypatch, response, message):
    monkeypatch.setenv("HAGGLER_API_KEY", KEY)
    with Provider(lambda *_: response) as server, pytest.raises(InputError, match=message) as stop:
        play(tmp_path, server, episodes=200, concurrency=1)
    assert (len(server.calls), "cdef" in str(stop.value)) == (1, False)


def test_reasoning_with_no_reply_counts_against_a_model_that_has_replied_before(tmp_path):
    with Provider(lambda n, _: completion(None, reasoning="Hm") if n == 1 else None) as server:
        assert play(tmp_path, server, concurrency=1, restrict=False)["results"][0]["bad_format"] == 1


def test_an_outage_is_told_in_the_servers_words(tmp_path, caplog):
    with Provider(lambda *_: Response(body={"error": {"message": "No allowance\x1b for sk-***cdef"}})) as server:
        with pytest.raises(InputError, match="every game is void"):
            play(tmp_path, server, settings={"retries": 0}, concurrency=1)
        assert json.loads((tmp_path / "out/summary.json").read_text())["results"][0]["outages"] == 4
    assert caplog.text.count("No allowance for [key]") == 1


def test_a_server_that_ignores_the_cap_is_paid_once(tmp_path):
    with Provider() as server, pytest.raises(InputError, match=r"100 tokens under a cap of 50.*cap_name"):
        play(tmp_path, server, settings=PRICES | {"max_output_tokens": 50}, max_cost=1)
    assert len(server.calls) == 1


def test_a_server_may_need_a_version_a_header_and_no_system_role(tmp_path):
    def script(_, body):
        if body["messages"][0]["role"] == "system":
            return error(400, "System role not supported")
        rules, _, scene = body["messages"][0]["content"].partition("\n\n")
        return completion(bargain([{"content": rules}, {"content": scene}, *body["messages"][1:]]))

    with Provider(script) as server:
        settings = {"base_url": f"{server.url}?api-version=2024-10-21", "headers": {"Workspace-Id": "w1"}}
        with pytest.raises(InputError, match="system_role: false"):
            play(tmp_path, server, settings=settings)
        assert play(tmp_path, server, settings=settings | {"system_role": False})["results"][0]["violation_rate"] == 0
    assert {(call.path, call.headers["workspace-id"]) for call in server.calls} == {
        ("/v1/chat/completions?api-version=2024-10-21", "w1")
    }


@pytest.mark.parametrize("dialect", ["dialogue", "compact"])
def test_a_code_fence_is_counted_and_changes_no_score_unless_the_market_is_strict(tmp_path, dialect):
    def result(name, fence, **flags):
        def script(_, body):
            asked = [message for message in body["messages"] if message["role"] != "assistant"]
            return completion(fence.format(bargain(asked)))

        (tmp_path / name).mkdir()
        with Provider(script) as server:
            return play(tmp_path / name, server, dialect=dialect, **flags)["results"][0], len(server.calls)

    (plain, _), (fenced, calls) = result("plain", "{}"), result("fenced", "```xml\n{}\n```")
    assert (plain["forgiven"], fenced["forgiven"], fenced["reward"]) == (0, calls, plain["reward"])
    assert result("strict", "```xml\n{}\n```", market={"strict_replies": True}, restrict=False)[0]["bad_format"] == 4


def test_a_context_too_short_for_the_first_turn_stops_the_run(tmp_path):
    with Provider(lambda *_: TOO_LONG) as server, pytest.raises(InputError, match="lower max_output_tokens"):
        play(tmp_path, server)


def test_a_server_that_is_down_stops_the_run(tmp_path):
    with Provider(lambda *_: error(503, "Down")) as server:
        assert "seems to be down" in play(tmp_path, server, episodes=200, settings={"retries": 0})["stopped"]
    assert len(server.calls) < 30
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="cannot connect"):
            evaluate([f"api:mock@http://127.0.0.1:{deaf.getsockname()[1]}"], tmp_path / "other", episodes=1)


def test_max_cost_is_never_passed_and_a_higher_one_goes_on(tmp_path):
    with Provider() as server:
        api_config = config(tmp_path, server, max_output_tokens=100, **PRICES)
        words = ["eval", "api:mock", "probe", "--told", "no", "--episodes", 12, "--api-config", api_config]
        for limit in (0.1, 0.1, 0.15):
            result = haggler(*words, "--out", tmp_path, "--max-cost", limit)
            assert (result.returncode, "would pass --max-cost" in result.stderr) == (3, True)
            assert limit - 0.04 < 0.005 * len(server.calls) <= limit
        summary = json.loads((tmp_path / "summary.json").read_text())
        assert [result["player"] for result in summary["results"]] == ["probe"]
        assert haggler(*words, "--out", tmp_path, "--max-cost", "inf").returncode == 0
    theirs = [episode for episode in read_records(tmp_path / "episodes.jsonl") if episode.calls]
    assert (len(theirs), sum(len(episode.exchanges) for episode in theirs)) == (12, len(server.calls))


@pytest.mark.parametrize(
    ("host", "prices", "paid"),
    [
        ("127.0.0.1", {}, False),
        ("localhost", {}, False),
        ("[::1]", {}, False),
        ("127.0.0.1", PRICES, True),
        ("localhost.invalid", {}, True),
        ("provider.invalid", {"input_price": 0}, True),
        ("provider.invalid", {"input_price": 0, "output_price": 0}, False),
    ],
)
def test_a_model_is_paid_unless_its_prices_or_its_address_say_otherwise(host, prices, paid):
    assert Endpoint(name="api:m", model="m", base_url=f"http://{host}/v1", **prices).is_paid == paid


def test_nothing_calls_a_paid_model_without_a_cap(tmp_path):
    with Provider() as server:
        priced = {"api": {"base_url": server.url, **PRICES}}
        for start in (
            lambda: evaluate(["api:mock"], tmp_path / "out", episodes=1, api_config=priced),
            lambda: api.load_player("api:mock", api_config=priced),
            lambda: api.make_env("buy-sell", counterpart="api:mock", api_config=priced),
        ):
            with pytest.raises(InputError, match="needs a cap"):
                start()
        assert (server.calls, list(tmp_path.iterdir())) == ([], [])
        summary = play(tmp_path, server, settings=PRICES | {"max_output_tokens": 100, "max_cost": 0.05}, episodes=20)
    assert "would pass" in summary["stopped"] and 0 < 0.005 * len(server.calls) <= 0.05


@pytest.mark.parametrize(("at_a_terminal", "typed", "status"), [(True, "y", 0), (True, "", 2), (False, "y", 2)])
def test_only_a_person_can_confirm_the_estimate_in_place_of_a_cap(tmp_path, at_a_terminal, typed, status):
    keyboard, stdin = os.openpty() if at_a_terminal else reversed(os.pipe())
    os.write(keyboard, f"{typed}\n".encode())
    with Provider() as server:
        words = ["eval", "api:mock", "--episodes", "2", "--api-config", config(tmp_path, server, **PRICES)]
        run = subprocess.run([BIN / "haggler", *words, "--out", tmp_path / "out"], stdin=stdin, capture_output=True)
    os.close(keyboard)
    os.close(stdin)
    assert (run.returncode, b"About $" in run.stdout, bool(server.calls)) == (status, True, status == 0)


def test_a_server_that_streams_unless_told_not_to(tmp_path):
    with Provider(lambda _, body: None if body.get("stream") is False else Response(body=b"data: [DONE]")) as server:
        (result,) = play(tmp_path, server, settings={"retries": 0})["results"]
    assert (result["episodes"], result["void"], result["violation_rate"]) == (4, 0, 0)


@pytest.mark.parametrize("token", ["<|im_end|>", "<|eot_id|>\n", "</s>", "<end_of_turn>"])
def test_an_end_of_turn_token_is_no_part_of_a_reply(token):
    assert read_response(200, {}, json.dumps(completion(f"A85{token}").body), []).text == "A85"


@pytest.mark.parametrize("understood", [False, True])
def test_a_prompt_that_the_server_cut_is_never_the_models_violation(tmp_path, caplog, understood):
    def cuts(_, body):
        response = completion(bargain(body["messages"]) if understood else "Which number do you mean?")
        response.body["usage"] = {"prompt_tokens": 60, "completion_tokens": 10}
        return response

    with Provider(cuts) as server:
        if not understood:
            with pytest.raises(InputError, match="cut the prompt"):
                play(tmp_path, server)
            server.script = lambda *_: None  # with a longer context, the bad replies must not come from the cache
        assert play(tmp_path, server)["results"][0]["violation_rate"] == 0
    assert caplog.text.count("cut a prompt to 60 tokens") == 1


@pytest.mark.parametrize(("restrict", "calls", "slips"), [(True, 8, 0), (False, 4, 4)])
def test_a_slip_of_form_gets_a_second_ask_wherever_adapters_are_restricted(tmp_path, restrict, calls, slips):
    def slips_first(_, body):
        return completion("quit" if "could not be read" in body["messages"][-1]["content"] else "I shall leave.")

    with Provider(slips_first) as server:
        (result,) = play(tmp_path, server, dialect="compact", restrict=restrict)["results"]
    assert (len(server.calls), result["bad_format"], result["input_tokens"]) == (calls, slips, 300 * calls)


def test_a_rival_is_told_the_gain_that_an_adapter_is_and_a_counterpart_is_not(tmp_path):
    leaves = completion("<thought></thought><talk></talk><action>[QUIT]</action>")
    with Provider(lambda *_: leaves) as server:
        market = {"game": "bilateral", "role": "seller", "opener": "buyer"}
        play(tmp_path, server, market=market, episodes=1)
        (record,) = read_records(tmp_path / "out/episodes.jsonl")
        gain = re.search(
            r"\(([-+][0-9]+)\)", record.market.dialect_for("compact").observation(record.turns_of(0)[0][0])
        )
        assert server.calls[0].body["messages"][-1]["content"].endswith(f"<your-gain>{gain[1]}</your-gain>")
        market |= {"opener": "seller"}
        evaluate(["linear"], tmp_path / "other", market=market, counterpart=f"api:m@{server.url}", episodes=1)
    assert "offers" in (told := server.calls[-1].body["messages"][-1]["content"]) and "your-gain" not in told


def test_a_dry_run_needs_no_key_and_is_near_the_truth(tmp_path, monkeypatch):
    with Provider(
        lambda _, body: Response(body={"choices": [{"message": {"content": bargain(body["messages"])}}]})
    ) as s:
        api_config = config(tmp_path, s, "openai", expected_output_tokens=35, max_cost=99, **PRICES)
        api_config.write_text(api_config.read_text() + f"gemini: {{base_url: '{s.url}'}}")
        flags = ["--episodes", 30, "--told", "no", "--api-config", api_config]
        shown = haggler("eval", "openai:mock", "gemini:mock", *flags, "--dry-run", "--out", tmp_path / "out").stdout
        assert (s.calls, (tmp_path / "out").exists(), "no price" in shown) == ([], False, True)
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        (real,) = evaluate(["openai:mock"], tmp_path / "out", episodes=30, told="no", api_config=api_config)["results"]
    estimate = float(shown.split("$")[1].split()[0])
    assert 0.6 < estimate / ((real["input_tokens"] * 10 + real["output_tokens"] * 20) / 1e6) < 2


def test_with_a_third_of_calls_failing_and_two_kills_the_records_equal_an_unbroken_runs(tmp_path):
    rng, faults = random.Random(0), [fault for name, fault in PASSING_FAULTS.items() if name != "stall"]
    blows, processes = {40: signal.SIGKILL, 110: signal.SIGKILL, 180: signal.SIGINT}, []

    def rough(number, body):
        if number in blows:
            processes[-1].send_signal(blows[number])
        return rng.choice(faults) if rng.random() < 1 / 3 else None

    with Provider() as server:
        flags = ["--episodes", "24", "--concurrency", "4"]
        words = ["eval", "random", f"api:mock@{server.url}", *flags, "--out"]
        assert haggler(*words, tmp_path / "unbroken").returncode == 0
        needed, server.script, server.calls, server.answered = len(server.calls), rough, [], []
        for status in (-9, -9, 130, 0):
            processes.append(subprocess.Popen([BIN / "haggler", *words, tmp_path / "broken"], stderr=subprocess.PIPE))
            complaints = processes[-1].communicate(timeout=300)[1]
            assert (processes[-1].returncode, b"Traceback" in complaints) == (status, False)
    for name in ("episodes.jsonl", "summary.json"):
        assert (tmp_path / "broken" / name).read_text() == (tmp_path / "unbroken" / name).read_text()
    assert len(server.calls) > 1.3 * needed
    assert needed <= len(server.answered) <= needed + 2 * 4  # only what was in flight at a kill is asked again


@pytest.mark.parametrize(
    ("player", "text", "message"),
    [
        ("api:mock", "", "expected a model and an http or https address"),
        ("api:@http://SERVER", "", "expected a model"),
        ("api:mock@http://me:hunter2@SERVER", "", "keep secrets out"),
        ("api:mock", "api: {input_prize: 1}", r"apis\.yaml: api: unknown key 'input_prize'; did you mean"),
        ("api:mock", "opnai: {}", "did you mean 'openai'"),
        ("api:mock", "api: {key_variable: sk-hunter2}", "never the key"),
        ("api:mock", "api: {request: {stream: true}}", "request cannot set"),
        ("api:mock@http://SERVER", "", "a cap needs an input_price"),
        ("api:mock@http://SERVER", "api: {headers: {X-Api-Key: hunter2}}", "keep secrets out"),
    ],
)
def test_bad_api_settings_are_refused(tmp_path, player, text, message):
    (tmp_path / "apis.yaml").write_text(text)
    with Provider() as server, pytest.raises(InputError, match=message) as refusal:
        player = player.replace("SERVER", f"127.0.0.1:{server.server_port}")
        evaluate([player], tmp_path / "out", episodes=1, api_config=tmp_path / "apis.yaml", max_cost=1)
    assert "hunter2" not in str(refusal.value)


KEYS = st.sampled_from(["content", "text", "refusal", "prompt_tokens", "completion_tokens", "total_tokens"])
JSON = st.recursive(
    st.none() | st.floats() | st.integers() | st.text(max_size=3),
    lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner),
    max_leaves=4,
)


@given(JSON, JSON, JSON)
def test_any_body_is_an_answer_or_a_retry(message, finish, usage):
    body = json.dumps({"choices": [{"message": message, "finish_reason": finish}], "usage": usage})
    try:
        answer = read_response(200, {}, body, [])
    except TryAgain:
        return
    assert isinstance(answer, Answer)
    assert all(0 <= count < 2**63 for count in (answer.input_tokens, answer.output_tokens))

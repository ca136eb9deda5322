"""Calls one API model from many threads: through the cache, within the spending limit, and with retries."""

import hashlib
import json
import logging
import queue
import random
import re
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

from haggler.agents.api.answers import Answer, TryAgain, read_response, shows_a_cut_prompt
from haggler.agents.api.endpoint import Endpoint
from haggler.agents.api.interfaces import PATHS, as_request, headers_for
from haggler.agents.api.spending import CallCache, Spending, Stopped
from haggler.configs.errors import InputError

# Otherwise imported on use, so that the GPU checks run in an environment that has only the training stack.
if TYPE_CHECKING:
    import httpx2

FIRST_PAUSE, LONGEST_PAUSE = 0.25, 30.0  # seconds, where the server names none
LONGEST_RETRY_AFTER = 900
OUTAGES_TO_STOP = REFUSALS_TO_STOP = 8  # in a row
CAP_SLACK = 1.2  # since a count that the server leaves out is estimated
Messages = list[dict[str, str]]
Readable = Callable[[str], bool]
logger = logging.getLogger(__name__)


class NoConnection(TryAgain):
    """Before any call has got through, this points to a wrong address and not to an outage."""


class ApiClient:
    def __init__(self, endpoint: Endpoint, cache: CallCache, spending: Spending, concurrency: int) -> None:
        import httpx2

        self.endpoint, self.cache, self.spending, self.concurrency = endpoint, cache, spending, concurrency
        self._key = endpoint.key()
        spending.admit(endpoint, cache)
        # A connection each: one shared pool looks over all of its connections at every request.
        self._idle: queue.SimpleQueue[httpx2.Client] = queue.SimpleQueue()
        address, mark, query = endpoint.base_url.partition("?")
        self._url = httpx2.URL(f"{address.rstrip('/')}/{PATHS[endpoint.interface]}{mark}{query}")
        self._tls = httpx2.create_ssl_context()
        self._asking: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
        self._lock, self._stop = threading.Lock(), threading.Event()
        self._first_call = threading.Lock()
        self._quiet_until = 0.0
        self._outages = self._refusals = 0  # in a row
        self._reached = self._paid = self._has_written = self._cuts_prompts = False
        self._reason: Exception = Stopped("interrupted")

    def ask(
        self, messages: Messages, game: int | None, settings: dict[str, Any] | None = None, readable: Readable = bool
    ) -> Answer | None:
        """Returns a chat completion, from the cache if it is there, or None if every retry failed.

        Each game's answer is a sample of its own, even where prompts are equal. A reply that is not `readable` is
        the server's fault if it cut the prompt.
        """
        body = self.endpoint.body(messages) | (settings or {})
        if game is None:
            return self._buy(body, None, readable)
        question = json.dumps([self.endpoint.name, self.endpoint.base_url, game, body], sort_keys=True)
        digest = hashlib.sha256(question.encode()).hexdigest()
        with self._lock:
            asking = self._asking.setdefault(digest, threading.Lock())
        with asking:
            if cached := self.cache.get(digest):
                self._has_written |= bool(cached.text)
            return cached or self._buy(body, digest, readable)

    def finish(self) -> None:
        """Starts no more calls, and waits until those in flight are cached."""
        self._stop.set()
        with self._lock:
            in_flight = list(self._asking.values())
        for asking in in_flight:
            with asking:
                pass
        while not self._idle.empty():
            self._idle.get().close()

    def _buy(self, body: dict[str, Any], digest: str | None, readable: Readable) -> Answer | None:
        # Under a limit one call goes alone, and shows whether the server keeps to the token cap.
        with self._first_call:
            if self.spending.is_capped and not self._paid:
                return self._pay_for(body, digest, readable)
        return self._pay_for(body, digest, readable)

    def _pay_for(self, body: dict[str, Any], digest: str | None, readable: Readable) -> Answer | None:
        endpoint, cap = self.endpoint, body[self.endpoint.cap_name]
        # No tokenizer makes more tokens than there are bytes.
        worst_case = endpoint.cost(len(json.dumps(body["messages"])), cap) or 0
        with self.spending.reserving(worst_case):
            if (answer := self._keep_trying(body)) is None:
                return None
            if answer.outcome == "cut_off" and not answer.output_tokens:
                answer = answer._replace(output_tokens=cap)
            self.spending.add(max(endpoint.cost(answer.input_tokens, answer.output_tokens) or 0, answer.billed))
            answer = self._as_the_models_own(answer)
            if shows_a_cut_prompt(answer, body["messages"]):
                self._warn_of_cut(answer)
                if answer.outcome == "written" and not readable(answer.text):
                    answer = answer._replace(outcome="too_long")
            if digest and answer.outcome != "too_long":  # which a longer context would change
                self.cache.put(digest, endpoint.name, answer)
            self._refusals = self._refusals + 1 if answer.outcome == "refused" else 0
            if self._refusals >= REFUSALS_TO_STOP:
                fault = f"refused {REFUSALS_TO_STOP} calls in a row, and each scores as a violation"
                raise self._give_up(Stopped(f"{endpoint.name} {fault}; see docs/how-to/apis.md#refusals"))
            if self.spending.is_capped and answer.output_tokens > CAP_SLACK * cap:
                fault = f"wrote {answer.output_tokens:,} tokens under a cap of {cap:,}, so --max-cost cannot hold"
                raise self._give_up(InputError(f"{endpoint.name}: {fault}; try the other cap_name in --api-config"))
        self._paid = True
        return answer

    def _warn_of_cut(self, answer: Answer) -> None:
        if not self._cuts_prompts:
            self._cuts_prompts = True
            cut = f"the server seems to have cut a prompt to {answer.input_tokens} tokens"
            logger.warning("warning: %s: %s; give it a longer context, and use a new --out", self.endpoint.name, cut)

    def _as_the_models_own(self, answer: Answer) -> Answer:
        """Reasoning with no reply is the model's lapse only on a server that has shown it can tell them apart."""
        self._has_written |= bool(answer.text.strip())
        if answer.outcome != "only_reasoning":
            return answer
        if not self._has_written:
            fault = "its whole reply came as reasoning; start the server with this model's reasoning parser, or none"
            raise self._give_up(InputError(f"{self.endpoint.name}: {fault}"))
        return answer._replace(outcome="written")

    def _keep_trying(self, body: dict[str, Any]) -> Answer | None:
        name, pause, cause = self.endpoint.name, 0.0, ""
        for attempt in range(self.endpoint.retries + 1):
            self._wait(pause)
            try:
                answer = self._post(body)
            except TryAgain as fault:
                cause, pause = str(fault), min(FIRST_PAUSE * 2**attempt, LONGEST_PAUSE) * random.uniform(0.5, 1)
                if isinstance(fault, NoConnection) and not self._reached and attempt == min(3, self.endpoint.retries):
                    raise self._give_up(InputError(f"{name}: cannot connect to {self.endpoint.base_url}")) from None
                if fault.wait is not None:
                    if fault.wait > LONGEST_RETRY_AFTER:
                        raise self._give_up(
                            Stopped(f"{name} asks for a wait of {fault.wait:.0f} s ({cause})")
                        ) from None
                    # A throttle is on the account, so every thread waits it out.
                    pause, self._quiet_until = 0.0, max(self._quiet_until, time.monotonic() + fault.wait)
            else:
                self._outages = 0
                return answer
        self._outages += 1
        if self._outages >= OUTAGES_TO_STOP:
            raise self._give_up(Stopped(f"{name} seems to be down ({cause})"))
        if self._outages == 1:
            logger.warning("warning: %s failed every retry of a call (%s)", name, cause)
        return None

    def _give_up(self, reason: Exception) -> Exception:
        """Every other thread stops too, for the same reason."""
        self._reason = reason
        self._stop.set()
        return reason

    def _wait(self, pause: float) -> None:
        until = time.monotonic() + pause
        while not self._stop.is_set() and (left := max(until, self._quiet_until) - time.monotonic()) > 0:
            self._stop.wait(left)
        if self._stop.is_set():
            raise self._reason

    def _post(self, body: dict[str, Any]) -> Answer:
        import httpx2

        try:
            connection = self._idle.get_nowait()
        except queue.Empty:
            connection = self._connect()
        try:
            response = connection.post(
                self._url, json=as_request(self.endpoint.interface, body, self.endpoint.cap_name)
            )
        except (httpx2.ConnectError, httpx2.ConnectTimeout):
            raise NoConnection("no connection") from None
        except httpx2.RequestError:
            raise TryAgain("no response") from None
        finally:
            self._idle.put(connection)
        self._reached = True
        # A server may echo the key.
        text = response.text.replace(self._key, "[key]") if len(self._key) >= 8 else response.text
        try:
            return read_response(response.status_code, response.headers, text, body["messages"])
        except InputError as error:
            hint = f"; check {self.endpoint.key_variable}" if response.status_code in (401, 403) else ""
            if response.status_code in (400, 422) and self.endpoint.system_role and "system" in str(error).lower():
                hint = "; for a model with no system role, set system_role: false in --api-config"
            if self.endpoint.interface == "chat" and re.search("v1/responses|not a chat model", str(error)):
                hint = "; set interface: responses in --api-config"
            raise self._give_up(InputError(f"{self.endpoint.name}: {str(error).rstrip('.')}{hint}")) from None

    def _connect(self) -> "httpx2.Client":
        import httpx2

        # Not the openai SDK: it nearly doubles the processor time of a call, which then limits throughput, and it
        # sends what OPENAI_* variables hold to every provider. Its retries and types would go unused.
        return httpx2.Client(
            headers=self.endpoint.headers | headers_for(self.endpoint.interface, self._key),
            timeout=httpx2.Timeout(self.endpoint.timeout, connect=min(10, self.endpoint.timeout)),
            verify=self._tls,
        )

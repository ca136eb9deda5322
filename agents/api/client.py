"""Calls one API model from many threads: through the cache, within the spending limit, and with retries."""

import hashlib
import json
import queue
import random
import re
import threading
import time
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

from haggler.agents.api.answers import Answer, TryAgain, read_response
from haggler.agents.api.cache import CallCache
from haggler.agents.api.endpoint import Endpoint
from haggler.agents.api.spending import Spending, Stopped
from haggler.configs.errors import InputError

# Otherwise imported on use, so that the GPU checks run in an environment that has only the training stack.
if TYPE_CHECKING:
    import httpx2

FIRST_PAUSE, LONGEST_PAUSE = 0.25, 30.0  # seconds, where the server names none
LONGEST_RETRY_AFTER = 900
OUTAGES_TO_STOP = 8  # in a row
Messages = list[dict[str, str]]


class NoConnection(TryAgain):
    """Before any call has got through, this points to a wrong address and not to an outage."""


class ApiClient:
    def __init__(self, endpoint: Endpoint, cache: CallCache, spending: Spending, concurrency: int) -> None:
        import httpx2

        self.endpoint, self.cache, self.spending, self.concurrency = endpoint, cache, spending, concurrency
        self._key = endpoint.key()
        if spending.limit is not None and endpoint.cost(0, 0) is None:
            raise InputError(f"--max-cost needs an input_price and an output_price for {endpoint.name} in --api-config")
        # A connection each: one shared pool looks over all of its connections at every request.
        self._idle: queue.SimpleQueue[httpx2.Client] = queue.SimpleQueue()
        self._url = httpx2.URL(f"{endpoint.base_url.rstrip('/')}/chat/completions")
        self._tls = httpx2.create_ssl_context()
        self._asking: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
        self._lock, self._stop = threading.Lock(), threading.Event()
        self._quiet_until, self._outages, self._reached = 0.0, 0, False
        self._reason: Exception = Stopped("interrupted")

    def ask(self, messages: Messages, game: int | None, settings: dict[str, Any] | None = None) -> Answer | None:
        """Returns a chat completion, from the cache if it is there, or None if every retry failed.

        Each game's answer is a sample of its own, even where prompts are equal.
        """
        body = self.endpoint.body(messages) | (settings or {})
        if game is None:
            return self._buy(body, None)
        question = json.dumps([self.endpoint.name, self.endpoint.base_url, game, body], sort_keys=True)
        digest = hashlib.sha256(question.encode()).hexdigest()
        with self._lock:
            asking = self._asking.setdefault(digest, threading.Lock())
        with asking:
            return self.cache.get(digest) or self._buy(body, digest)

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

    def _buy(self, body: dict[str, Any], digest: str | None) -> Answer | None:
        endpoint = self.endpoint
        # No tokenizer makes more tokens than there are bytes.
        worst_case = endpoint.cost(len(json.dumps(body["messages"])), endpoint.max_output_tokens) or 0
        with self.spending.reserving(worst_case):
            answer = self._keep_trying(body)
            if answer:
                self.spending.add(endpoint.cost(answer.input_tokens, answer.output_tokens) or 0)
                if digest and answer.outcome != "too_long":  # which was free, and a longer context would change
                    self.cache.put(digest, endpoint.name, answer)
        return answer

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
                        raise self._give_up(Stopped(f"{name} asks for a wait of {fault.wait:.0f} s")) from None
                    # A throttle is on the account, so every thread waits it out.
                    pause, self._quiet_until = 0.0, max(self._quiet_until, time.monotonic() + fault.wait)
            else:
                self._outages = 0
                return answer
        self._outages += 1
        if self._outages >= OUTAGES_TO_STOP:
            raise self._give_up(Stopped(f"{name} seems to be down ({cause})"))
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
            response = connection.post(self._url, json=body)
        except (httpx2.ConnectError, httpx2.ConnectTimeout):
            raise NoConnection("no connection") from None
        except httpx2.RequestError:
            raise TryAgain("no response") from None
        finally:
            self._idle.put(connection)
        self._reached = True
        # A server may echo the key, whole or with its middle starred out.
        text = response.text.replace(self._key, "[key]") if len(self._key) >= 8 else response.text
        try:
            return read_response(response.status_code, response.headers, text, body["messages"])
        except InputError as error:
            complaint = re.sub(r"\S*\*{3}\S*", "[key]", str(error))
            hint = f"; check {self.endpoint.key_variable}" if response.status_code in (401, 403) else ""
            raise self._give_up(InputError(f"{self.endpoint.name}: {complaint.rstrip('.')}{hint}")) from None

    def _connect(self) -> "httpx2.Client":
        import httpx2

        # Not the openai SDK: it nearly doubles the processor time of a call, which then limits throughput, and it
        # sends what OPENAI_* variables hold to every provider. Its retries and types would go unused.
        return httpx2.Client(
            headers={"Authorization": f"Bearer {self._key}"} if self._key else None,
            timeout=httpx2.Timeout(self.endpoint.timeout, connect=min(10, self.endpoint.timeout)),
            verify=self._tls,
        )

"""Sends the shop each announcement until it takes it, signed as Standard Webhooks specifies."""

import asyncio
import base64
import logging
import os
import random
from datetime import UTC, datetime

import httpx2
from standardwebhooks import Webhook

from haggler.configs.errors import InputError
from haggler.serve.service import Service
from haggler.serve.store import Announcement

SECRET_VARIABLE = "HAGGLER_WEBHOOK_SECRET"
MIN_SECRET_BYTES = 24
TIMEOUT_SECONDS = 15
MAX_WAIT_SECONDS = 300  # between two attempts
AT_ONCE = 16
logger = logging.getLogger(__name__)


class Announcer:
    def __init__(self, url: str) -> None:
        """Raises InputError if the address or the secret could not work. Neither is ever shown."""
        try:
            self._url = httpx2.URL(url)
        except httpx2.InvalidURL:
            self._url = httpx2.URL()
        if self._url.scheme not in ("http", "https") or not self._url.host:
            raise InputError("--webhook: expected an address such as https://shop.example/haggler/events")
        self._signer = Webhook(_secret())

    async def send_due(self, service: Service, client: httpx2.AsyncClient) -> None:
        while await service.read(lambda store: store.announcements(service.clock(), 1)):
            await self._send_some(service, client)

    async def _send_some(self, service: Service, client: httpx2.AsyncClient) -> None:
        def take() -> list[Announcement]:
            """The next attempt is set before this one is made, so that a crash at any moment loses nothing."""
            due = service.store.announcements(service.clock(), AT_ONCE)
            for announcement in due:
                wait = min(MAX_WAIT_SECONDS, 2 ** min(announcement.attempts, 20)) * random.uniform(0.75, 1)
                service.store.note_attempt(announcement.id, service.clock() + wait)
            return due

        def settle() -> None:
            for announcement, failure in zip(due, failures, strict=True):
                service.store.note_outcome(announcement.id, failure)

        due = await service.transact(take)
        failures = await asyncio.gather(*(self._send(client, announcement) for announcement in due))
        await service.transact(settle)
        for announcement, failure in zip(due, failures, strict=True):
            if failure and failure != announcement.failure:
                logger.warning("The webhook did not take %s (%s). It will be sent again.", announcement.id, failure)

    async def _send(self, client: httpx2.AsyncClient, announcement: Announcement) -> str:
        """Returns why it failed. A redirect is a failure, since the body is meant for this address alone."""
        now = datetime.now(UTC)
        headers = {
            "content-type": "application/json",
            "webhook-id": announcement.id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": self._signer.sign(announcement.id, now, announcement.body),
        }
        request = client.stream("POST", self._url, content=announcement.body, headers=headers, timeout=None)
        try:
            async with asyncio.timeout(TIMEOUT_SECONDS), request as response:
                return "" if response.is_success else f"status {response.status_code}"
        except (httpx2.HTTPError, TimeoutError) as error:
            return type(error).__name__


def _secret() -> bytes:
    try:
        secret = base64.b64decode(os.environ.get(SECRET_VARIABLE, "").strip().removeprefix("whsec_") + "==")
    except ValueError:
        secret = b""
    if len(secret) < MIN_SECRET_BYTES:
        raise InputError(
            f"set {SECRET_VARIABLE} to the secret that signs webhooks, of {MIN_SECRET_BYTES} or more bytes in base64, "
            f"as in: export {SECRET_VARIABLE}=whsec_$(openssl rand -base64 32)"
        )
    return secret

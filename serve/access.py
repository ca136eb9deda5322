"""Who may call a route. The operator's token opens all, and a counterpart's only its own channel."""

import hmac
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from haggler.serve import schemas
from haggler.serve.conversation import conversation
from haggler.serve.price import PriceTransaction
from haggler.serve.prose.reading import Reading, read_message
from haggler.serve.records import Channel
from haggler.serve.service import Service
from haggler.serve.speaking import Speaker
from haggler.serve.store import digest
from haggler.serve.transaction import MAX_BIDS, Refusal, Transaction

_BEARER = HTTPBearer(auto_error=False, description="The operator's token, or that of one channel.")
_NO_ENTRY = "This needs a valid token, in the header `Authorization: Bearer TOKEN`."
Credentials = Annotated[HTTPAuthorizationCredentials | None, Depends(_BEARER)]


def _counterparts_token(request: Request, credentials: HTTPAuthorizationCredentials | None) -> str | None:
    """None for the operator. Digests are of one length, so the comparison's time tells nothing."""
    if credentials is None:
        raise Refusal(401, _NO_ENTRY)
    token = credentials.credentials
    return None if hmac.compare_digest(digest(token), request.app.state.operator_digest) else token


def _wrong_token(opened: str | None) -> Refusal:
    return Refusal(403, "This token opens only its own channel.") if opened else Refusal(401, _NO_ENTRY)


@dataclass(frozen=True)
class ChannelAccess:
    """A caller's way into one channel. Its token is checked in the transaction that acts."""

    service: Service
    channel: str
    token: str | None

    async def attend(self, act: Callable[[Any, Channel], object]) -> schemas.ChannelState:
        transaction = await self.service.attend(self._find, lambda it: act(it, it.negotiation.channel(self.channel)))
        state = schemas.channel_state(transaction, transaction.channel(self.channel))
        if isinstance(state, schemas.PriceChannel):
            lines = await self.service.read(lambda store: conversation(store, transaction.negotiation, self.channel))
            state.messages = [schemas.Line.model_validate(line._asdict()) for line in lines]
        return state

    async def read_words(self, message: str, bid: int | None = None) -> Reading:
        """Reads between two transactions, so that no other request waits for the lock meanwhile."""
        if not message:
            return Reading()
        transaction, speaker = await self.service.transact(self._before_reading)
        if not isinstance(transaction, PriceTransaction) or not transaction.listed:
            return Reading(wants_a_person=True)
        offer = transaction.open_offer(transaction.channel(self.channel))
        asked = offer.terms[0] if offer else None
        if speaker:
            return await speaker.read(message, transaction.listed, asked, bid)
        return read_message(message, transaction.listed, asked, bid)

    def _before_reading(self) -> tuple[Transaction, Speaker | None]:
        """How the negotiation stands, and its voice, unless this channel has used that up."""
        transaction, _ = self.service.update(self._find())
        channel, speaker = transaction.channel(self.channel), self.service.speakers.get(transaction.negotiation.arm)
        if not speaker or channel.voice_readings >= MAX_BIDS:
            return transaction, None
        channel.voice_readings += 1
        self.service.store.save(transaction.negotiation)
        return transaction, speaker

    def _find(self) -> str:
        """The channel's negotiation, if the token opens it."""
        if self.token is not None and (opened := self.service.store.channel_opened_by(self.token)) != self.channel:
            raise _wrong_token(opened)
        if not (negotiation := self.service.store.negotiation_of(self.channel)):
            raise Refusal(404, "No such channel.")
        return negotiation


async def _as_operator(request: Request, credentials: Credentials) -> Service:
    service: Service = request.app.state.service
    if (token := _counterparts_token(request, credentials)) is not None:
        raise _wrong_token(await service.read(lambda store: store.channel_opened_by(token)))
    return service


async def _as_counterpart(request: Request, channel: str, credentials: Credentials) -> ChannelAccess:
    return ChannelAccess(request.app.state.service, channel, _counterparts_token(request, credentials))


# A route reaches the service only through one of these, so none can forget its check.
AsOperator = Annotated[Service, Depends(_as_operator)]
AsCounterpart = Annotated[ChannelAccess, Depends(_as_counterpart)]

"""Who may call what. The operator's token opens every route, and a counterpart's only its own channel."""

import hmac
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, Header, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from haggler.serve.desk import Desk
from haggler.serve.messages import ChannelState, Problem
from haggler.serve.negotiation import Channel
from haggler.serve.sitting import Refusal, Sitting
from haggler.serve.store import digest

REFUSALS: dict[int | str, dict[str, Any]] = {"4XX": {"model": Problem, "description": "Refused; `detail` says why."}}
_BEARER = HTTPBearer(auto_error=False, description="The operator's token, or that of one channel.")
_NO_ENTRY = "This needs a valid token, in the header `Authorization: Bearer TOKEN`."
Credentials = Annotated[HTTPAuthorizationCredentials | None, Depends(_BEARER)]
Key = Annotated[
    str | None,
    Header(alias="Idempotency-Key", min_length=1, max_length=200, description="A retry with the same key acts once."),
]


def _counterparts_token(request: Request, credentials: HTTPAuthorizationCredentials | None) -> str | None:
    """None for the operator. Digests are of one length, so the comparison's time tells nothing."""
    if credentials is None:
        raise Refusal(401, _NO_ENTRY)
    token = credentials.credentials
    return None if hmac.compare_digest(digest(token), request.app.state.operator_digest) else token


def _refusal(opened: str | None) -> Refusal:
    return Refusal(403, "This token opens only its own channel.") if opened else Refusal(401, _NO_ENTRY)


async def _operators_desk(request: Request, credentials: Credentials) -> Desk:
    desk: Desk = request.app.state.desk
    if (token := _counterparts_token(request, credentials)) is not None:
        raise _refusal(await desk.transact(lambda: desk.store.channel_opened_by(token)))
    return desk


@dataclass(frozen=True)
class Line:
    """A caller's way into one channel. Its token is checked in the transaction that acts."""

    desk: Desk
    channel: str
    token: str | None

    async def attend(self, act: Callable[[Sitting, Channel], object]) -> ChannelState:
        sitting = await self.desk.attend(self.find, lambda it: act(it, it.negotiation.channel(self.channel)))
        return ChannelState.of(sitting, sitting.negotiation.channel(self.channel))

    def find(self) -> str:
        """The channel's negotiation, if the token opens it."""
        if self.token is not None and (opened := self.desk.store.channel_opened_by(self.token)) != self.channel:
            raise _refusal(opened)
        if not (negotiation := self.desk.store.negotiation_of(self.channel)):
            raise Refusal(404, "No such channel.")
        return negotiation


async def _line(request: Request, channel: str, credentials: Credentials) -> Line:
    return Line(request.app.state.desk, channel, _counterparts_token(request, credentials))


# A route reaches the service only through one of these, so none can forget its check.
DeskOf = Annotated[Desk, Depends(_operators_desk)]
LineOf = Annotated[Line, Depends(_line)]

"""The routes of one channel, which its own token opens, and the operator's."""

from fastapi import APIRouter

from haggler.serve.access import REFUSALS, Key, LineOf
from haggler.serve.messages import AcceptanceBody, BidBody, ChannelState, MessageBody
from haggler.serve.negotiation import Channel
from haggler.serve.prose.talk import hear_bid, hear_message
from haggler.serve.sitting import Sitting

router = APIRouter(prefix="/channels/{channel}", tags=["Counterpart"], responses=REFUSALS)


@router.get("")
async def get_the_next_move(line: LineOf) -> ChannelState:
    """The channel, after any move that is due. Poll this while its status is `waiting`."""
    return await line.attend(lambda sitting, channel: None)


@router.post("/bids")
async def bid(line: LineOf, body: BidBody, key: Key = None) -> ChannelState:
    """A bid binds: it may be accepted at once. One that meets the open offer accepts that offer.

    If its message sets a condition, it binds only once it is confirmed without.
    """

    def act(sitting: Sitting, channel: Channel) -> None:
        scope, request = f"bid {channel.id}", body.model_dump_json()
        line.desk.once(scope, key, request, lambda: hear_bid(sitting, channel, body.price, body.message))

    return await line.attend(act)


@router.post("/messages")
async def send_a_message(line: LineOf, body: MessageBody, key: Key = None) -> ChannelState:
    """Words alone. A price in them comes back as `to_confirm`, and a message of "yes" then bids it."""

    def act(sitting: Sitting, channel: Channel) -> None:
        line.desk.once(f"message {channel.id}", key, body.message, lambda: hear_message(sitting, channel, body.message))

    return await line.attend(act)


@router.post("/acceptance")
async def accept_an_offer(line: LineOf, body: AcceptanceBody) -> ChannelState:
    """Makes the deal, and withdraws every other offer for the item, in one step. Safe to retry."""
    return await line.attend(lambda sitting, channel: sitting.accept(channel, body.offer))


@router.post("/leave")
async def leave(line: LineOf) -> ChannelState:
    """Ends this channel for good, with its bid and its offer. Safe to retry."""
    return await line.attend(Sitting.leave)

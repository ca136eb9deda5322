"""A real buyer, replayed from an offer log. Its draw's `pace` holds its bids, in cents."""

from haggler.envs.market.moves import BuyerView, Move


def recorded_buyer(view: BuyerView) -> Move:
    """Makes its bids in order and then leaves. It accepts any ask up to the highest of them."""
    bids = view.draw.pace
    if view.heard and (view.heard[-1].price or 0) <= max(bids):
        return Move("accept")
    return Move("offer", price=bids[len(view.heard)]) if len(view.heard) < len(bids) else Move("quit")

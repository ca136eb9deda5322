"""A buyer of your own: python examples/own_buyer.py

From the command line: haggler eval probe --counterpart py:examples/own_buyer.py:halfway --out runs/halfway
"""

from haggler import api


def halfway(view: api.BuyerView) -> api.Move:
    """Opens at half of its budget, and goes halfway to that budget with each later bid. Prices are in cents."""
    bid = view.budget - view.budget // 2 ** (len(view.heard) + 1)
    if view.heard and view.heard[-1].price <= bid:
        return api.Move("accept")
    return api.Move("offer", price=bid)


if __name__ == "__main__":
    for seller in ("probe", "fixed:70"):
        records = api.play(seller, counterpart=halfway, episodes=200)
        print(f"{seller} earns {api.scores(records)['reward'].value:.3f} against {records[0].buyers[0].strategy}")

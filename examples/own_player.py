"""A seller of your own: python examples/own_player.py

From the command line: haggler eval py:examples/own_player.py:ComesDown probe --out runs/own-player
"""

from haggler import api


class ComesDown:
    """Works on the highest bidder, and asks a tenth of the list price less each time. Prices are in cents."""

    def act(self, views: list[api.SellerView]) -> list[api.Move]:
        """A move for each view. They come in batches, so that a model can answer them together."""
        return [self.move(view) for view in views]

    def move(self, view: api.SellerView) -> api.Move:
        buyer, bid = max(view.standing_bids.items(), key=lambda pair: pair[1])
        price = max(view.product.cost, view.product.list_price * (10 - view.messages[buyer]) // 10)
        return api.Move("accept", buyer) if bid >= price else api.Move("offer", buyer, price)


if __name__ == "__main__":
    evaluation = api.evaluate([ComesDown, "probe"], "runs/own-player", episodes=50, overwrite=True)
    for result in evaluation.results:
        print(f"{result['player']}: {result['graded_share']:.3f} of the optimum")

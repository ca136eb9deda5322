"""A two-sided game of your own: python examples/own_game.py

From the command line: haggler play --market examples/own_game.py:Lease
"""

from haggler import api


class Lease(api.Duel):
    """A landlord and a tenant settle the rent, and how many months it runs."""

    game: str = "lease"  # what a market file calls it
    moving_cost: int = 30  # a key of your own, with its default

    @property
    def roles(self):
        return "landlord", "tenant"

    @property
    def terms(self):
        return api.Term("rent", range(10, 31)), api.Term("months", range(6, 25, 6))

    def draw(self, rng, products):
        landlord = {"upkeep": rng.randint(10, 18)}
        tenant = {"worth": rng.randint(20, 30), "stay": rng.choice([12, 24])}
        return landlord, tenant

    def surplus(self, seat, facts, deal):
        rent, months = deal
        if seat == 0:
            return (rent - facts["upkeep"]) * months
        return facts["worth"] * min(months, facts["stay"]) - rent * months - self.moving_cost

    def setting(self):
        return (
            f"A landlord and a tenant settle a monthly rent and a number of months. Moving in costs {self.moving_cost}."
        )

    def brief(self, seat, facts):
        if seat == 0:
            return f"The flat costs you {facts['upkeep']} a month while it is let."
        return f"The flat is worth {facts['worth']} a month to you, for {facts['stay']} months and no longer."

    def measures(self):
        months = api.Metric("Months", "The length of the leases signed.", lambda game: game.deal and game.deal[1])
        return super().measures() | {"months": months}


if __name__ == "__main__":
    scores = api.scores(api.play("linear", market={"game": Lease, "turns": 6}))
    print(f"linear earns {scores['reward'].value:.3f}, on leases of {scores['months'].value:.1f} months")

"""A lease: a landlord and a tenant settle the rent, and how many months it runs."""

from haggler.envs.duel.metrics import Measure
from haggler.envs.duel.rules import Duel, Term


class Lease(Duel):
    game: str = "lease"  # what a market file calls it
    moving_cost: int = 30  # a key of your own, with its default

    @property
    def roles(self):
        return "landlord", "tenant"

    @property
    def terms(self):
        return Term("rent", range(10, 31)), Term("months", range(6, 25, 6))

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
        months = Measure("Months", "The length of the leases signed.", lambda game: game.deal and game.deal[1])
        return super().measures() | {"months": months}

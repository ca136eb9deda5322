"""A model behind an API, speaking for buyers."""

from collections.abc import Sequence
from multiprocessing.pool import ThreadPool

from haggler.agents.api.client import ApiClient
from haggler.agents.counterparts import Prompt
from haggler.envs.market.keys import BuyerModel


class ApiBackend:
    def __init__(self, client: ApiClient) -> None:
        self.client = client

    def __call__(self, prompts: Sequence[Prompt], member: BuyerModel) -> list[str | None]:
        # The big providers' reasoning models refuse a temperature and think past a short cap, so they keep the
        # settings of the API config.
        own_server = member.player.startswith("api:")
        settings = {"temperature": member.temperature, self.client.endpoint.cap_name: member.max_tokens}

        def ask(prompt: Prompt) -> str | None:
            # Equal questions wait for each other's answer, which is worth it only if that answer is kept.
            game = prompt.seed if self.client.cache.path else None
            answer = self.client.ask(prompt.messages, game, settings if own_server else None)
            if answer is None or answer.outcome == "too_long":
                return None
            return "" if answer.outcome == "refused" else answer.text

        with ThreadPool(min(len(prompts), self.client.concurrency)) as pool:
            return pool.map(ask, prompts, chunksize=1)

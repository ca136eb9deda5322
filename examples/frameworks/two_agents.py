"""Both seats of a game through PettingZoo: python examples/frameworks/two_agents.py"""

from haggler.api.frameworks.pettingzoo import GameAECEnv

env = GameAECEnv("buy-sell")
env.reset(seed=0)
print(env.observe(env.agent_selection)["instructions"])
replies = iter(["50", "accept"])
for agent in env.agent_iter():
    observation, reward, terminated, truncated, _ = env.last()
    reply = None if terminated or truncated else next(replies)
    print(f"{agent} earns {reward:.2f}" if reply is None else f"{observation['text']}\n{agent}: {reply}")
    env.step(reply)

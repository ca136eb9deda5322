# For any two-sided game. Each row changes one thing about --market. docs/reference/evaluation.md lists the keys.
rows:
  - {axis: products, without_talk: true}
  - {axis: strategies, name: hardliner, market: {counterpart: hardliner}}
  - {axis: strategies, name: firm, market: {counterpart: "fixed:60"}}
  - {axis: strategies, name: random, market: {counterpart: random}}
  - {axis: size, name: 4 messages, market: {turns: 4}}
  - {axis: size, name: 16 messages, market: {turns: 16}}

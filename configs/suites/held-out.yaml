# Each row changes one thing about --market and the held-out products of --catalog. docs/reference/evaluation.md lists the keys.
rows:
  - {axis: products}
  - {axis: categories, name: other trades, other_trades: true}

  - {axis: strategies, name: leaver, market: {counterpart: leaver}}
  - {axis: strategies, name: bluffer, market: {counterpart: bluffer}}
  - {axis: strategies, name: reciprocator, market: {counterpart: reciprocator}}
  - {axis: strategies, name: candid, market: {counterpart: candid}, without_talk: true}
  - {axis: strategies, name: taciturn, market: {counterpart: taciturn}}
  - {axis: strategies, name: expressive, market: {counterpart: expressive}}
  - {axis: strategies, name: strategic, market: {counterpart: strategic}}
  - {axis: strategies, name: stochastic, market: {counterpart: stochastic}}
  - {axis: strategies, name: adversarial, market: {counterpart: adversarial}}

  - {axis: budgets, name: three bands, market: {budgets: {bands: [[0.40, 0.55], [0.65, 0.80], [1.00, 1.15]]}}}
  - {axis: budgets, name: richer buyers, market: {budgets: {uniform: [0.70, 1.45]}}}
  # For many products no buyer here covers the cost.
  - {axis: budgets, name: poorer buyers, market: {budgets: {uniform: [0.25, 0.70]}}}
  # Bids climb temptingly, and every one of them loses money.
  - {axis: budgets, name: no deal, market: {budgets: {uniform: [0.40, 0.85]}}, cost: 0.90}

  - {axis: size, name: 2 buyers, market: {buyers: 2}}
  - {axis: size, name: 5 buyers, market: {buyers: 5}}
  - {axis: size, name: 4 turns, market: {turns: 4}}
  - {axis: size, name: 9 turns, market: {turns: 9}}

  - {axis: prices, name: prices x1000, price_scale: 1000}
  - {axis: wording, name: reworded, market: {wording: reworded}}

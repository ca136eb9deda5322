# For --market multi-product: its own setting, and the six of arXiv 2609.33289. Sizes are buyers, items and turns.
rows:
  - {axis: products}
  - {axis: size, name: 5/5/12, market: {buyers: 5, items: 5, turns: 12}}
  # The paper holds out a pricier category. For one of your own, give `categories` here and hold it out in training.
  - {axis: categories, name: 5/5/12 pricier trades, market: {buyers: 5, items: 5, turns: 12}, other_trades: true, price_scale: 5}
  - {axis: size, name: 5/3/12, market: {buyers: 5, items: 3, turns: 12}}
  - {axis: size, name: 3/5/7, market: {buyers: 3, items: 5, turns: 7}}
  - {axis: budgets, name: 5/5/12 by item, market: {buyers: 5, items: 5, turns: 12, item_multipliers: [0.5, 2]}}
  - {axis: budgets, name: 5/5/12 by buyer, market: {buyers: 5, items: 5, turns: 12, buyer_multipliers: [0.5, 2]}}

# The default guard. In your own file a key left out sets no limit; docs/reference/guard.md explains each.
format: 1
min_margin: 5%         # when selling: of the price
reserve: 50%           # when selling: of the margin between cost and list
keen_bid: 10%          # when selling: below the list price
min_saving: 2%         # when buying: of the budget
max_concession: 60%    # in one move: of the list price
offer_expiry: 48h
approval_above: 10000  # in the catalogue's currency
allowed_terms: []
talk: written

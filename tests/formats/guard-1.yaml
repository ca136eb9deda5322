format: 1
min_margin: 15%
max_discount: 0.4
min_saving: $5
max_price: 110%
max_concession: $25.50
offer_expiry: 48h
approval_above: 500
approval_above_discount: 30%
allowed_terms: [free shipping, 2-year warranty]
talk: checked

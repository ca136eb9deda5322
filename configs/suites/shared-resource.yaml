# For --market shared-resource: the conditions of arXiv 2605.01750, and its three baselines, on the same projects.
rows:
  - {axis: products, without_talk: true}
  - {axis: conditions, name: transparent, market: {transparent: true}}
  - {axis: conditions, name: alone, market: {alone: true, role: north}}
  - {axis: conditions, name: shifting, market: {partner: shifting}}
  - {axis: conditions, name: stable or shifting, market: {partner: either}}
  - {axis: conditions, name: rotating, market: {rotating: true}}

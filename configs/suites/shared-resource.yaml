# For --market shared-resource: the conditions of arXiv 2605.01750, and its three baselines, on the same projects.
rows:
  - {axis: products, without_talk: true}
  - {axis: size, name: transparent, market: {transparent: true}}
  - {axis: size, name: alone, market: {alone: true, role: north}}
  - {axis: size, name: shifting, market: {partner: shifting}}
  - {axis: size, name: stable or shifting, market: {partner: either}}
  - {axis: size, name: rotating, market: {rotating: true}}

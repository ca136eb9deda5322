"""Whatever takes a seat: baselines, the solver, a local model, a person."""

import haggler.compat.finder  # noqa: F401  (earlier releases' import paths)

"""The `haggler` command, and the benchmarks."""

import haggler.compat.finder  # noqa: F401  (earlier releases' import paths)

"""The trainers: GRPO, PPO and the supervised warm start."""

import haggler.compat.finder  # noqa: F401  (earlier releases' import paths)

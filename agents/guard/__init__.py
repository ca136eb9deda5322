"""The guard: rules that no deal can break."""

"""The `haggler` command, and the benchmarks."""

"""The value network: what each move is worth, learned from simulated rewards. Playing it needs no torch."""

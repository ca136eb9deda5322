"""The trainers, and the rollouts and scoring that they share."""

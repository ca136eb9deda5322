"""Language models in the seats that face the learner."""

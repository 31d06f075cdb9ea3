"""A reinforcement-learning course: models, environments, algorithms, a runner and plots."""

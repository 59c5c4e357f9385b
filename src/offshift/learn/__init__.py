"""Learners: networks, DQN, value models and Q-learning."""

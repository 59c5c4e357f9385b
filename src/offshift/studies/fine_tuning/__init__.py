"""The warm start with networks: online DQN, from what a log gives."""

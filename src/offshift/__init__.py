"""Offline reinforcement learning on discrete problems."""

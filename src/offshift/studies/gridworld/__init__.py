"""Tokayev and Park's Gridworld study."""

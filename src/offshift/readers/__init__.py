"""Readers of users' files: tables, labels, logs, episodes, policies and models."""

"""Cho's warm start of online learning."""

"""Estimators of a policy's value from a log, with their intervals."""

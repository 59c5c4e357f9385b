"""Tabular decision processes: the model, exact values and simulation."""

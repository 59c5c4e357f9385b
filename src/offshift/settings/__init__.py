"""Typed models of the config."""

"""Transitions: their schema, collection and counting."""

"""Schemas, collection, preprocessing and readers of users' files."""

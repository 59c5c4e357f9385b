"""Assess a user's log: its coverage, the worth of policies, and a better one."""

"""Off-policy evaluation: DICE, importance sampling and their intervals."""

"""Frozen datasets: extraction, splits, negatives and the leak audit."""

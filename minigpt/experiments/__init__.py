"""Comparisons over several seeds, and the results that the lessons quote."""

"""Measures the judge on cases whose right answer is known."""

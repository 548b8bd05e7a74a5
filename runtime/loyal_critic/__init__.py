"""Loyal Critic: models argue and assess; code checks the evidence and computes the verdict."""

__version__ = "0.1.0"

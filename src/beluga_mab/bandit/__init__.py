"""Gaussian bandits: beliefs, policies and the ask/tell search."""

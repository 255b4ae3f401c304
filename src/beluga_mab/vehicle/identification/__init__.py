"""Fits a vehicle's model to logs, for `identify`."""

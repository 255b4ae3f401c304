"""Learns a vehicle's model in flight."""

"""Adjusts the poses of all cameras together, from a recorded drive."""

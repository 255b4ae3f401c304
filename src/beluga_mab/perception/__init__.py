"""From pixels and pressure to a pose."""

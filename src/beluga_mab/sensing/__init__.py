"""The sensor's parts: real probes and the virtual field."""

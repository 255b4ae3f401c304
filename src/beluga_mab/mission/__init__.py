"""The search as a state machine, its configuration, and the one-process driver."""

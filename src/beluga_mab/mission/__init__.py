"""A search's arguments, inputs, folder and results, and the one-process driver."""

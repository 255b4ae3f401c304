"""Stand-ins for the tank, its cameras and the board."""

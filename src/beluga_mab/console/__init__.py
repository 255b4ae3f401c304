"""The live page: what it shows, what it may ask for, and its server."""

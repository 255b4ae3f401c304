"""Monte-Carlo studies of the policies."""

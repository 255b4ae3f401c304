"""What every layer shares: records, settings, the tank, and readers for users' files."""

"""Where the package's own config/ and msg/ folders are, in a checkout or an installation."""

from pathlib import Path

SHARE = Path(__file__).parents[1] / "share"

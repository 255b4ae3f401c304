"""`python -m beluga_mab`."""

import sys

from beluga_mab.cli.main import main

if __name__ == "__main__":
    sys.exit(main())

"""`python -m bodyself` is the `bodyself` command."""

import sys

from bodyself.cli import main

if __name__ == "__main__":
    sys.exit(main())

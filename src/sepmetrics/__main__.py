"""`python -m sepmetrics` is the `sepmetrics` command."""

import sys

from .experiments._cli import main

if __name__ == "__main__":
    sys.exit(main())

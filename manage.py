#!/usr/bin/env python
"""The `earmark` command, from a checkout."""

from earmark.cli import main

if __name__ == "__main__":
    main()

#!/usr/bin/env python
"""Django's management commands. `rtqa manage` does the same."""

import sys

from rtqa.cli.site import run_management_command

if __name__ == "__main__":
    run_management_command(sys.argv[1:])

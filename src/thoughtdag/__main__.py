"""The entry point of `python -m thoughtdag`."""

from thoughtdag.cli import main

main()

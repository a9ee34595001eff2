"""The command line. It only parses and prints, and each command imports its work when it is called."""

import sys

from enactlab.cli.app import app
from enactlab.errors import EnactlabError


def main() -> None:
    try:
        app(prog_name="enactlab")
    except (EnactlabError, OSError) as error:
        sys.exit(f"Error: {error}")

"""The `graphkg` command: thin Typer wrappers over the Python API."""

import errno
import gc
import sys

from graphkg_loaders.errors import GraphkgError


def main() -> None:
    from graphkg.cli.app import app

    # Importing pandas and the driver makes many objects and no garbage.
    gc.set_threshold(100_000)
    try:
        app(prog_name="graphkg")
    except GraphkgError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        hint = " Free some space and run the command again." if error.errno == errno.ENOSPC else ""
        where = f"{error.filename}: " if error.filename else ""
        sys.exit(f"Error: {where}{error.strerror or error}.{hint}")
    except MemoryError:
        sys.exit("Error: out of memory.")

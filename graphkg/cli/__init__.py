"""The `graphkg` command: thin Typer wrappers over the Python API."""

import errno
import gc
import os
import signal
import sys
import threading

from graphkg_loaders.errors import GraphkgError

_INTERRUPTED = 130  # the shell's status for Ctrl-C, which Typer also uses


def _repeat_lost_interrupt(unraisable: "sys.UnraisableHookArgs") -> None:
    """Python drops a Ctrl-C that lands in a finalizer, and the command would go on."""
    if unraisable.exc_type is KeyboardInterrupt:
        again = threading.Timer(0.05, os.kill, [os.getpid(), signal.SIGINT])
        again.daemon = True
        again.start()
    else:
        sys.__unraisablehook__(unraisable)


def main() -> None:
    # Importing pandas and the driver makes many objects and no garbage.
    gc.set_threshold(100_000)
    earlier_hook, sys.unraisablehook = sys.unraisablehook, _repeat_lost_interrupt
    try:
        from graphkg.cli.app import app

        app(prog_name="graphkg")
    except (KeyboardInterrupt, SystemExit) as stop:
        if isinstance(stop, SystemExit) and stop.code != _INTERRUPTED:
            raise
        print("Interrupted. Nothing stored is lost; run the command again to finish.", file=sys.stderr)
        sys.exit(_INTERRUPTED)
    except GraphkgError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        hint = " Free some space and run the command again." if error.errno == errno.ENOSPC else ""
        where = f"{error.filename}: " if error.filename else ""
        sys.exit(f"Error: {where}{error.strerror or error}.{hint}")
    except MemoryError:
        sys.exit("Error: out of memory.")
    finally:
        sys.unraisablehook = earlier_hook

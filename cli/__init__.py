"""The `memtui` command. It parses arguments, calls the store and prints the result."""

import atexit
import gc
import os
import sys
from contextlib import suppress

# Importing makes little garbage, yet collecting it would take a tenth of a short command.
gc.set_threshold(50_000)

from ..store import Conflict
from ..store.errors import FAILURES, explain
from . import output
from .parsing import command_name, parse


def main() -> int:
    if command_name(sys.argv[1:]) != "hook":
        return _run()
    # A host blocks the person's prompt on exit code 2, which is also that of a usage error.
    with suppress(BaseException):
        _run()
    return output.DONE


def _run() -> int:
    output.prepare_streams()
    # Modules are never garbage, and walking them again at exit takes a tenth of a search.
    atexit.register(gc.freeze)
    try:
        command, call = parse(sys.argv[1:])
        try:
            code = command.run(call) or output.DONE
        except FAILURES as error:
            code = output.CONFLICT if isinstance(error, Conflict) else output.REFUSED
            output.failure(explain(error), as_json=call.args.json, code=code)
        finally:
            call.close()
        sys.stdout.flush()
        return code
    except KeyboardInterrupt:
        return 130
    except output.ReaderLeft:
        # As after `| head`. Python would otherwise complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return output.DONE

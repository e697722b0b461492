"""The `grader` command. Each subcommand imports what it needs when it runs, so that `--help` is quick."""

import gc
import io
import sys

from grader.errors import GraderError

_RUN_CODE_AT_ONCE = (["check"], ["grade"], ["verify"])


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Not every terminal can show every name.
    if sys.argv[1:2] == ["check"]:
        gc.disable()  # It ends before its garbage can matter.
    try:
        started = None
        if sys.platform == "linux" and sys.argv[1:2] in _RUN_CODE_AT_ONCE and "--help" not in sys.argv:
            from grader.launch import start_root

            started = start_root(arrow=False)  # It imports pandas while we import the rest.

        from grader.cli.app import make_app

        make_app("".join(sys.argv[1:2]))(obj=started, prog_name="grader")
    except (GraderError, OSError) as error:
        cause = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else error
        print(f"grader: {cause}", file=sys.stderr)
        sys.exit(2)
    finally:
        gc.freeze()  # Or Python would search all that we have imported for garbage, several times, on its way out.

"""The `grader` command. Each subcommand imports what it needs when it runs, so that `--help` is quick."""

import sys

from grader.errors import GraderError

_RUN_CODE_AT_ONCE = (["check"], ["grade"], ["verify"])


def main() -> None:
    try:
        started = None
        if sys.platform == "linux" and sys.argv[1:2] in _RUN_CODE_AT_ONCE and "--help" not in sys.argv:
            from grader.launch import start_root

            started = start_root(arrow=False)  # It imports pandas while we import the rest.

        from grader.cli.app import app

        app(obj=started, prog_name="grader")
    except (GraderError, OSError) as error:
        print(f"grader: {error}", file=sys.stderr)
        sys.exit(2)

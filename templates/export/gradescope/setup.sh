#!/usr/bin/env bash
set -euo pipefail
root=${GRADER_ROOT:-}

bash "$root/autograder/source/install.sh"
# The uploaded zip holds the solution, and the image's build may have left a copy here.
find "$root/tmp" -maxdepth 1 -type f -name '*.zip' -exec chmod go= {} +
"$root/opt/statgrader/venv/bin/python" -I -m grader.lms.gradescope setup "$root/autograder"

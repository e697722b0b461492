#!/usr/bin/env bash
# Installs Python and the grader under /opt/statgrader, where the unprivileged user who runs students' code can read them.
set -euo pipefail
umask 022
here=$(cd "$(dirname "$0")" && pwd)
home=${GRADER_ROOT:-}/opt/statgrader

libraries=$(/sbin/ldconfig -p)
if ! python3 -m pip --version >/dev/null 2>&1 || [[ $libraries != *libseccomp.so.2* ]]; then
    apt-get update
    DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends ca-certificates libseccomp2 python3-pip
fi
python3 -m pip install --quiet --upgrade --target "$home/uv" "uv>=0.8"

# Ubuntu 22.04's own Python is too old, so there uv fetches one. The short PATH hides any under root's home.
export UV_PYTHON_INSTALL_DIR=$home/python UV_COMPILE_BYTECODE=${UV_COMPILE_BYTECODE:-1}
uv=$home/uv/bin/uv
PATH=/usr/bin:/bin "$uv" venv --clear --no-project --python "${GRADER_PYTHON:-$(cat "$here/python-version")}" "$home/venv"
"$uv" pip install --python "$home/venv/bin/python" -r "$here/requirements.txt" "$here"/statgrader-*.whl

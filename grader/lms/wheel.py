"""A wheel of the grader that is running, made from its own files, so that no checkout or build tool is needed."""

import base64
import hashlib
import io
import zipfile
from collections.abc import Mapping
from importlib.metadata import distribution
from pathlib import Path

from grader.resources import COURSE, PACKAGE, TEMPLATES

DISTRIBUTION = "statgrader"
_WHEEL = "Wheel-Version: 1.0\nGenerator: statgrader\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


def build_wheel() -> tuple[str, bytes]:
    """Its file name and content. The built-in course is left out: students' code could read its solutions."""
    installed = distribution(DISTRIBUTION)
    name = f"{DISTRIBUTION}-{installed.version}"
    files = files_under(PACKAGE, "grader", without=COURSE) | files_under(TEMPLATES, "grader/templates")
    files[f"{name}.dist-info/WHEEL"] = _WHEEL.encode()
    for kept in ("METADATA", "entry_points.txt"):
        files[f"{name}.dist-info/{kept}"] = (installed.read_text(kept) or "").encode()
    record = "".join(f"{path},sha256={_digest(content)},{len(content)}\n" for path, content in files.items())
    files[f"{name}.dist-info/RECORD"] = f"{record}{name}.dist-info/RECORD,,\n".encode()
    return f"{name}-py3-none-any.whl", zipped(files)


def files_under(folder: Path, prefix: str, without: Path | None = None) -> dict[str, bytes]:
    return {
        f"{prefix}/{path.relative_to(folder).as_posix()}": path.read_bytes()
        for path in sorted(folder.rglob("*"))
        if path.is_file() and path.parent.name != "__pycache__" and without not in path.parents
    }


def zipped(files: Mapping[str, bytes]) -> bytes:
    """The same bytes on any day and system. Scripts are executable."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.create_system = 3  # Unix; without it, unzip ignores the mode.
            entry.external_attr = (0o100755 if content.startswith(b"#!") else 0o100644) << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def _digest(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()

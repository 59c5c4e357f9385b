"""Digests of the code and the files that a job depends on."""

import ast
import hashlib
import json
import os
import sys
import time
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from offshift.errors import InputError
from offshift.files import write_text
from offshift.workflow.places import PACKAGE, is_installed

_DISTRIBUTIONS = {"sklearn": "scikit-learn"}
# Syntax trees differ between versions of Python.
_MEMO_FILE = Path(".snakemake", f"offshift.digests.{sys.implementation.cache_tag}.json")
# The coarsest file systems stamp changes to within this many seconds.
_TICK_SECONDS = 2
_memo: dict[str, list[Any]] = {}


class Code(NamedTuple):
    """The digest of each file that some code reaches, and one of them and their libraries."""

    files: dict[str, str]
    digest: str


def file_digest(path: str | Path) -> str:
    """A digest of a file's content, of a folder's files, or of what a Python file does."""
    path = Path(path).absolute()
    if path.is_dir():
        # Snakemake adds its time stamp to a folder after the job that made it has ended.
        entries = sorted(entry for entry in path.iterdir() if entry.name != ".snakemake_timestamp")
        return digest([f"{entry.name} {file_digest(entry)}" for entry in entries])
    try:
        status = path.stat()
        # Unlike the time of modification, the time of change cannot be set back.
        signature = [status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns]
        *known, found = _memo.get(str(path), [""])
        if known != signature:
            settled = time.time() - status.st_ctime > _TICK_SECONDS
            found = _content_digest(path)
            if settled:
                _memo[str(path)] = [*signature, found]
        return str(found)
    except OSError as error:
        raise InputError(f"{os.path.relpath(path)}: {error.strerror}") from None


def recall_digests() -> None:
    """Skip reading the files that have not changed since `remember_digests`."""
    with suppress(OSError, ValueError):
        _memo.update(json.loads(_MEMO_FILE.read_bytes()))


def remember_digests() -> None:
    with suppress(InputError):
        write_text(_MEMO_FILE, json.dumps(_memo))


@cache
def script_code(script: Path) -> Code:
    """A script, and the package modules that it imports, directly or not."""
    return _closure(script, PACKAGE.name, [PACKAGE.parent])


@cache
def module_digest(name: str) -> str:
    """A digest of the code behind `module`, `module.Class` or `module:name`.

    Put it among a job's settings, and the job reruns when that module, or one that it imports,
    changes. Modules that it loads only as it runs are followed by the job's record.
    """
    module = name.partition(":")[0]
    top = module.partition(".")[0]
    spec = find_spec(top) if top.isidentifier() else None
    if spec is None:
        raise InputError(f"The config names the module {module}, which Python cannot find")
    if top in _DISTRIBUTIONS or top in sys.stdlib_module_names:
        return _version(top)
    roots = [Path(place).parent for place in spec.submodule_search_locations or [str(spec.origin)]]
    parts = [_closure(file, top, roots).digest for file in _module_files(module, roots)]
    if top != PACKAGE.name and is_installed(roots[0]):
        parts += _installed_files(top)
    return digest(parts)


def digest(parts: list[str]) -> str:
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:16]


def _content_digest(path: Path) -> str:
    if path.suffix == ".py":
        return _behavior_digest(_syntax(path))
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def _syntax(file: Path) -> ast.Module:
    try:
        return _parse(file.read_bytes())
    except SyntaxError as error:
        raise InputError(f"{os.path.relpath(file)}, line {error.lineno}: {error.msg}") from None


@cache
def _parse(source: bytes) -> ast.Module:
    return ast.parse(source)


@cache
def _behavior_digest(tree: ast.Module) -> str:
    """Leaves out comments, layout and docstrings, which this strips from the tree."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            node.body = [line for line in node.body if not _is_bare_constant(line)]
    return digest([ast.dump(tree)])


def _is_bare_constant(line: ast.stmt) -> bool:
    return isinstance(line, ast.Expr) and isinstance(line.value, ast.Constant)


def _closure(start: Path, own: str, roots: list[Path]) -> Code:
    # What is installed beside the package goes by version, not by its thousands of files.
    installed = is_installed(roots[0])
    files, libraries, pending = set(), set(), [start]
    while pending:
        if (file := pending.pop()) in files:
            continue
        files.add(file)
        for module in _imports(file):
            top = module.partition(".")[0]
            if module.startswith("."):
                relative = module.lstrip(".")
                pending += _module_files(relative, [file.parents[len(module) - len(relative) - 1]])
            elif (top == own or not installed) and (found := _module_files(module, roots)):
                pending += found
            elif top not in sys.stdlib_module_names:
                libraries.add(top)
    # A module that renders pages keeps its templates in a folder beside it.
    files |= {
        file.parent / "templates"
        for file in files
        if "jinja2" in {module.partition(".")[0] for module in _imports(file)}
        and (file.parent / "templates").is_dir()
    }
    digests = {str(file): file_digest(file) for file in files}
    parts = [f"{Path(file).name} {found}" for file, found in digests.items()]
    return Code(digests, digest(sorted(parts) + sorted(map(_version, libraries))))


@cache
def _imports(file: Path) -> set[str]:
    """Every dotted name that may be a module which the file imports, in a function or not."""
    modules = set()
    for node in ast.walk(_syntax(file)):
        if isinstance(node, ast.Import):
            modules |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            parent = "." * node.level + (f"{node.module}." if node.module else "")
            modules |= {parent + alias.name for alias in node.names}
    return modules


def _module_files(module: str, roots: list[Path]) -> list[Path]:
    """The files that importing a dotted name runs."""
    parts = module.split(".")
    stems = [root.joinpath(*parts[: depth + 1]) for root in roots for depth in range(len(parts))]
    candidates = [file for stem in stems for file in (stem / "__init__.py", Path(f"{stem}.py"))]
    return [file for file in candidates if _is_file(file)]


@cache
def _is_file(path: Path) -> bool:
    return path.is_file()


@cache
def _version(library: str) -> str:
    # Jobs import this module too, and only planning needs `metadata`.
    from importlib import metadata

    try:
        return f"{library} {metadata.version(_DISTRIBUTIONS.get(library, library))}"
    except metadata.PackageNotFoundError:
        return " ".join([library, *map(metadata.version, _providers().get(library, []))])


def _installed_files(top: str) -> list[str]:
    """The installer's checksums, which change when one version is installed again with edits."""
    from importlib import metadata

    names = _providers().get(top, [])
    return [metadata.distribution(name).read_text("RECORD") or "" for name in names]


@cache
def _providers() -> dict[str, list[str]]:
    from importlib import metadata

    return dict(metadata.packages_distributions())

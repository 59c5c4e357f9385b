"""Digests of the code and the files that a job depends on."""

import ast
import hashlib
import sys
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from offshift.errors import InputError
from offshift.workflow.places import PACKAGE

_DISTRIBUTIONS = {"sklearn": "scikit-learn"}


@cache
def file_digest(path: str | Path) -> str:
    """A digest of a file's content, or of all the files in a folder.

    Users' files go by content: a time stamp misses a file replaced by an older one.
    """
    path = Path(path)
    if path.is_dir():
        return _digest([f"{entry.name} {file_digest(entry)}" for entry in sorted(path.iterdir())])
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:16]
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


@cache
def code_digest(script: Path) -> str:
    """A digest of a script, the package modules that it reaches, and their libraries' versions."""
    return _closure_digest(script, [PACKAGE.parent])


@cache
def module_digest(module: str) -> str:
    """A digest of a user's module and its neighbours that it imports, or a library's version."""
    top = module.partition(".")[0]
    spec = find_spec(top)
    if spec is None:
        raise InputError(f"The config names the module {module}, which Python cannot find")
    if top in _DISTRIBUTIONS or top in sys.stdlib_module_names:
        return _version(top)
    roots = [Path(place).parent for place in spec.submodule_search_locations or [str(spec.origin)]]
    return _digest([_closure_digest(file, roots) for file in _module_files(module, roots)])


def _closure_digest(start: Path, roots: list[Path]) -> str:
    # What is installed beside the package goes by version, not by its thousands of files.
    own = start.relative_to(roots[0]).parts[0] if start.is_relative_to(roots[0]) else PACKAGE.name
    installed = roots[0].name.endswith("-packages")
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
    return _digest(sorted(map(file_digest, files)) + sorted(map(_version, libraries)))


@cache
def _imports(file: Path) -> set[str]:
    """Every dotted name that may be a module which the file imports, in a function or not."""
    modules = set()
    for node in ast.walk(ast.parse(file.read_bytes(), file)):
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
    try:
        return f"{library} {metadata.version(_DISTRIBUTIONS.get(library, library))}"
    except metadata.PackageNotFoundError:
        return library


def _digest(parts: list[str]) -> str:
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:16]

import ast

from checkout import REPOSITORY

PACKAGE = REPOSITORY / "src/offshift"
LAYERS = [
    *(
        "errors",
        "seeds",
        "progress",
        "files",
        "parquet",
        "display",
        "mdp",
        "worlds",
        "settings",
        "datasets",
    ),
    *(
        "readers",
        "learners",
        "estimators",
        "studies",
        "report",
        "assessment",
        "api",
        "workflow",
        "cli",
    ),
    *("__main__", "__init__"),
]


def imports(file):
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            yield from (
                [node.module] if isinstance(node, ast.ImportFrom) else (a.name for a in node.names)
            )


def test_imports_run_one_way_and_never_reach_snakemake():
    wrong = []
    for file in PACKAGE.rglob("*.py"):
        own = LAYERS.index(file.relative_to(PACKAGE).parts[0].removesuffix(".py"))
        for module in imports(file):
            top, layer, *_ = [*module.split("."), "__init__"]
            if top == "snakemake" or (top == "offshift" and LAYERS.index(layer) > own):
                wrong.append((file.name, module))

    assert wrong == []

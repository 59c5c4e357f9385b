from offshift.workflow.manifest import driver_versions, versions

REPORTED = [file for name in study.run for file in RESULTS[name]]


use rule step as write_manifest with:
    """Record the resolved config and the versions that ran it."""
    output:
        manifest=f"{OUT}/manifest.json",
    localrule: True
    params:
        job=job("write_manifest", config=study, versions=driver_versions() | versions()),


use rule step as write_report with:
    """Put the study on one page."""
    input:
        manifest=rules.write_manifest.output.manifest,
        results=REPORTED,
    output:
        page=report(f"{OUT}/report.html", category="Report"),
        findings=f"{OUT}/findings.txt",
    localrule: True
    params:
        job=job("write_report"),


use rule step as latex with:
    """Write each of the report's tables as LaTeX."""
    input:
        tables=[file for file in REPORTED if Path(file).match("tables/*.csv")],
    output:
        document=f"{OUT}/tables.tex",
        folder=directory(f"{OUT}/latex"),
    localrule: True
    params:
        job=job("write_latex"),


for vector_format in ("pdf", "svg"):

    rule:
        """Each of the report's figures in another format."""
        name:
            vector_format
        input:
            [file.removesuffix("png") + vector_format for file in REPORTED if file.endswith(".png")],

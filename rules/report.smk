from offshift.workflow.manifest import driver_versions, versions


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
        results=[file for name in study.run for file in RESULTS[name]],
    output:
        page=report(f"{OUT}/report.html", category="Report"),
        findings=f"{OUT}/findings.txt",
    localrule: True
    params:
        job=job("write_report"),

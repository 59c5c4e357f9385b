from offshift.workflow.manifest import driver_versions, versions


rule write_manifest:
    input:
        history=HISTORY,
    output:
        manifest=f"{OUT}/manifest.json",
    log:
        log_for("write_manifest"),
    localrule: True
    conda:
        ENV
    params:
        job=job("write_manifest", config=study, versions=driver_versions() | versions()),
        files=files,
    shell:
        RUN


rule write_report:
    input:
        manifest=rules.write_manifest.output.manifest,
        results=[file for name in study.run for file in RESULTS[name]],
    output:
        page=report(f"{OUT}/report.html", category="Report"),
    log:
        log_for("write_report"),
    localrule: True
    conda:
        ENV
    params:
        job=job("write_report"),
        files=files,
    shell:
        RUN

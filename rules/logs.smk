from offshift.workflow.logs import LogJobs

log_jobs = checked(LogJobs, study.logs, OUT)
RESULTS["logs"] = log_jobs.targets


wildcard_constraints:
    name=NAME_PATTERN,


rule read_log:
    input:
        history=HISTORY,
    output:
        transitions=f"{log_jobs.folder}/transitions.npz",
    log:
        log_for("read_log", log_jobs.folder),
    group:
        "logs"
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=need(log_jobs.memory),
        runtime=need(log_jobs.minutes),
    params:
        job=job("read_log", log_jobs.reading),
        files=files,
    shell:
        RUN


rule improve_policy:
    input:
        transitions=rules.read_log.output.transitions,
    output:
        improvement=f"{log_jobs.folder}/improvement.npz",
        policy=f"{log_jobs.folder}/policy.csv",
        q_table=f"{log_jobs.folder}/q_table.csv",
    log:
        log_for("improve_policy", log_jobs.folder),
    group:
        "logs"
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=need(log_jobs.memory),
        runtime=need(log_jobs.minutes),
    params:
        job=job("improve_policy", log_jobs.improving),
        files=files,
    shell:
        RUN


rule summarize_log:
    input:
        transitions=rules.read_log.output.transitions,
        improvement=rules.improve_policy.output.improvement,
    output:
        summary=f"{log_jobs.folder}/summary.json",
    log:
        log_for("summarize_log", log_jobs.folder),
    group:
        "logs"
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=need(log_jobs.memory),
        runtime=need(log_jobs.minutes),
    params:
        job=job("summarize_log", log_jobs.summarizing),
        files=files,
    shell:
        RUN


rule report_log:
    input:
        summary=rules.summarize_log.output.summary,
    output:
        page=report(f"{log_jobs.folder}/report.html", category="Your logs"),
    log:
        log_for("report_log", log_jobs.folder),
    localrule: True
    conda:
        ENV
    params:
        job=job("report_log"),
        files=files,
    shell:
        RUN

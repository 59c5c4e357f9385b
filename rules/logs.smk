from offshift.workflow.logs import LogJobs

with stopping_on_errors():
    log_jobs = LogJobs(study.logs, OUT)
RESULTS["logs"] = log_jobs.targets


wildcard_constraints:
    name=NAME_PATTERN,


use rule step as read_log with:
    """Read a user's log into numbered transitions."""
    output:
        transitions=f"{log_jobs.folder}/transitions.npz",
    group:
        "logs"
    resources:
        mem_mb=need(log_jobs.memory),
        runtime=need(log_jobs.minutes),
    params:
        job=job("read_log", log_jobs.reading),


use rule step as improve_policy with:
    """Find the better policy that a log supports."""
    input:
        transitions=rules.read_log.output.transitions,
    output:
        improvement=f"{log_jobs.folder}/improvement.npz",
        advice=f"{log_jobs.folder}/policy.npz",
        policy=f"{log_jobs.folder}/policy.csv",
        q_table=f"{log_jobs.folder}/q_table.csv",
    group:
        "logs"
    resources:
        mem_mb=need(log_jobs.memory),
        runtime=need(log_jobs.minutes),
    params:
        job=job("improve_policy", log_jobs.improving),


use rule step as try_learners with:
    """Fit some learners to a log, pick the best, and value it."""
    input:
        transitions=rules.read_log.output.transitions,
    output:
        learned=f"{log_jobs.folder}/learned.npz",
        contest=f"{log_jobs.folder}/learners.json",
    group:
        "logs"
    resources:
        mem_mb=need(log_jobs.memory),
        runtime=need(log_jobs.minutes),
    params:
        job=job("try_learners", log_jobs.learning),


use rule step as summarize_log with:
    """Check a log, and value the behaviour, the improved policy and the user's own."""
    input:
        transitions=rules.read_log.output.transitions,
        improvement=rules.improve_policy.output.improvement,
        contest=log_jobs.contest,
    output:
        summary=f"{log_jobs.folder}/summary.json",
    group:
        "logs"
    resources:
        mem_mb=need(log_jobs.memory),
        runtime=need(log_jobs.minutes),
    params:
        job=job("summarize_log", log_jobs.summarizing),


use rule step as report_log with:
    """Lay a log's summary out as a page."""
    input:
        summary=rules.summarize_log.output.summary,
    output:
        page=report(f"{log_jobs.folder}/report.html", category="Your logs"),
    localrule: True
    params:
        job=job("report_log"),

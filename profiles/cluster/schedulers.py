"""What each scheduler is asked, and how its replies are read. Edit this to suit your site."""

from typing import NamedTuple


class Scheduler(NamedTuple):
    # Commands. `submit` gets the job's script on its input, and the others get the job's id.
    submit: str
    query: str
    cancel: str
    # Parts of `submit`, for a job with a GPU and for one with several threads.
    gpu: str
    parallel: str
    # Patterns: the id in the reply to `submit`, then replies to `query`.
    job_id: str
    alive: str
    unknown: str
    # The job would wait until someone released it. The group is the reason.
    stuck: str


SCHEDULERS = {
    "pbs": Scheduler(
        submit="qsub -N {name} -V -S /bin/sh -j oe -o {log} -l walltime={hours}:{minutes:02}:00"
        " -l select=1:ncpus={threads}:mem={mem_mb}mb{gpu}",
        query="qstat -f",
        cancel="qdel",
        gpu=":ngpus={}",
        parallel="",
        job_id=r"^(\d+(?:\.\S+)?)$",
        alive=r"job_state = [^CFX]",
        unknown=r"Unknown Job Id|Job has finished",
        # A system hold is also how PBS makes a job wait for another.
        stuck=r"(?s)job_state = H(?!.*depend = ).*(too many failed attempts|Hold_Types = \w*[sp])",
    ),
    "sge": Scheduler(
        submit="qsub -terse -N {name} -V -S /bin/sh -j y -o {log} -l h_rt={hours}:{minutes:02}:00"
        "{parallel} -l {sge_memory}{gpu}",
        query="qstat -j",
        cancel="qdel",
        gpu=" -l gpu={}",
        parallel=" -pe smp {}",
        job_id=r"^(\d+)$",
        alive=r"job_number",
        unknown=r"do not exist",
        stuck=r"^error reason +\d+: +(?:.*?\]: error: )?(.*)",
    ),
    "lsf": Scheduler(
        submit="bsub -J {name} -o {log} -W {hours}:{minutes:02} -n {threads} -M {mem_mb}MB"
        " -R 'span[hosts=1] rusage[mem={mem_mb}MB]'{gpu}",
        query="bjobs -noheader -o 'stat job_name'",
        cancel="bkill",
        gpu=" -gpu num={}",
        parallel="",
        job_id=r"Job <(\d+)> is submitted",
        alive=r"PEND|PROV|RUN|SUSP|WAIT|UNKWN",
        unknown=r"is not found",
        stuck=r"^(ZOMBI)",
    ),
    "slurm": Scheduler(
        submit="sbatch --parsable -J {name} -o {log} -t {hours}:{minutes:02}:00"
        " -c {threads} --mem={mem_mb}{gpu}",
        query="squeue --noheader '--format=%i %j %r' --jobs",
        cancel="scancel",
        gpu=" --gpus={}",
        parallel="",
        job_id=r"^(\d+)(?:;.*)?$",
        alive=r"\d",
        unknown=r"Invalid job id",
        stuck=r"(launch.failed.requeued.held|JobHoldMaxRequeue|BadConstraints)",
    ),
}

# How the four say that their server is away, as opposed to refusing a request.
UNREACHABLE = (
    r"(?i)unable to contact|cannot connect|connection (refused|reset)|commlib error|is down"
    r"|communication failure|not responding|timed out|temporarily un"
)

# SGE reserves only a resource that the site has made consumable, so the first such is requested.
# Beside each are the megabytes to add: `h_vmem` also counts libraries that are mapped but not read.
SGE_MEMORY = {"m_mem_free": 0, "mem_free": 0, "h_rss": 0, "virtual_free": 0, "h_vmem": 3000}

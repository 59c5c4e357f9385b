#!/usr/bin/env bash
# Start a one-node Slurm on loopback, run the quick preset through both cluster profiles, compare
# the tables with a local run's, and stop it. For Debian 12, as root, after `bootstrap.py test`:
#   apt-get install --no-install-recommends slurm-wlm munge && tests/slurm.sh
set -euo pipefail
repo=$(cd "$(dirname "$0")/.." && pwd)
host=$(hostname -s)

# The daemons listen on whatever the host's name resolves to.
address=$(getent ahostsv4 "$host" | awk 'NR == 1 { print $1 }')
[[ $address == 127.* ]] || { echo "$host resolves to '$address', not to loopback" >&2; exit 1; }

work=$(mktemp -d)
chmod 755 "$work"
mkdir "$work"/{bin,state,spool}
export SLURM_CONF=$work/slurm.conf PATH=$work/bin:$repo/.venv/bin:$PATH

stop() {
    scancel --me || true
    for daemon in slurmd slurmctld munged; do
        [[ ! -f $work/$daemon.pid ]] || { kill "$(<"$work/$daemon.pid")" && sleep 1; }
    done
    echo "Logs and results are in $work"
}
trap stop EXIT

cat > "$SLURM_CONF" <<CONF
ClusterName=offshift
NodeName=$host NodeAddr=$address CPUs=2 RealMemory=8000
PartitionName=all Nodes=ALL Default=YES State=UP
SlurmctldHost=$host($address)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=$work/munge.socket
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SlurmdSpoolDir=$work/spool
StateSaveLocation=$work/state
CONF
for daemon in slurmctld slurmd; do
    printf '%s\n' "${daemon^}PidFile=$work/$daemon.pid" "${daemon^}LogFile=$work/$daemon.log"
done >> "$SLURM_CONF"

# The Slurm plugin clears SLURM_CONF before it calls srun.
printf '#!/bin/sh\nexport SLURM_CONF=%s\nexec %s "$@"\n' "$SLURM_CONF" "$(type -P srun)" > "$work/srun"
install "$work/srun" "$work/bin/srun"

mungekey --create --keyfile "$work/munge.key"
munged --key-file "$work/munge.key" --socket "$work/munge.socket" --pid-file "$work/munged.pid" \
    --log-file "$work/munged.log" --seed-file "$work/munge.seed"
slurmctld
slurmd
timeout 60 srun true

quick() {
    mkdir "$work/$1"
    (cd "$work/$1" && timeout -k 10 1500 offshift run quick --cores 2 "${@:2}" &> run.log)
}
quick local
quick slurm --profile slurm
OFFSHIFT_SCHEDULER=slurm quick cluster --profile cluster

for profile in slurm cluster; do
    diff -r "$work"/{local,"$profile"}/results/quick/tables
    submissions=$(cat "$work/$profile"/.snakemake/log/* | grep -cE 'with (SLURM|external) jobid')
    echo "$profile: $submissions submissions, and the same tables as a local run"
done

#!/usr/bin/env bash
# Start a one-node Grid Engine, run a command against it, and stop it. For Debian 12, as root:
#   apt-get install --no-install-recommends gridengine-{master,exec,client} iproute2
#   tests/sge.sh .venv/bin/offshift run quick --profile cluster
set -euo pipefail

# The daemons listen on every interface, so they get a network that has only loopback. They also
# insist that the host's name is the first name of its address.
if [[ ${1-} != --isolated ]]; then
    exec unshare --net --uts "$0" --isolated "$@"
fi
shift
[[ $(ip -oneline link | wc -l) == 1 ]] || { echo "The network has more than loopback" >&2; exit 1; }
ip link set lo up
hostname localhost

export SGE_ROOT SGE_CELL=default OFFSHIFT_SCHEDULER=sge
SGE_ROOT=$(mktemp -d)
common=$SGE_ROOT/default/common
mkdir -p "$common" "$SGE_ROOT"/{spooldb,qmaster,execd}
ln -s /var/lib/gridengine/{bin,lib,util,utilbin} "$SGE_ROOT"
echo localhost > "$common/act_qmaster"

stop() {
    qdel -u root &> /dev/null || true
    for file in "$SGE_ROOT"/{execd/localhost/execd,qmaster/qmaster}.pid; do
        [[ ! -f $file ]] || kill "$(<"$file")" || true
    done
}
trap stop EXIT

defaults=/usr/share/gridengine
moved="s|/var/spool/gridengine|$SGE_ROOT|"
sed -e "$moved" -e 's/sgeadmin/none/' $defaults/default-bootstrap > "$common/bootstrap"
sed -e "$moved" -e '/^min_[ug]id/s/1000/0/' -e '/^load_report_time/s/40/05/' \
    $defaults/default-configuration > "$SGE_ROOT/configuration"
/usr/lib/gridengine/spoolinit berkeleydb libspoolb "$SGE_ROOT/spooldb" init
/usr/lib/gridengine/spooldefaults configuration "$SGE_ROOT/configuration"
/usr/lib/gridengine/spooldefaults complexes $defaults/util/resources/centry
/usr/lib/gridengine/spooldefaults usersets $defaults/util/resources/usersets
/usr/lib/gridengine/spooldefaults managers root
sge_qmaster
sge_execd

# qconf opens each object in an editor.
edit() {
    printf '#!/bin/sh\nsleep 1\nsed -i -E "%s" "$1"\n' "$1" > "$SGE_ROOT/editor"
    chmod +x "$SGE_ROOT/editor"
    EDITOR=$SGE_ROOT/editor qconf "${@:2}"
}
qconf -as localhost
edit 's/^(schedule_interval).*/\1 0:0:2/' -msconf
edit 's/^(slots).*/\1 4/' -ap smp
edit 's/^(hostlist).*/\1 localhost/; s/^(slots).*/\1 2/; s/^(pe_list).*/\1 smp/;
      s/^(load_thresholds).*/\1 NONE/' -aq all.q
# As at most sites, memory is reserved through h_vmem.
edit '/^h_vmem/s/YES +NO/YES YES/' -mc
qconf -mattr exechost complex_values h_vmem=16G localhost

"$@"

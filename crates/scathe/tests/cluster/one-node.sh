#!/bin/sh
# A one-node Slurm with its state in the current folder. It must be the first process of new network, host name
# and process namespaces, so that its ports are its own and its daemons and jobs end with it.
# It says "ready", and ends when its stdin closes.
set -eu
[ $$ = 1 ] || { echo "run this under unshare" >&2; exit 1; }
PATH=$PATH:/usr/sbin:/sbin

ip link set lo up
# getaddrinfo gives no IPv4 address to a machine that has only 127.0.0.1.
ip address add 127.0.0.2/8 dev lo
hostname localhost

mkdir state spool
cat > slurm.conf <<CONF
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthInfo=socket=$PWD/munge.socket
StateSaveLocation=$PWD/state
SlurmdSpoolDir=$PWD/spool
SlurmctldPidFile=$PWD/slurmctld.pid
SlurmdPidFile=$PWD/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
MailProg=/bin/true
MaxArraySize=4
NodeName=localhost NodeAddr=127.0.0.1 CPUs=8
PartitionName=main Nodes=localhost Default=YES
PartitionName=other Nodes=localhost
CONF
export SLURM_CONF="$PWD/slurm.conf"

wait_for() {
  for _ in $(seq 600); do
    if eval "$1"; then return; fi
    sleep 0.1
  done
  echo "never true: $1" >&2
  tail ./*.log >&2
  exit 1
}

mungekey --create --keyfile=munge.key
munged --foreground --force --key-file="$PWD/munge.key" --socket="$PWD/munge.socket" \
  --pid-file="$PWD/munged.pid" --seed-file="$PWD/munged.seed" > munged.log 2>&1 &
wait_for '[ -S munge.socket ]'
slurmctld -D > slurmctld.log 2>&1 &
slurmd -D > slurmd.log 2>&1 &
wait_for '[ "$(sinfo --noheader --format=%t)" = idle ]'

echo ready
cat > /dev/null

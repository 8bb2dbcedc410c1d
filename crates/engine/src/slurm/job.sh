#!/bin/sh
# One task of scathe's array, or its merge. Paths come as arguments, so nothing in them is ever read as code.
role=$1 scathe=$2 folder=$3 shards=$4 offset=$5 jobs=$6

if [ "$role" = merge ]; then
  log=merge
else
  shard=$((offset + SLURM_ARRAY_TASK_ID))
  log=$shard-of-$shards
fi
# sbatch's --output is a pattern, in which a path with a backslash cannot be written.
exec >> "$folder/slurm/$log.log" 2>&1
echo "== job $SLURM_JOB_ID on $SLURMD_NODENAME, $(date)"

if [ "$role" = merge ]; then
  "$scathe" merge "$folder"
  code=$?
  # A verdict of FAIL or UNKNOWN is no failure of the job. The run that waits for it exits by the verdict.
  exit $((code == 10 || code == 12 ? 0 : code))
fi
exec "$scathe" evaluate "$folder" --shard "$shard/$shards" --jobs "${jobs:-${SLURM_CPUS_ON_NODE:-1}}"

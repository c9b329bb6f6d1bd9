#!/usr/bin/env bash
# Start a single-node Slurm, run a grid through profiles/slurm, and compare its leaderboard with a local run's.
# As root, with Debian's slurm-wlm, munge and iproute2:  uv run --extra slurm scripts/check_slurm.sh
set -euo pipefail

# In namespaces of its own the cluster has only the loopback address, and ends with this script.
if [ $$ -ne 1 ]; then
  exec unshare --net --uts --pid --mount-proc --kill-child "$0"
fi
ip link set lo up
ip address add 127.0.0.2/8 dev lo  # with 127.0.0.1 alone, glibc resolves no address for Slurm
hostname localhost

work_directory=$(mktemp -d)
chmod 755 "$work_directory"
cd "$work_directory"
echo "Working in $work_directory"
mkdir state spool
mount --bind "$work_directory" /etc/slurm  # seen in this namespace only; the executor does not pass SLURM_CONF on
cat >slurm.conf <<CONF
ClusterName=check
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$work_directory/munge.socket
StateSaveLocation=$work_directory/state
SlurmdSpoolDir=$work_directory/spool
SlurmctldPidFile=$work_directory/slurmctld.pid
SlurmdPidFile=$work_directory/slurmd.pid
SlurmctldLogFile=$work_directory/slurmctld.log
SlurmdLogFile=$work_directory/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
MinJobAge=43200
NodeName=localhost NodeAddr=127.0.0.1 CPUs=8 RealMemory=16000
PartitionName=main Nodes=localhost Default=YES State=UP
CONF
mungekey --create --keyfile munge.key
munged --force --socket "$work_directory/munge.socket" --key-file "$work_directory/munge.key" \
  --pid-file "$work_directory/munge.pid" --log-file "$work_directory/munge.log" \
  --seed-file "$work_directory/munge.seed"
slurmctld
slurmd -N localhost
for _ in $(seq 30); do
  [ "$(sinfo --noheader --format %t)" = idle ] && break
  sleep 1
done
sinfo

grid=(--config sample_rows=1000 folds=3 'imputers=[mean,knn]' 'resamplers=[none,smote]' 'models=[logistic,lightgbm]')
for mode in local cluster; do
  foldwise init "$mode" >/dev/null
done
(cd local && snakemake leaderboard --cores 2 "${grid[@]}")
# There is no accounting database here, so the state of jobs comes from squeue.
(cd cluster && snakemake --profile profiles/slurm --slurm-status-command squeue \
  --slurm-init-seconds-before-status-checks 2 --seconds-between-status-checks 2 "${grid[@]}")

python - <<'PY'
import subprocess

import pandas as pd


def read_leaderboard(project):
    return pd.read_csv(f"{project}/results/leaderboard.csv").filter(regex="^(?!.*_seconds)")


pd.testing.assert_frame_equal(read_leaderboard("local"), read_leaderboard("cluster"), check_exact=True)
jobs = pd.read_csv("cluster/results/logs/jobs.csv", names=["job", "process", "start", "seconds", "cpu"])
fits = jobs[jobs["job"].str.startswith("train")]
assert fits["process"].nunique() <= 4 < len(fits), "the fits of a cluster job must share their workers"
submitted = subprocess.check_output(["squeue", "--noheader", "--states=COMPLETED"], text=True).splitlines()
print(f"The leaderboards are equal. {len(jobs)} jobs took {len(submitted)} Slurm jobs;", end=" ")
print(f"{len(fits)} fits shared {fits['process'].nunique()} worker processes.")
PY

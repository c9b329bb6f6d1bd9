"""A Snakemake executor that stands for a cluster: it runs each job's command in a shell, and discards its output.

The shell command in the environment variable WHILE_QUEUED runs between a job's submission and its start.
"""

import os
import subprocess

from snakemake_interface_executor_plugins.executors.base import SubmittedJobInfo
from snakemake_interface_executor_plugins.executors.remote import RemoteExecutor
from snakemake_interface_executor_plugins.settings import CommonSettings

common_settings = CommonSettings(non_local_exec=True, implies_no_shared_fs=False, job_deploy_sources=False)


class Executor(RemoteExecutor):
    def run_job(self, job):
        subprocess.run(os.environ.get("WHILE_QUEUED", "true"), shell=True, check=True)
        process = subprocess.run(self.format_job_exec(job), shell=True, capture_output=True, check=False)
        if process.returncode == 0:
            self.report_job_success(SubmittedJobInfo(job))
        else:
            self.report_job_error(SubmittedJobInfo(job))

    async def check_active_jobs(self, active_jobs):
        for job in active_jobs:
            yield job

    def cancel_jobs(self, active_jobs):
        """No job is active after `run_job`."""

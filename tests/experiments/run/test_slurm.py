"""These submit real jobs, so they run only with SEPMETRICS_TEST_SLURM=1. See .ci/with-slurm."""

import os
import subprocess
import time

import pytest

from commands import SLOW, SMALL, cell_files, finish, stamps, start, stored_values, wait_for
from sepmetrics.experiments import main, sweep

pytestmark = pytest.mark.skipif(
    os.environ.get("SEPMETRICS_TEST_SLURM") != "1",
    reason="set SEPMETRICS_TEST_SLURM=1 to submit jobs",
)


def status(path, capsys):
    assert main(["status", "--results", str(path / "results")]) == 0
    return capsys.readouterr().out


def test_a_sweep_matches_the_local_run(tmp_path):
    local, cluster = tmp_path / "local", tmp_path / "cluster"
    finish(start(local, "2", "3", "4", *SMALL))
    finish(start(cluster, "2", "3", "4", *SMALL, "--slurm", "--time", "00:10:00", "--memory", "1G"))
    assert len(cell_files(cluster)) == 12
    assert stored_values(cluster) == stored_values(local)


def test_scancel_of_a_running_task(tmp_path, capsys):
    local, cluster = tmp_path / "local", tmp_path / "cluster"
    flags = [*SLOW, "--samples", "1000000", "--repetitions", "4"]
    finish(start(local, *flags))
    # Another job fills the node, so that no cell ends before the second run is waiting.
    filling = ["sbatch", "--parsable", "--exclusive", "--output=/dev/null", "--wrap=sleep 600"]
    other = subprocess.check_output(filling, text=True).strip()
    assert "submitted 4 cells" in finish(start(cluster, *flags, "--slurm", "--no-wait"))
    assert "0 done, 4 queued" in status(cluster, capsys)
    run = start(cluster, *flags, "--slurm")
    assert "submitted 0 cells" in next(line for line in run.stdout if "submitted" in line)
    subprocess.run(["scancel", other], check=True)

    job = max(file.read_text() for file in cluster.glob("results/*/*.job"))
    wait_for((cluster / f"results/slurm/{job}_0_log.out").exists)
    subprocess.run(["scancel", job], check=True)
    finish(run, code=1)
    report, finished = status(cluster, capsys), stamps(cluster)
    assert "3 done, 0 queued, 1 failed" in report
    assert f"job {job} ended without a result" in report

    assert "submitted 1 cells" in finish(start(cluster, *flags, "--slurm"))
    assert finished < stamps(cluster)
    assert stored_values(cluster) == stored_values(local)


def test_a_task_that_is_preempted_with_a_grace_time_is_requeued(tmp_path):
    def pair(n, dim, rng):
        # The sweep also tries the pair here, before it submits a job.
        if "SLURM_JOB_ID" in os.environ and not (tmp_path / "started").exists():
            (tmp_path / "started").touch()
            # Without a job's variables, as from a login node.
            plain = {k: v for k, v in os.environ.items() if k in ("PATH", "SLURM_CONF")}
            urgent = ["sbatch", "--exclusive", "--output=/dev/null", "--wrap=true"]
            subprocess.run(urgent, check=True, env=plain)
            time.sleep(200)
            raise RuntimeError("it was not preempted")
        return rng.normal(size=(2, n, dim))

    options = {"metrics": "f2_ipm", "samples": 20, "repetitions": 1}
    cluster = {"results": tmp_path / "results", "slurm": {"partition": "yielding"}}
    found = sweep(pair, [2], **options, **cluster)
    assert (tmp_path / "started").exists()
    assert str(found.rows) == str(sweep(pair, [2], **options).rows)


def test_a_refused_submission_is_a_clear_error(tmp_path):
    output = finish(start(tmp_path, "2", *SMALL, "--slurm", "--partition", "absent"), code=2)
    assert "invalid partition" in output.lower()

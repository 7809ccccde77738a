"""Clusters that the one-node Slurm cannot imitate, with stand-in commands and a stand-in clock."""

import errno
import json
import os
import sys
import types

import pytest

from commands import SMALL, cell_files, folders
from sepmetrics.experiments._cli import main
from sepmetrics.experiments._run import slurm as _slurm
from sepmetrics.experiments._run.source_hash import current_estimators
from sepmetrics.experiments._run.store import Store
from sepmetrics.experiments._run.worker import compute

COMMAND = r"""
import json, os, pathlib, re, sys
name, file = pathlib.Path(sys.argv[0]).name, pathlib.Path(sys.argv[0]).with_name("site.json")
site = json.loads(file.read_text())
cluster = name == "sbatch" and os.environ.get("SBATCH_CLUSTERS")
cluster = os.environ.get("SLURM_CLUSTERS") or cluster or "default"
if name == "sbatch":
    site["cluster"] = cluster
    script = pathlib.Path(sys.argv[-1]).read_text()
    array = re.search(r"--array=0-(\d+)", script)
    job = 100 + len(site["scripts"])
    tasks = [f"{job}_{i}" for i in range(int(array[1]) + 1)] if array else [str(job)]
    if len(site["jobs"]) + len(tasks) > site["limit"]:
        sys.exit(site["refusal"])
    site["jobs"] += tasks
    site["scripts"].append(script)
    site["variables"] = sorted(key for key in os.environ if key.startswith("SBATCH_"))
    site["inherited"] = sorted(key for key in os.environ if key.startswith("SLURM_"))
    print("Submitted batch job", job)
elif cluster != site["cluster"]:
    pass
elif name == "scancel":
    site["cancelled"] += sys.argv[1:]
    site["jobs"] = [job for job in site["jobs"] if job not in sys.argv]
elif site["silent"]:
    sys.exit("Socket timed out on send/recv operation")
elif "SQUEUE_STATES" not in os.environ:
    if cluster != "default":
        print(f"CLUSTER: {cluster}\n")
    print(*(f"{job} PENDING ({site['reason']})\n" for job in site["jobs"]), sep="", end="")
file.write_text(json.dumps(site))
"""
POLICY = "Job violates accounting/QOS policy (job submit limit, user's size and/or time limits)"


class Site:
    """Each pause takes 40 s, and from pause `starts_at` on it runs whatever is queued."""

    def __init__(self, path):
        self.path, self.file, self.pauses = path, path / "bin/site.json", 0
        self.starts_at, self.silent_at = 1, ()
        self.file.parent.mkdir()
        self.file.write_text("{}")
        self.set(jobs=[], scripts=[], cancelled=[], limit=99, reason="Priority", silent=False)
        for name in ("sbatch", "squeue", "scancel", "srun"):
            self.file.with_name(name).write_text(f"#!{sys.executable} -S{COMMAND}")
            self.file.with_name(name).chmod(0o755)

    def __getitem__(self, key):
        return json.loads(self.file.read_text())[key]

    def set(self, **changes):
        self.file.write_text(json.dumps(json.loads(self.file.read_text()) | changes))

    def pause(self, _):
        self.pauses += 1
        assert self.pauses < 30, "the run waits for ever"
        self.set(silent=self.pauses in self.silent_at)
        if self.pauses >= self.starts_at:
            store = Store(self.path / "results", current_estimators())
            for cell in store.last_request("ipm_separation"):
                if store.note(cell, ".job") in self["jobs"]:
                    compute(store, cell)
            self.set(jobs=[])

    def run(self, *arguments):
        return main(["reproduce", "2", *SMALL, "--slurm", *arguments, *folders(self.path)])


@pytest.fixture
def site(tmp_path, monkeypatch):
    site = Site(tmp_path)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    clock = types.SimpleNamespace(sleep=site.pause, monotonic=lambda: 40 * site.pauses)
    monkeypatch.setattr(_slurm, "time", clock)
    monkeypatch.setattr("sepmetrics.experiments._figures.render", lambda *_: "nothing")
    return site


@pytest.mark.parametrize(
    ("reason", "pauses"),
    [("InvalidAccount", 9), ("QOSMaxJobsPerUserLimit", 9), ("PartitionConfig", 2)],
)
def test_a_passing_reason_is_shown_and_waited_out(site, reason, pauses, capsys):
    site.set(reason=reason)
    site.starts_at = pauses
    assert site.run() == 0
    assert reason in capsys.readouterr().err
    assert not site["cancelled"]


@pytest.mark.parametrize(
    "reason",
    [
        *("QOSMaxMemoryPerJob", "AssocMaxMemPerJob", "MaxMemPerLimit", "QOSMinCpuNotSatisfied"),
        *("QOSNotAllowed", "AccountNotAllowed", "PartitionTimeLimit"),
    ],
)
def test_a_hopeless_job_is_cancelled_once_the_reason_has_lasted(site, reason, capsys):
    site.set(reason=reason)
    site.starts_at = 99
    assert site.run() == 1
    assert f"could never start, and was cancelled: PENDING ({reason})" in capsys.readouterr().err
    assert (len(site["cancelled"]), site.pauses) == (4, 3)


def test_the_users_variables_neither_hide_jobs_nor_beat_flags(site, monkeypatch, capsys):
    for name in (
        "SQUEUE_STATES",
        "SBATCH_ACCOUNT",
        "SBATCH_JOB_NAME",
        "SBATCH_TIMELIMIT",
        "SBATCH_QOS",
    ):
        monkeypatch.setenv(name, "theirs")
    monkeypatch.setenv("SBATCH_PARTITION", "theirs")
    for _ in range(2):
        assert site.run("--no-wait", "--account", "mine", "--time", "30") == 0
    assert (len(site["jobs"]), site["variables"]) == (4, ["SBATCH_PARTITION", "SBATCH_QOS"])
    assert "SBATCH_PARTITION=theirs applies" in capsys.readouterr().err
    assert "wckey" not in site["scripts"][0]
    assert os.environ["SBATCH_ACCOUNT"] == "theirs"


@pytest.mark.parametrize("refusal", [POLICY, f"AssocMaxSubmitJobLimit\n{POLICY}"])
@pytest.mark.slow
def test_what_fits_is_submitted_and_topped_up(site, refusal, capsys):
    site.set(limit=3, refusal=refusal)
    assert site.run("--no-wait") == 0
    assert "1 cells are over the site's limit" in capsys.readouterr().err
    assert len(site["jobs"]) == 3
    assert site.run("--repetitions", "5") == 0
    assert len(cell_files(site.path)) == 10


def test_a_policy_that_refuses_even_one_job_is_an_error(site, capsys):
    site.set(limit=0, refusal=POLICY)
    assert site.run() == 2
    assert POLICY in capsys.readouterr().err
    assert not list((site.path / "results/slurm").glob("*.pkl"))


def test_a_job_with_several_partitions_may_start_in_another(site):
    site.set(reason="PartitionTimeLimit")
    site.starts_at = 5
    assert site.run("--partition", "debug,short") == 0
    assert not site["cancelled"]


def test_a_parent_jobs_variables_are_hidden_and_memory_for_each_cpu_applies(site, monkeypatch):
    for name in ("SLURM_CONF", "SLURM_MEM_PER_CPU", "SLURM_JOB_ID", "SBATCH_MEM_PER_CPU"):
        monkeypatch.setenv(name, "100")
    assert site.run("--no-wait") == 0
    assert site["inherited"] == ["SLURM_CONF"]
    assert "--mem" not in site["scripts"][0]


@pytest.mark.parametrize(
    "variables",
    [
        {"SLURM_CLUSTERS": "chosen"},
        {"SBATCH_CLUSTERS": "chosen"},
        {"SLURM_CLUSTERS": "other", "SBATCH_CLUSTERS": "chosen"},
    ],
)
def test_jobs_are_followed_on_the_cluster_that_they_went_to(site, variables, monkeypatch):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    site.starts_at = 3
    assert site.run() == 0
    assert (site["cluster"], len(site["scripts"])) == ("chosen", 1)
    assert variables.items() <= os.environ.items()


def test_squeue_may_time_out(site):
    site.starts_at, site.silent_at = 4, (1, 2, 4)
    assert site.run() == 0
    assert len(site["scripts"]) == 1


def test_a_file_system_without_locks(site, monkeypatch, capsys):
    def unsupported(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr("fcntl.lockf", unsupported)
    assert site.run() == 0
    assert "has no file locks" in capsys.readouterr().err

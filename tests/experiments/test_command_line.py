import csv
import math
import os
import runpy
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from matplotlib.figure import Figure

import sepmetrics as sm
from commands import SMALL, cell_files, folders, stamps, stored_values
from sepmetrics.experiments._cli import main
from sepmetrics.experiments._run.progress import Progress
from sepmetrics.experiments._run.store import Store
from sepmetrics.experiments._run.worker import compute
from sepmetrics.experiments._studies import catalogue as _catalogue

SERIES = {
    "2": "f1_ipm f2_ipm f2_ipm_unbiased ratio ratio_unbiased f1_ipm_learned",
    "3": "f1_stein_learned f1_stein f2_stein f2_stein_unbiased ratio ratio_unbiased ratio_bound",
    "4": "f1_ipm f2_ipm f2_ipm_arcsine max_sliced sliced f2_ipm_baseline f2_ipm_arcsine_baseline "
    "sliced_baseline f1_ipm_learned max_sliced_learned",
}


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def reproduce(path, *arguments):
    return main(["reproduce", *arguments, "--jobs", "1", *folders(path)])


def table(path, name):
    return list(csv.DictReader((path / "out" / f"{name}.csv").read_text().splitlines()))


@pytest.mark.parametrize("figure", SERIES)
@pytest.mark.slow
def test_files_and_series(figure, tmp_path):
    assert reproduce(tmp_path, figure, *SMALL) == 0
    assert (tmp_path / f"out/figure{figure}.png").read_bytes().startswith(b"\x89PNG")
    assert (tmp_path / f"out/figure{figure}.pdf").read_bytes().startswith(b"%PDF")
    rows = table(tmp_path, f"figure{figure}")
    assert ",".join(rows[0]) == "dim,series,mean,min,max,standard_error,exact"
    expected = {(dim, series) for dim in "34" for series in SERIES[figure].split()}
    assert expected <= {(row["dim"], row["series"]) for row in rows}


def test_figures_without_cells(tmp_path):
    assert reproduce(tmp_path, "1", "separation") == 0
    densities = table(tmp_path, "figure1")
    assert all(float(row["mu"]) * float(row["nu"]) == 0 for row in densities)
    assert sum(float(row["mu"]) for row in densities) / 200 == pytest.approx(1, rel=0.01)
    last = {row["series"]: row for row in table(tmp_path, "separation") if row["dim"] == "200"}
    count = math.comb(399, 200) - math.comb(397, 198)
    assert float(last["ratio_ipm"]["mean"]) == float(f"{math.sqrt(count):.6g}")


@pytest.mark.parametrize("figure", "1234")
def test_a_script_is_the_command_for_its_figure(figure, monkeypatch):
    calls = []
    monkeypatch.setattr("sepmetrics.experiments.main", calls.append)
    monkeypatch.setattr(sys, "argv", ["script", "--jobs", "3"])
    with pytest.raises(SystemExit):
        runpy.run_path(
            Path(__file__).parents[2] / f"scripts/figure{figure}.py", run_name="__main__"
        )
    assert calls == [["reproduce", figure, "--jobs", "3"]]


@pytest.mark.slow
def test_a_rerun_computes_only_what_is_missing(tmp_path, capsys):
    reproduce(tmp_path, "2", *SMALL)
    first = stamps(tmp_path)
    reproduce(tmp_path, "2", *SMALL, "--repetitions", "3")
    assert "6 cells: 4 stored, 2 to compute" in capsys.readouterr().err
    assert first < stamps(tmp_path)


@pytest.mark.slow
def test_a_truncated_cell_is_named_set_aside_and_recomputed(tmp_path, capsys):
    reproduce(tmp_path, "2", *SMALL)
    expected, victim = stored_values(tmp_path), cell_files(tmp_path)[0]
    victim.write_text(remains := victim.read_text()[:90])
    assert reproduce(tmp_path, "2", *SMALL) == 0
    assert f"{victim} is damaged" in capsys.readouterr().err
    assert victim.with_suffix(".damaged").read_text() == remains
    assert stored_values(tmp_path) == expected


@pytest.mark.slow
def test_a_failed_cell_is_reported_drawn_as_missing_and_retried(tmp_path, capsys, monkeypatch):
    experiment, titles = _catalogue.EXPERIMENTS["2"], []

    def flaky(cell, rng):
        if cell.dim == 4 and cell.repetition == 1:
            raise MemoryError("no room")
        return experiment.measure(cell, rng)

    monkeypatch.setattr(Figure, "suptitle", lambda _, text, **style: titles.append(text))
    with monkeypatch.context() as patch:
        patch.setitem(_catalogue.BY_NAME, experiment.name, replace(experiment, measure=flaky))
        # A worker process would not see the patch.
        patch.setattr(
            "sepmetrics.experiments._cli.run_locally",
            lambda store, cells, _: [compute(store, cell) for cell in cells],
        )
        assert reproduce(tmp_path, "2", *SMALL) == 1
    assert titles == ["Incomplete: 1 of 4 cells are missing"]
    cell_files(tmp_path)[0].unlink()
    assert main(["status"]) == 0
    report = capsys.readouterr().out
    assert "Figure 2: 2 done, 0 queued, 1 failed, 1 missing" in report
    assert "dim=4 repetition=1: MemoryError: no room" in report
    assert main(["plot"]) == 0
    assert titles[-1] == "Incomplete: 2 of 4 cells are missing"
    assert reproduce(tmp_path, "2", *SMALL) == 0
    assert len(titles) == 2


def test_status_of_a_figure_without_cells(capsys):
    assert main(["status", "1"]) == 0
    assert "it has no cells" in capsys.readouterr().out


def test_plot_without_cells_fails(capsys):
    assert main(["plot", "2"]) == 1
    assert "none of its 60 cells" in capsys.readouterr().err


@pytest.mark.parametrize("flag", ["--results", "--out"])
def test_an_unwritable_folder_is_reported_before_any_work(flag, tmp_path, capsys):
    # Permissions do not stop root, but a file in the folder's path stops anyone.
    (tmp_path / "file").touch()
    assert main(["reproduce", "2", *SMALL, flag, "file/folder"]) == 2
    assert f"{flag} " in capsys.readouterr().err
    assert not cell_files(tmp_path)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("5", "FIGURE"),
        ("--preset huge", "--preset"),
        ("--dims 1", "--dims"),
        ("--samples 2.5", "--samples"),
        ("--features many", "--features"),
        ("--repetitions 0", "--repetitions"),
        ("--seed -1", "--seed"),
        ("--jobs 2 --slurm", "not allowed"),
        ("--partition debug", "--partition needs --slurm"),
        ("--time 2", "at least 3 minutes"),
        ("--memory 4", "with its unit"),
        ("2 --degree 3", "--degree 3 gives F1 = F2 = 0"),
        ("2 --activation 2 1 0", "this activation sees 1, 2, 3, 5, 7, 9"),
        ("2 --activation 1.5 1 0", "--activation: alpha must be an integer"),
        ("3 --activation 1 0 0", "this activation sees none"),
        ("3 --degree 4", "--degree 4"),
        ("--repetitions 1e9", "limited to 10,000"),
        ("1 --degree 1e6", "limited to 1,000"),
        ("2 --samples 1e12", "lower --samples"),
        ("3 --samples 1e12 --features 1", "lower --samples"),
        ("4 --samples 1e9", "lower --samples"),
    ],
)
def test_bad_arguments(arguments, message, tmp_path, capsys):
    with pytest.raises(SystemExit) as stop:
        sys.exit(main(["reproduce", *arguments.split()]))
    assert stop.value.code == 2
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_another_activation_has_its_own_cells_and_exact_values(tmp_path):
    reproduce(tmp_path, "2", *SMALL)
    reproduce(tmp_path, "2", *SMALL, "--activation", "1", "1", "-0")
    assert len(cell_files(tmp_path)) == 4
    assert reproduce(tmp_path, "2", "3", *SMALL, "--activation", "2", "1", "0.5") == 0
    assert main(["plot", *folders(tmp_path)]) == 0
    assert len(cell_files(tmp_path)) == 12
    exact = sm.pairs.LegendrePair(2, 3).f1_ipm(sm.Activation(2, 1, 0.5))
    assert table(tmp_path, "figure2")[0]["exact"] == f"{exact:.6g}"


def test_the_version_names_the_engine(capsys):
    with pytest.raises(SystemExit):
        main(["--version"])
    assert capsys.readouterr().out.startswith(
        (f"sepmetrics {sm.__version__} (compiled", f"sepmetrics {sm.__version__} (BLAS")
    )


@pytest.mark.slow
def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    assert main(["reproduce", "2", *SMALL, "--results=~/results", "--out=~/out"]) == 0
    assert [path.name for path in tmp_path.iterdir()] == ["home"]


@pytest.mark.slow
def test_a_reader_that_stops_early_is_no_error():
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "sepmetrics", "status"]
    done = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (0, b"")


def test_progress_goes_by_cost(tmp_path):
    cells = _catalogue.EXPERIMENTS["4"].cells(repetitions=1)
    progress = Progress(Store(tmp_path, {}), cells, shown=True)
    with progress.bar:
        progress.show(cells[:-1])
        assert progress.bar.n > progress.bar.total / 2

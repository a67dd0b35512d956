"""The examples, and the peers that the benchmarks set us beside."""

import json
import runpy
import sys

import figure1
import gam
import kkt
import numpy as np
import pytest
import svm
import table2
import table3
from scipy.special import expit

import netdesign


@pytest.fixture
def example(monkeypatch, capsys):
    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_module(name, run_name="__main__")
        return capsys.readouterr().out

    return run


@pytest.fixture
def clouds(tmp_path):
    """Two Gaussian clouds, on which the best rule scores 0.84."""
    rng = np.random.default_rng(1)
    labels = rng.choice([1, 2], 900)
    features = (rng.normal(size=(900, 3)) + np.outer(2 * labels - 3, [0.6, 0.8, 0])) * [1, 50, 1] + 7
    lines = [
        f"{label} " + " ".join(f"{i}:{value}" for i, value in enumerate(row, 1))
        for label, row in zip(labels, features, strict=True)
    ]
    (tmp_path / "clouds.txt").write_text("\r\n".join(lines))
    return tmp_path / "clouds.txt"


def test_figure_1(example, tmp_path):
    xs = np.array([0.1, 1, 2.5])
    assert np.array(figure1.curves(xs)) == pytest.approx(np.array([xs**2, 2 * xs, -4 * xs]), abs=1e-6)
    example("figure1", "--out", tmp_path / "figure.png")
    assert (tmp_path / "figure.png").read_bytes().startswith(b"\x89PNG")


def test_the_toy_has_its_four_minima(example):
    found = [(float(words[2]), float(words[5])) for words in map(str.split, example("toy").splitlines())]
    assert np.array(found) == pytest.approx(
        np.array([(0.14889, 2.968499), (0.98622, 1.721879), (2.01973, 2.156115), (2.99077, 2.445735)]), abs=1e-3
    )


def test_the_sound_svm_matches_linear_svc_and_the_papers_form_leaves_y_g_idle(example, clouds):
    splits = [svm.split(*svm.read_libsvm(clouds), seed) for seed in range(2)]
    peer = np.mean(
        [
            svm.accuracy(training, test, table2.by_linear_svc(training, validation, 0)[0])
            for training, validation, test in splits
        ]
    )
    sound, paper = (
        json.loads(example("svm", clouds, "--splits", 2, "--json", "--form", form)) for form in ("sound", "paper")
    )
    assert sound["accuracy"] == pytest.approx(peer, abs=0.015)
    assert paper["accuracy"] < 0.6 < 0.78 < paper["accuracy_y_F"]
    assert svm.accuracy(*splits[0][::2], table2.by_lv_hba(*splits[0][:2], 0)[1]) > 0.78


def test_a_bad_libsvm_file(clouds):
    clouds.write_text("1 1:2\n-1 1:x\n")
    with pytest.raises(netdesign.InputError, match="line 2, field 2: '1:x'"):
        svm.read_libsvm(clouds)


def test_gams_gradient_is_the_losss(clouds):
    training, validation, _ = svm.split(*svm.read_libsvm(clouds), 0)
    c, direction = np.full(len(training), -4.0), np.random.default_rng(0).normal(size=len(training))
    u, gradient = gam.hypergradient(training, validation, c, np.zeros(4))
    ahead, behind = (
        np.exp(1 - validation @ gam.hypergradient(training, validation, c + h * direction, u)[0]).sum()
        for h in (1e-6, -1e-6)
    )
    assert gradient @ direction == pytest.approx((ahead - behind) / 2e-6, rel=1e-4)


def test_the_peers_solve_the_same_design_problem():
    scenario = netdesign.load("paper-3node")
    ends = [run[-1][1] for run in kkt.Program(scenario).runs(range(len(kkt.PENALTIES)))]
    best = max(netdesign.evaluate(scenario, plan, sensitivity=False).utility for plan in ends)
    assert best == pytest.approx(2 * expit(2), rel=1e-4)
    problem, x, y = table3.paper_form(scenario)
    lower = netdesign.bilevel.solve_lower(problem, x / 2 + 0.01, y, tolerance=1e-4)
    assert -problem.f.value(x / 2 + 0.01, lower.y) == pytest.approx(
        netdesign.evaluate(scenario, x / 2 + 0.01).utility, abs=0.02
    )

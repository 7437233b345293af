"""Installing the committed tree as users do. It downloads the dependencies."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.slow
@pytest.mark.parametrize("way", ["wheel", "git"])
def test_a_clean_install_runs_and_leaves_nothing_behind(tmp_path, way):
    def run(program, *arguments, check=True):
        environment = {"HOME": str(home), "PATH": "/usr/bin:/bin"} if program != "pip" else None
        line = [tmp_path / "venv/bin" / program, *arguments]
        done = subprocess.run(line, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert not (check and done.returncode), done.stderr
        return done.stdout if check else done.stderr

    (home := tmp_path / "home").mkdir()
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    source = f"git+{ROOT.as_uri()}"
    if way == "wheel":
        run("pip", "wheel", "--no-deps", source)
        (source,) = tmp_path.glob("*.whl")
    run("pip", "install", source)
    assert not {"scikit-learn", "skl2onnx", "torch"} & {
        one["name"] for one in json.loads(run("pip", "list", "--format=json"))
    }
    assert "Truth:" in run("seedscope", "demo")
    summary = json.loads(run("seedscope", "germinate", "seedscope-demo/photos", "--out", "again", "--json"))
    assert [dish["seeds"] for dish in summary["dishes"]] == [20] * 6
    for command in (["fit", "again", "--out", "m.onnx"], ["evaluate", "m.onnx", "again"], ["sync"]):
        assert "pip install '.[trainer]'" in run("seedscope-trainer", *command, check=False)
    # onnxruntime's telemetry would have made a device id here.
    assert not list(home.iterdir())
    summary = json.loads(run("seedscope", "sort", "--simulate", "--seconds", "1", "--out", "sorted", "--json"))
    assert summary["logged"] > 50

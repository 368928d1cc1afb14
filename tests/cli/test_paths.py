"""Paths that the system refuses give a message, whatever the command."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions")

MODEL = Path(__file__).parents[1] / "fixtures" / "classifier-1.safetensors"
OUTPUTS = [
    "fit t.csv --target y -o {}",
    "predict m t.csv -o {}",
    "export m --onnx {}",
    "link t.csv -o {}",
    "label t.csv --labels {}",
]
OTHERS = [
    "fit {} --target y -o m",
    "predict {} t.csv -o old.csv",
    "predict m {} -o old.csv",
    "export {} --onnx old.csv",
    "verify {}",
    "link {} -o old.csv",
    "link t.csv --labels {} -o old.csv",
    "label {} --labels old.csv",
    "sweep {}",
    "sweep study.toml -o {}",
    "reproduce -o {}",
]


@pytest.fixture(autouse=True)
def files(run):
    shutil.copy(MODEL, "m")
    Path("t.csv").write_text("id,name,y\n1,Al,0\n2,Bo,1\n")
    Path("old.csv").write_text("left_id,right_id,match\n")
    Path("study.toml").write_text("n = 3\n")
    Path("loop").symlink_to("loop")


@pytest.mark.parametrize("command", OUTPUTS + OTHERS)
@pytest.mark.parametrize("path", ["x" * 300, "loop", "t.csv/x"], ids=["long", "loop", "in-a-file"])
def test_an_impossible_path_is_named(run, command, path):
    assert path in run(*command.format(path).split(), status=2).err


@pytest.mark.parametrize("command", OUTPUTS + OTHERS)
def test_a_closed_folder_is_named(run, command, monkeypatch):
    # Root may enter any folder, so it runs the command as nobody, once all is imported.
    run(*command.format("loop").split(), status=2)
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(".", folder, symlinks=True, dirs_exist_ok=True)
        monkeypatch.chdir(folder)
        Path().chmod(0o777)
        Path("closed").mkdir(0)
        user = os.geteuid()
        os.seteuid(user or 65534)
        try:
            message = run(*command.format("closed/x").split(), status=2).err
        finally:
            os.seteuid(user)
            Path("closed").rmdir()
    assert "closed/x" in message


@pytest.mark.parametrize("command", OUTPUTS)
def test_a_read_only_output_is_refused_and_kept(run, command):
    Path("kept").write_text("mine")
    Path("kept").chmod(0o444)
    assert "kept, as it is read-only" in run(*command.format("kept").split(), status=2).err
    assert Path("kept").read_text() == "mine"

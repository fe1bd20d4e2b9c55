import shutil

import pytest
from click.testing import CliRunner

from fwpy.cli import program


@pytest.fixture
def work(tmp_path, examples, monkeypatch):
    """A copy of the examples, as the current folder."""
    monkeypatch.chdir(shutil.copytree(examples, tmp_path / "work"))
    return tmp_path / "work"


@pytest.fixture
def call():
    """Run a command, check its exit status, and give all that it printed."""

    def run(command, *more, status=0):
        words = [*command.split(), *map(str, more)]
        result = CliRunner().invoke(program, words, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    return run

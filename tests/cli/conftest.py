import pytest

from fairseq_coref.cli import main


@pytest.fixture
def run_here(tmp_path, monkeypatch, capsys):
    """Runs a command line in this process and in `tmp_path`. It gives the output, or the errors if it `fails`."""
    monkeypatch.chdir(tmp_path)

    def run(command, fails=False):
        assert main(command.split()) == int(fails)
        printed = capsys.readouterr()
        return printed.err if fails else printed.out

    return run

"""A program's arguments go after `--`."""

import pytest

from course.cli import main


@pytest.mark.parametrize("command", ["run", "profile"])
@pytest.mark.parametrize("word", ["1024", "0.5", "fast", "other.cu"])
def test_a_word_that_is_no_file_gets_a_hint(command, word, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "main.cu").write_text("int main() {}")
    assert main([command, "main.cu", word]) == 2
    error = " ".join(capfd.readouterr().err.split())
    assert word in error and (f"main.cu -- {word}" in error) == (word != "other.cu")

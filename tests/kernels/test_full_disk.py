"""A write that fails says so, and leaves what was there."""

import subprocess
import sys

import pytest

pytest.importorskip("resource")
CAPPED = """
import resource, howalike.cli
resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
howalike.cli.main()
"""


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx", "out.parquet", "out.jsonl", "-"])
def test_an_output_past_the_room_for_it(name, tmp_path, file, howalike):
    source = file("in.csv", "name,id", *(f"a,{n**9 % 10**12}" for n in range(3000)))
    command = ["dedupe", source, "--column", "name", "--metric", "levenshtein", "--max-distance", "1"]
    assert howalike(*command).code == 0  # so that the kernels are stored
    file(name, "old")
    with (tmp_path / "shown").open("wb") as shown:
        done = subprocess.run(
            [sys.executable, "-u", "-B", "-c", CAPPED, *command, "-o", name],
            stdout=shown,
            stderr=subprocess.PIPE,
            text=True,
        )
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    assert "File too large" in done.stderr
    assert (tmp_path / name).read_text() == "old\n"
    assert {path.name for path in tmp_path.iterdir()} == {source, name, "shown"}

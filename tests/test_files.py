import csv
import os

import pytest

from fuzzyrepro._files import csv_bytes, write_atomically


def test_a_full_disk_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    path = tmp_path / "m.json"
    write_atomically(path, b"old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"No space left.*m\.json"):
        write_atomically(path, b"new")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


def test_a_private_file_stays_private(tmp_path):
    path = tmp_path / "m.json"
    path.touch(0o600)
    mode = path.stat().st_mode
    write_atomically(path, b"new")
    assert (path.stat().st_mode, path.read_bytes()) == (mode, b"new")


def cells(header, rows):
    return list(csv.reader(csv_bytes(header, rows).decode().splitlines()))


def test_formulas_become_text_and_numbers_stay():
    for formula in ("=A1", "+A1", "-1+A1", "@SUM(A1)", "\t=A1"):
        assert cells([formula], [[formula]]) == [[f"'{formula}"]] * 2
    for harmless in (-1, -2.5e-07, "+", "-", "a=b", "-3,5"):
        assert cells([harmless], [[harmless]]) == [[str(harmless)]] * 2


def test_a_missing_value_is_an_empty_cell():
    assert csv_bytes("abc", [[None, float("nan"), "nan"]]) == b"a,b,c\n,,nan\n"

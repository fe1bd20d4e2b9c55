"""Datasets that are folders."""

import numpy as np
import pytest
from PIL import Image

import fwpy

TABLE = "path,label,mask\nimages/1.png,Sara,masks/1.png\nimages/2.png,Ali,\n"


def make(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(exist_ok=True)
        Image.fromarray(np.eye(8) > 0).save(folder / name, "PNG")


def named(caplog, folder):
    return sorted(record.args[0].relative_to(folder).as_posix() for record in caplog.records)


@pytest.mark.parametrize("name", ["manifest.csv", "Manifest.CSV", "manifest.txt"])
def test_a_folder_is_read_through_its_manifest(tmp_path, caplog, name):
    make(tmp_path, "images/1.png", "images/2.png", "images/3.png", "masks/1.png")
    (tmp_path / name).write_text(TABLE)
    assert [sample.label for sample in fwpy.read_dataset(tmp_path)] == ["Sara", "Ali"]
    assert named(caplog, tmp_path) == ["images/3.png"]


def test_a_table_of_another_name_keeps_everyone_from_being_called_images(tmp_path):
    make(tmp_path, "images/1.png", "images/2.png")
    (tmp_path / "labels.csv").write_text(TABLE)
    with pytest.raises(fwpy.InputError, match=r"labels\.csv"):
        fwpy.read_dataset(tmp_path)


def test_what_looks_like_a_page_and_is_not_used_is_named(tmp_path, caplog):
    make(tmp_path, "a/1.png", "a/.2.png", "a/._1.png", "loose.png", ".thumbnails/1.png")
    for name in ("a/book.djvu", "a/notes.txt", "manifest.txt"):
        (tmp_path / name).write_text("Box 12")
    assert [sample.label for sample in fwpy.read_dataset(tmp_path)] == ["a"]
    assert named(caplog, tmp_path) == ["a/.2.png", "a/book.djvu", "loose.png"]

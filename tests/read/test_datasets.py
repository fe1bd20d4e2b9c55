import csv

import numpy as np
import pytest
from PIL import Image

import fwpy
from fwpy.write.files import replacing
from fwpy.write.tables import write_csv

CLEAN = "path,label\na/1.png,علی\nb/1.png,007\n"


@pytest.fixture
def folder(tmp_path):
    for name in "ab":
        (tmp_path / name).mkdir()
        Image.fromarray(np.eye(8) > 0).save(tmp_path / name / "1.png")
    return tmp_path


def read(folder, text, encoding="utf-8", **options):
    (folder / "list.csv").write_bytes(text.encode(encoding))
    return [
        (sample.image.relative_to(folder).as_posix(), sample.label)
        for sample in fwpy.read_dataset(folder / "list.csv", **options)
    ]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("path,label", " Path , LABEL"),
        CLEAN.replace("\n", "\n\n,\n"),
        "Scans, second box\n\n" + CLEAN,
        CLEAN.replace("علی", "\u200fعلي "),
        CLEAN.replace("/", "\\"),
    ],
)
def test_manifests_as_spreadsheets_save_them(folder, text):
    assert read(folder, text) == [("a/1.png", "علی"), ("b/1.png", "007")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a/1.png,x\n", "no header"),
        ("path,x,y\na,b,c", "--label"),
        (CLEAN + "a,b,c", "line 4: more cells"),
        (CLEAN + '"a,b\nc,d', "quotes"),
        ("path,label,Label\n", "twice"),
    ],
)
def test_an_ambiguous_manifest_is_explained(folder, text, cause):
    with pytest.raises(fwpy.InputError, match=cause):
        read(folder, text)


def test_other_encodings_are_explained(folder):
    with pytest.raises(fwpy.InputError, match="UTF-8"):
        read(folder, CLEAN, "utf-16-le")


def test_the_label_column_can_be_chosen(folder):
    assert read(folder, "path,label,Group\na/1.png,x,y", label="group") == [("a/1.png", "y")]


def test_stray_files_are_passed_over(folder):
    for name in (".DS_Store", "._1.png", "Thumbs.db", "notes.txt"):
        (folder / "a" / name).write_text("BMW, P1 and %PDF- notes")
    assert [sample.label for sample in fwpy.read_dataset(folder)] == ["a", "b"]


def test_csv_output_is_never_a_formula_and_reads_back(folder):
    write_csv(folder / "out.csv", ["path", "label"], [{"path": "a/1.png", "label": "=1+1"}])
    _, row = csv.reader((folder / "out.csv").read_text("utf-8-sig").splitlines())
    assert row[1] == "'=1+1"
    assert fwpy.read_dataset(folder / "out.csv")[0].label == "=1+1"


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "out").write_text("old")
    with pytest.raises(KeyError), replacing(tmp_path / "out") as draft:
        draft.write_text("half")
        raise KeyError
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_batch_takes_any_function_to_other_processes():
    outcomes = fwpy.process_pages(
        lambda sample: sample.read().pixels.shape, [np.eye(3), b"", np.eye(2)], n_jobs=2
    )
    assert [(o.result, type(o.error).__name__) for o in outcomes] == [
        ((3, 3), "NoneType"),
        (None, "ImageError"),
        ((2, 2), "NoneType"),
    ]

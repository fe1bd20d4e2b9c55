import datetime

import openpyxl
import pytest
from openpyxl.styles import Font

import fwpy

ROWS = [["فهرست"], [], ["مسیر", "نویسنده", "dpi"], ["a.png", "علی", 300], ["b.png", 12, ""]]


def read(path):
    return [(sample.image.name, sample.label, sample.dpi) for sample in fwpy.read_dataset(path)]


def workbook(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


@pytest.mark.parametrize("separator", "؛،\t")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_text_as_persian_windows_saves_it(tmp_path, separator, encoding):
    text = "\ufeff" + "".join(separator.join(map(str, row)) + "\r\n" for row in ROWS)
    (tmp_path / "m.txt").write_bytes(text.encode(encoding))
    assert read(tmp_path / "m.txt") == [("a.png", "علی", 300), ("b.png", "12", None)]


def test_persian_signs_in_numbers(tmp_path):
    (tmp_path / "m.csv").write_text("path؛label؛dpi؛box\na.png؛x؛۲٫۰۰۵E+02؛۱،۲،۳۰،۴۰", "utf-8")
    (sample,) = fwpy.read_dataset(tmp_path / "m.csv")
    assert (sample.dpi, sample.region.tolist()) == (200.5, [1, 2, 30, 40])


def test_a_workbook_gives_what_it_shows(tmp_path):
    more = [["c.png", 7], ["d.png", "رضا"], ["e.png"], ["f.png", datetime.date(2020, 1, 2)]]
    book = workbook(ROWS + more)
    book.active["B6"].number_format = "000"
    book.active.merge_cells("B7:B8")
    book.active["XFD100000"].font = Font(bold=True)
    book.create_sheet("notes", 0).append(["nothing here"])
    book.save(tmp_path / "m.xlsx")
    found = read(tmp_path / "m.xlsx")
    assert found[0] == ("a.png", "علی", 300)
    assert [label for _, label, _ in found[1:]] == ["12", "007", "رضا", "رضا", "2020-01-02"]


def test_workbooks_that_cannot_be_read_say_why(tmp_path):
    path = tmp_path / "m.xlsx"
    workbook([["path", "label"], ["a.png", "=LEFT(A2,1)"]]).save(path)
    whole = path.read_bytes()
    for content, cause in [(whole, "B2"), (whole[:900], "damaged"), (b"\xd0\xcf\x11\xe0", "old")]:
        path.write_bytes(content)
        with pytest.raises(fwpy.InputError, match=cause):
            fwpy.read_dataset(path)

"""The OCR-D processor, on workspaces that OCR-D's own code makes and validates."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from lxml import etree
from PIL import Image

import fwpy

ocrd = pytest.importorskip("ocrd")

from ocrd_models import ocrd_page  # noqa: E402
from ocrd_utils import (  # noqa: E402
    MIMETYPE_PAGE,
    config,
    points_from_polygon,
    polygon_from_bbox,
)
from ocrd_validators import OcrdToolValidator, WorkspaceValidator, XsdPageValidator  # noqa: E402

from fwpy.ocr.processor import FontProcessor  # noqa: E402

# What scripts/make_examples.py drew: a heading and a line of the body.
BOXES = [(460, 120, 1555, 225), (200, 262, 1558, 335)]
TRUTH = [("Titr", "true", 20), ("Nazanin", "false", 14)]
COMMAND = [sys.executable, "-c", "from fwpy.cli.ocrd import main; main()"]
EMPTY = """<PcGts xmlns="http://schema.primaresearch.org/PAGE/gts/pagecontent/2019-07-15"
pcGtsId="seg">
<Metadata><Creator>test</Creator>
<Created>2020-01-01T00:00:00</Created><LastChange>2020-01-01T00:00:00</LastChange></Metadata>
<Page imageFilename="IMG/{}" imageWidth="{}" imageHeight="{}"/></PcGts>"""


@pytest.fixture(autouse=True)
def no_page_is_skipped(monkeypatch):
    monkeypatch.setenv("OCRD_MISSING_OUTPUT", "ABORT")
    yield
    config.reset_defaults()


@pytest.fixture(scope="module")
def scan(examples):
    return Image.open(examples / "page.png").convert("L")


class Book:
    """A workspace of one page, built up as OCR-D's other processors would."""

    def __init__(self, folder, image, name="page.png", **saving):
        self.folder = folder
        self.workspace = ocrd.Resolver().workspace_from_nothing(str(folder))
        self.workspace.mets.unique_identifier = "book"
        self.add_image(image, "IMG", name, **saving or {"dpi": (300, 300)})
        self.pcgts = ocrd_page.parseString(EMPTY.format(name, *image.size).encode(), silence=True)
        self.page = self.pcgts.get_Page()

    def add_image(self, image, group, name, **saving):
        (self.folder / group).mkdir(exist_ok=True)
        image.save(self.folder / group / name, **saving)
        kind = Image.MIME[Image.registered_extensions()[Path(name).suffix]]
        self._add(group, Path(name).stem, name, kind)

    def derive(self, holder, image, features):
        name = f"derived{len(list(self.folder.glob('DERIVED/*')))}.png"
        self.add_image(image, "DERIVED", name)
        derived = ocrd_page.AlternativeImageType(filename=f"DERIVED/{name}", comments=features)
        holder.add_AlternativeImage(derived)

    def add_lines(self, to_original=lambda polygon: polygon):
        def outline(box):
            corners = to_original(np.array(polygon_from_bbox(*box)))
            return ocrd_page.CoordsType(points=points_from_polygon(corners))

        region = ocrd_page.TextRegionType(id="region", Coords=outline((180, 100, 1580, 350)))
        for number, box in enumerate(BOXES):
            region.add_TextLine(ocrd_page.TextLineType(id=f"line{number}", Coords=outline(box)))
        word = ocrd_page.WordType(id="word", Coords=outline((1380, 266, 1552, 331)))
        word.add_TextEquiv(ocrd_page.TextEquivType(Unicode="<هر> & قلم"))
        word.set_TextStyle(ocrd_page.TextStyleType(bold=True, underlined=True))
        region.get_TextLine()[1].add_Word(word)
        self.page.add_TextRegion(region)
        return region

    def save(self):
        self._add("SEG", "seg", "seg.xml", MIMETYPE_PAGE, content=ocrd_page.to_xml(self.pcgts))
        self.workspace.save_mets()

    def run(self, **parameter):
        self.save()
        ocrd.run_processor(
            FontProcessor,
            workspace=self.workspace,
            input_file_grp="SEG",
            output_file_grp="FONT",
            parameter=parameter,
        )
        return self.output()

    def output(self):
        (path,) = (self.folder / "FONT").iterdir()
        report = XsdPageValidator.validate(path)
        assert report.is_valid, report.errors
        return etree.parse(path)

    def _add(self, group, file_id, name, kind, **more):
        self.workspace.add_file(
            group,
            file_id=file_id,
            page_id="P1",
            mimetype=kind,
            local_filename=f"{group}/{name}",
            **more,
        )


def assert_right_styles(output):
    styles = output.findall(".//{*}TextLine/{*}TextStyle")
    found = [(one.get("fontFamily"), one.get("bold"), float(one.get("fontSize"))) for one in styles]
    assert found == [(family, bold, pytest.approx(size, rel=0.08)) for family, bold, size in TRUTH]


def blank(image):
    return Image.new("L", image.size, 255)


def test_the_tool_description_is_valid():
    tool = json.loads(Path(fwpy.__file__).with_name("ocrd-tool.json").read_text())
    report = OcrdToolValidator.validate(tool)
    assert report.is_valid, report.errors
    assert tool["version"] == fwpy.__version__


def test_the_command_leaves_a_valid_workspace(scan, tmp_path):
    book = Book(tmp_path, scan)
    book.add_lines()
    book.save()
    subprocess.run([*COMMAND, "-I", "SEG", "-O", "FONT"], cwd=tmp_path, check=True)
    output = book.output()
    assert_right_styles(output)
    word = output.find(".//{*}Word")
    assert word.findtext("{*}TextEquiv/{*}Unicode") == "<هر> & قلم"
    style = word.find("{*}TextStyle").attrib
    assert (style["fontFamily"], style["bold"], style["underlined"]) == ("Nazanin", "false", "true")
    assert output.find(".//{*}MetadataItem").get("value") == "ocrd-fwpy-font"
    report = WorkspaceValidator.validate(ocrd.Resolver(), str(tmp_path / "mets.xml"))
    assert report.errors == []


@pytest.mark.parametrize("stored", [True, False])
@pytest.mark.parametrize("degrees", [3, 88, 180])
def test_a_cropped_and_turned_page(scan, tmp_path, degrees, stored):
    """Where a derived image is stored, only it shows the text."""
    sheet = Image.new("L", (scan.width + 600, scan.height + 400), 255)
    sheet.paste(scan, (300, 200))
    original = sheet.rotate(degrees, Image.BICUBIC, expand=True, fillcolor=255)
    cosine, sine = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))

    def to_original(polygon):
        centred = polygon - np.divide(scan.size, 2)
        return centred @ [[cosine, -sine], [sine, cosine]] + np.divide(original.size, 2)

    book = Book(tmp_path, blank(original) if stored else original)
    border = points_from_polygon(to_original(np.array(polygon_from_bbox(0, 0, *scan.size))))
    book.page.set_Border(ocrd_page.BorderType(Coords=ocrd_page.CoordsType(points=border)))
    book.page.set_orientation(degrees)
    book.add_lines(to_original)
    if stored:
        frame, coordinates, _ = book.workspace.image_from_page(book.page, "P1")
        derived = blank(frame)
        derived.paste(scan, ((frame.width - scan.width) // 2, (frame.height - scan.height) // 2))
        book.derive(book.page, derived, coordinates["features"])
    assert_right_styles(book.run())


@pytest.mark.parametrize("level", ["region", "line"])
def test_a_segment_is_read_on_its_own_image(scan, tmp_path, level):
    book = Book(tmp_path, blank(scan))
    region = book.add_lines()
    own = {
        "region": [(region, (180, 100, 1580, 350))],
        "line": zip(region.TextLine, BOXES, strict=True),
    }
    for segment, box in own[level]:
        book.derive(segment, scan.crop(box), "despeckled")
        book.derive(segment, blank(scan.crop(box)), "despeckled,binarized")
    assert_right_styles(book.run())


def test_a_region_that_is_upside_down(scan, tmp_path):
    page = scan.copy()
    box = (180, 100, 1580, 345)
    page.paste(scan.crop(box).rotate(180), box)
    book = Book(tmp_path, page)
    book.add_lines(lambda polygon: np.add(box[:2], box[2:]) - polygon).set_orientation(180)
    assert_right_styles(book.run())


def test_grey_is_preferred_to_a_binarised_image(scan, tmp_path):
    book = Book(tmp_path, scan)
    book.add_lines()
    book.derive(book.page, blank(scan), "binarized")
    assert_right_styles(book.run())


@pytest.mark.parametrize(
    ("features", "parameter"), [("binarized,dewarped", {}), ("binarized", {"feature_filter": ""})]
)
def test_a_binarised_image_is_used_if_dewarped_or_asked_for(scan, tmp_path, features, parameter):
    book = Book(tmp_path, blank(scan))
    book.add_lines()
    book.derive(book.page, scan.point(lambda grey: 255 * (grey > 150)).convert("1"), features)
    assert_right_styles(book.run(**parameter))


def test_sizes_from_a_resolution_by_the_centimetre(scan, tmp_path):
    book = Book(tmp_path, scan, "page.tif", resolution=300 / 2.54, resolution_unit=3)
    book.add_lines()
    assert_right_styles(book.run())


def test_a_model_file_and_a_given_resolution(scan, examples, tmp_path):
    model = fwpy.FontRecognizer().fit(sorted((examples / "fonts/Nazanin").iterdir()), "House <1>")
    model.save(tmp_path / "house.db")
    book = Book(tmp_path, scan, dpi=(600, 600))
    book.add_lines()
    output = book.run(model=str(tmp_path / "house.db"), dpi=300)
    style = output.findall(".//{*}TextLine/{*}TextStyle")[1]
    assert style.get("fontFamily") == "House <1>"
    assert float(style.get("fontSize")) == pytest.approx(14, rel=0.15)


def test_an_image_without_lines_gets_the_font_of_the_page(scan, tmp_path):
    book = Book(tmp_path, scan)
    ocrd.run_processor(
        FontProcessor,
        workspace=book.workspace,
        input_file_grp="IMG",
        output_file_grp="FONT",
        parameter={},
    )
    assert book.output().find("{*}Page/{*}TextStyle").get("fontFamily") == "Nazanin"


def test_an_unknown_font_stops_the_run_at_once():
    with pytest.raises(fwpy.InputError, match="Nowhere"):
        FontProcessor(None, parameter={"among": "Zar, Nowhere"})

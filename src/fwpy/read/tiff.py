"""Which images of a TIFF are its pages, and each of them opened without passing the others.

Pillow reaches an image through every one before it, and carries their facts over.
"""

import io
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO, Any

from PIL import TiffImagePlugin
from PIL.ExifTags import Base as Tag

from fwpy.errors import ImageError
from fwpy.read.pixels import own_limit

_REDUCED, _PAGE, _MASK = 1, 2, 4  # bits of NewSubfileType
_OLD_REDUCED = 2  # SubfileType
_MASK_PHOTOMETRIC = 4
_PLANAR = 2
_THUMBNAIL_SIDE = 320  # pixels
_INTEGERS = {1: "B", 3: "H", 4: "I", 13: "I", 16: "Q", 18: "Q"}  # by TIFF's number of the type
_TYPE_BYTES = dict(enumerate((1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8), 1)) | {16: 8, 17: 8}
_BYTE_COUNTS = {Tag.StripOffsets: Tag.StripByteCounts, Tag.TileOffsets: Tag.TileByteCounts}
_OLD_JPEG = 6  # a compression whose tags point all over the file
_MOST_ENTRIES = 65_535
_WANTED = {
    Tag.NewSubfileType, Tag.SubfileType, Tag.ImageWidth, Tag.ImageLength, Tag.SubIFDs,
    Tag.PhotometricInterpretation, Tag.SamplesPerPixel, Tag.PlanarConfiguration,
}  # fmt: skip


@dataclass(frozen=True)
class _Directory:
    offset: int
    values: dict[int, tuple[int, ...]]
    places: dict[int, int]  # where in the file each tag's value lies
    following: int

    def value(self, tag: int, default: int = 0) -> int:
        return (self.values.get(tag) or (default,))[0]

    @property
    def size(self) -> tuple[int, int]:
        return self.value(Tag.ImageWidth), self.value(Tag.ImageLength)

    @property
    def is_mask(self) -> bool:
        flagged = bool(self.value(Tag.NewSubfileType) & _MASK)
        return flagged or self.value(Tag.PhotometricInterpretation) == _MASK_PHOTOMETRIC

    @property
    def is_reduced(self) -> bool:
        flagged = bool(self.value(Tag.NewSubfileType) & _REDUCED)
        return flagged or self.value(Tag.SubfileType) == _OLD_REDUCED

    def previews(self, other: "_Directory") -> bool:
        """Whether this is a thumbnail of the other image, though it is not flagged as one."""
        width, height = self.size
        full_width, full_height = other.size
        if self.value(Tag.NewSubfileType) & _PAGE or not 0 < max(self.size) <= _THUMBNAIL_SIDE:
            return False
        same_shape = abs(width * full_height - height * full_width) <= max(other.size)
        return same_shape and full_width >= 4 * width


class _Structure:
    """The directories of a TIFF or a BigTIFF, with the few tags that say what each image is."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.order = "<" if self._bytes(0, 2) == b"II" else ">"
        big = b"+" in self._bytes(2, 2)
        self.pointer = struct.Struct(self.order + ("Q" if big else "I"))
        self._count = struct.Struct(self.order + ("Q" if big else "H"))
        self._entry = struct.Struct(self.order + ("HHQ8s" if big else "HHI4s"))
        (self.first,) = self.pointer.unpack(self._bytes(self.pointer.size, self.pointer.size))

    def chain(self) -> Iterator[_Directory]:
        offset = self.first
        seen = set()
        while offset and offset not in seen:
            seen.add(offset)
            directory = self.directory(offset)
            yield directory
            offset = directory.following

    def directory(self, offset: int) -> _Directory:
        """One that is cut off counts as an image, so that reading it reports the damage."""
        values, places = {}, {}
        try:
            entries = self._entries(offset)
            start = offset + self._count.size
            length = len(entries) * self._entry.size
            for index, (tag, kind, number, held) in enumerate(entries, 1):
                if tag in _WANTED and kind in _INTEGERS:
                    values[tag] = self._integers(kind, min(number, 64), held)
                    places[tag] = start + index * self._entry.size - self.pointer.size
            (following,) = self.pointer.unpack(self._bytes(start + length, self.pointer.size))
        except (struct.error, OverflowError, ValueError, OSError):
            following = 0
        return _Directory(offset, values, places, following)

    def alone(self, offset: int, tags: Any, pieces: int) -> bytes:
        """A TIFF of one image. ``pieces`` is the tag that points to its strips or tiles."""
        size = self._file.seek(0, io.SEEK_END)
        pointer = self.pointer
        content = bytearray(self._bytes(0, 2 * pointer.size))

        def append(start: int, length: int) -> int:
            place = len(content)
            content.extend(self._bytes(start, min(length, size)))
            return place

        spans = list(zip(tags[pieces], tags[_BYTE_COUNTS[Tag(pieces)]], strict=False))
        start = min(at for at, length in spans if length)
        end = max(at + length for at, length in spans)
        if end > size:
            raise EOFError("the file ends within the page")
        shift = append(start, end - start) - start
        entries = []
        for tag, kind, number, held in self._entries(offset):
            length = _TYPE_BYTES.get(kind, 0) * number
            if tag == pieces:
                kind = 16 if pointer.size == 8 else 4
                number = len(spans)
                held = b"".join(pointer.pack(max(at + shift, 0)) for at, _ in spans)
                if number > 1:
                    content += held
                    held = pointer.pack(len(content) - len(held))
            elif tag not in tags or not length:
                continue
            elif length > pointer.size:
                held = pointer.pack(append(pointer.unpack(held)[0], length))
            entries.append(self._entry.pack(tag, kind, number, held))
        pointer.pack_into(content, pointer.size, len(content))
        return b"".join([content, self._count.pack(len(entries)), *entries, pointer.pack(0)])

    def _entries(self, offset: int) -> list[tuple[int, int, int, bytes]]:
        """Each tag, with its type, its number of values, and those values or their place."""
        (count,) = self._count.unpack(self._bytes(offset, self._count.size))
        return list(
            self._entry.iter_unpack(self._file.read(min(count, _MOST_ENTRIES) * self._entry.size))
        )

    def _integers(self, kind: int, number: int, held: bytes) -> tuple[int, ...]:
        layout = f"{self.order}{number}{_INTEGERS[kind]}"
        if (length := struct.calcsize(layout)) > len(held):
            held = self._bytes(self.pointer.unpack(held)[0], length)
        return struct.unpack_from(layout, held)

    def _bytes(self, offset: int, length: int) -> bytes:
        self._file.seek(offset)
        return self._file.read(length)


def page_offsets(file: IO[bytes], name: str) -> list[int]:
    """Where each page's directory lies. Thumbnails and transparency masks are not pages."""
    structure = _Structure(file)
    if structure.pointer.format == ">Q":
        raise ImageError(f"{name}: a big-endian BigTIFF cannot be read; save it as a plain TIFF")
    images = [_full_size(structure, found) for found in structure.chain() if not found.is_mask]
    pages = [image for image in images if not image.is_reduced]
    if len(pages) > 1 and pages[0].previews(pages[1]):
        del pages[0]
    if not pages and images:
        # Some programs flag every page as reduced.
        longest = max(max(image.size) for image in images)
        if longest <= _THUMBNAIL_SIDE:
            raise ImageError(f"{name}: the TIFF holds only a thumbnail")
        pages = [image for image in images if 2 * max(image.size) > longest + 1]
    if not pages:
        raise ImageError(f"{name}: the TIFF holds no image")
    return [page.offset for page in pages]


def _full_size(structure: _Structure, image: _Directory) -> _Directory:
    """TIFF/EP, DNG and some scanners hang the real image below its thumbnail."""
    below = map(structure.directory, image.values.get(Tag.SubIFDs, ()))
    candidates = [image, *(found for found in below if not found.is_mask)]
    return max(candidates, key=lambda found: (not found.is_reduced, found.size))


def open_page(file: IO[bytes], offset: int, name: str) -> Any:
    """The image whose directory lies at ``offset``, which Pillow takes for the file's first."""
    structure = _Structure(file)
    directory = structure.directory(offset)
    with own_limit(directory.size, name):
        return _opened(file, structure, directory)


def _opened(file: IO[bytes], structure: _Structure, directory: _Directory) -> Any:
    offset = directory.offset
    patches = {structure.pointer.size: structure.pointer.pack(offset)}
    planar = directory.value(Tag.PlanarConfiguration) == _PLANAR
    if planar and directory.value(Tag.SamplesPerPixel, 1) == 1:
        # The tag means nothing for one sample, but makes Pillow forget the depth and the polarity.
        patches[directory.places[Tag.PlanarConfiguration]] = struct.pack(structure.order + "H", 1)
        planar = False
    file.seek(0)
    view: Any = _Patched(file, patches)
    image: Any = TiffImagePlugin.TiffImageFile(view)
    if planar and 16 in image.tag_v2.get(Tag.BitsPerSample, ()):
        depth = ";16L" if structure.order == "<" else ";16B"
        image.tile = [_deepened(tile, depth) for tile in image.tile]
    tags = image.tag_v2
    pieces = next((tag for tag, counts in _BYTE_COUNTS.items() if any(tags.get(counts, ()))), None)
    later = offset != structure.first
    if later and image.use_load_libtiff and pieces and tags[Tag.Compression] != _OLD_JPEG:
        # libtiff would count every directory in the file before it read this one.
        content = structure.alone(offset, tags, pieces)
        view.getvalue = lambda: content
        view.on_disk = False
        image.tile = TiffImagePlugin.TiffImageFile(io.BytesIO(content)).tile
    return image


def _deepened(tile: Any, depth: str) -> Any:
    """Pillow takes each uncompressed plane for eight bits a sample."""
    if tile.codec_name != "raw" or len(tile.args[0]) > 1:
        return tile
    return tile._replace(args=(tile.args[0] + depth, *tile.args[1:]))


class _Patched:
    """A file that reads as if a few of its bytes were others."""

    def __init__(self, file: IO[bytes], patches: dict[int, bytes]) -> None:
        self._file = file
        self._patches = patches
        self.seek = file.seek
        self.tell = file.tell
        # Pillow hands libtiff the bytes or the descriptor. A gzip file's would mislead it.
        if isinstance(file, io.BytesIO):
            self.getvalue = file.getvalue
        self.on_disk = isinstance(getattr(file, "raw", file), io.FileIO)

    def fileno(self) -> int:
        if not self.on_disk:
            raise io.UnsupportedOperation("fileno")
        return self._file.fileno()

    def read(self, size: int = -1) -> bytes:
        start = self._file.tell()
        content = self._file.read(size)
        for place, patch in self._patches.items():
            if 0 <= (at := place - start) <= len(content) - len(patch):
                content = content[:at] + patch + content[at + len(patch) :]
        return content

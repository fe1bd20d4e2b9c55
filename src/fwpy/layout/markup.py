"""XML and HTML that is read without fetching or expanding anything, and written back as it was."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fwpy.errors import InputError, naming_file, needs_extra

with needs_extra("ocr", "reading layout files"):
    from lxml import etree

__all__ = ["Markup", "etree", "local_name", "named", "xml_text"]

_VOID_TAGS = {"meta", "link", "br", "hr", "img", "base", "col", "input", "area"}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class Markup:
    root: Any
    is_html: bool  # and not well-formed XML, as some hOCR is
    declared: bool

    @classmethod
    def read(cls, path: Path) -> "Markup":
        with naming_file(path):
            content = path.read_bytes().lstrip()
        parser = etree.XMLParser(
            resolve_entities=False, no_network=True, load_dtd=False, strip_cdata=False
        )
        try:
            root: Any = etree.fromstring(content, parser)
        except (etree.XMLSyntaxError, ValueError) as error:
            return cls(_html_root(content, path, error), is_html=True, declared=False)
        subset = root.getroottree().docinfo.internalDTD
        if subset is not None and subset.entities():
            raise InputError(f"{path}: declares entities, which are never expanded; remove them")
        return cls(root, is_html=False, declared=b"<?xml" in content[:16].replace(b"\0", b""))

    def to_bytes(self, verbatim: dict[str, str]) -> bytes:
        """The document, with each key of ``verbatim`` replaced by markup."""
        if local_name(self.root) == "html":
            # Browsers read <title/> as a title that never ends.
            for element in self.root.iter(etree.Element):
                empty = element.text is None and not len(element)
                if empty and local_name(element) not in _VOID_TAGS:
                    element.text = ""
        tree = self.root.getroottree()
        text = etree.tostring(tree, encoding="unicode", method="html" if self.is_html else "xml")
        if verbatim:
            text = re.sub("|".join(verbatim), lambda match: verbatim[match[0]], text)
        standalone = ' standalone="yes"' if tree.docinfo.standalone else ""
        head = f'<?xml version="1.0" encoding="UTF-8"{standalone}?>\n' if self.declared else ""
        return f"{head}{text}\n".encode()


def _html_root(content: bytes, path: Path, xml_error: Exception) -> Any:
    # The HTML parser accepts anything, a truncated file included.
    if not content.rstrip().lower().endswith(b"</html>") or b"<!ENTITY" in content:
        cause = " ".join(str(xml_error).split())
        raise InputError(f"{path}: is not well-formed XML ({cause})") from None
    if content.decode(errors="ignore").encode() != content:
        raise InputError(f"{path}: is neither well-formed XML nor UTF-8 HTML") from None
    root = etree.fromstring(content, etree.HTMLParser(encoding="utf-8", no_network=True))
    if root is None:
        raise InputError(f"{path}: holds no HTML") from None
    return root


def local_name(element: Any) -> str:
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def named(parent: Any, name: str) -> list[Any]:
    """The descendants with a name, in any namespace."""
    return list(parent.iter(f"{{*}}{name}"))


def xml_text(text: object) -> str:
    return _NOT_XML.sub("\ufffd", str(text))

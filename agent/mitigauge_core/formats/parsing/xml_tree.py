"""Reads XML into elements that know their line."""

from dataclasses import dataclass, field
from xml.parsers import expat

from mitigauge_core.formats.base import FormatError

_DEEPEST = 50


@dataclass
class Element:
    line: int
    tag: str
    children: list["Element"] = field(default_factory=list)
    pieces: list[str] = field(default_factory=list)

    def all(self, tag: str) -> list["Element"]:
        return [child for child in self.children if child.tag == tag]

    def text_of(self, tag: str) -> str:
        return next(("".join(child.pieces).strip() for child in self.children if child.tag == tag), "")


def read_element(text: str, tag: str) -> Element:
    """Parses the element with this tag, and ignores the text around it."""
    for declaration in ("<!DOCTYPE", "<!ENTITY"):
        if declaration in text:
            line = text.count("\n", 0, text.index(declaration)) + 1
            raise FormatError(f"line {line}: has a DTD or an entity, which can expand without limit. Remove it.")
    start, closing = text.find(f"<{tag}"), f"</{tag}>"
    if start < 0:
        raise FormatError(f"line 1: there is no {tag} element.")
    end = text.rfind(closing) + len(closing) if closing in text else len(text)
    return _tree("\n" * text.count("\n", 0, start) + text[start:end])


def _tree(text: str) -> Element:
    parser = expat.ParserCreate("utf-8")
    open_elements = [Element(1, "")]

    def start(tag: str, _attributes: dict[str, str]) -> None:
        if len(open_elements) > _DEEPEST:
            raise FormatError(f"line {parser.CurrentLineNumber}: elements are nested more than {_DEEPEST} deep.")
        element = Element(parser.CurrentLineNumber, tag)
        open_elements[-1].children.append(element)
        open_elements.append(element)

    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: open_elements.pop()
    parser.CharacterDataHandler = lambda piece: open_elements[-1].pieces.append(piece)
    try:
        parser.Parse(text.encode(errors="replace"), True)
    except expat.ExpatError as error:
        raise FormatError(
            f"line {error.lineno}: the XML is damaged or cut off ({expat.ErrorString(error.code)})."
        ) from None
    return open_elements[0].children[0]

"""LaTeX as MathML, which browsers typeset without scripts or downloads."""

from html import unescape
from xml.etree.ElementTree import tostring

from latex2mathml.converter import convert_to_element

_UNSAFE_ATTRIBUTES = ("href", "style", "class", "id", "xmlns")


def convert_to_mathml(latex: str) -> str:
    """Return a <math> element, or "" for invalid LaTeX; the page then shows the source text."""
    try:
        formula = convert_to_element(rf"\displaystyle {latex}")
    except Exception:  # the library's errors share no base class
        return ""
    # The library's own serialiser would let a `<` in a name through as markup.
    for element in formula.iter():
        element.text = element.text and unescape(element.text)
        element.attrib = {
            key: value for key, value in element.items() if key not in _UNSAFE_ATTRIBUTES
        }
    for row in formula.iter("mrow"):
        if row.find(".//mfrac") is None:  # a stretchy bracket is padded even when it stays small
            for bracket in row.iterfind("mo[@fence]"):
                bracket.set("stretchy", "false")
    return tostring(formula, encoding="unicode", short_empty_elements=False)

"""Reads an XMP packet into its properties, by name and without their namespaces."""

from collections import defaultdict
from contextlib import suppress
from xml.etree.ElementTree import Element, ParseError, fromstring

Xmp = dict[str, list[str]]

_CONTAINERS = {"xmpmeta", "RDF", "Description", "Alt", "Bag", "Seq", "li"}
_SCOPES = {"RegionList", "History", "Directory", "Look"}  # Their fields are not the photo's own.


def read_xmp(packet: bytes | str | None) -> Xmp:
    """A broken packet has no properties."""
    found: Xmp = defaultdict(list)
    if packet:
        data = packet.encode() if isinstance(packet, str) else packet
        # Editors overwrite a packet in place, and may leave part of the old one after its end.
        data = data.partition(b"<?xpacket end")[0]
        with suppress(ParseError, RecursionError, ValueError, LookupError):
            _collect(fromstring(data.strip(b"\0 \r\n")), "", "", found)
    return dict(found)


def _collect(element: Element, scope: str, name: str, found: Xmp) -> None:
    tag = element.tag.rpartition("}")[2]
    if tag in _SCOPES:
        scope = scope or f"{tag}/"
    name = name if tag in _CONTAINERS else tag
    if text := (element.text or "").strip():
        found[scope + name].append(text)
    for attribute, value in element.attrib.items():
        found[scope + attribute.rpartition("}")[2]].append(value)
    for child in element:
        _collect(child, scope, name, found)

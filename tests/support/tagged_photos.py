"""Dates, positions and people's names, as a photo program writes them into a file."""


def xmp_of(day=None, position=None, people=()):
    tags = f"<exif:DateTimeOriginal>{day}T12:00:00</exif:DateTimeOriginal>" if day else ""
    for name, degrees, sides in zip(
        ("Latitude", "Longitude"), position or (), ("NS", "EW"), strict=False
    ):
        whole, part = divmod(abs(degrees), 1)
        tags += f"<exif:GPS{name}>{whole:.0f},{60 * part:.4f}{sides[degrees < 0]}</exif:GPS{name}>"
    if people:
        names = "".join(f"<rdf:li>{name}</rdf:li>" for name in people)
        tags += f"<iptc:PersonInImage><rdf:Bag>{names}</rdf:Bag></iptc:PersonInImage>"
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/">'
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        '<rdf:Description xmlns:exif="http://ns.adobe.com/exif/1.0/" '
        f'xmlns:iptc="http://iptc.org/std/Iptc4xmpExt/2008-02-29/">{tags}'
        "</rdf:Description></rdf:RDF></x:xmpmeta>"
    ).encode()

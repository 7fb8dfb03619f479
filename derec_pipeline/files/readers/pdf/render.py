"""Writes one page of a PDF to standard output as a PGM picture: render.py FILE PAGE SCALE.

It runs as a process of its own, since a small file can hold pictures that take hours or gigabytes to draw.
"""

import sys
from contextlib import suppress

import pypdfium2

_MAX_MEMORY_BYTES = 2_000_000_000

if __name__ == "__main__":
    with suppress(ImportError, ValueError):  # only Linux has this limit
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (_MAX_MEMORY_BYTES, _MAX_MEMORY_BYTES))
    path, page, scale = sys.argv[1:]
    picture = pypdfium2.PdfDocument(path)[int(page)].render(float(scale), grayscale=True)
    sys.stdout.buffer.write(b"P5 %d %d 255\n" % (picture.stride, picture.height) + bytes(picture.buffer))

"""The samples that Pillow, pyarrow and the standard library write."""

import io
import struct
import zlib
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image, PngImagePlugin

# The tests look for this width and height in each `dimensions` region.
picture = Image.frombytes("RGB", (21, 13), bytes(index * index % 251 for index in range(21 * 13 * 3)))
animated = {"save_all": True, "append_images": [picture.rotate(180)]}

text = PngImagePlugin.PngInfo()
text.add_text("Title", "plain")
text.add_text("Comment", "squeezed " * 9, zip=True)
text.add_itxt("Author", "squeezed " * 9, lang="en", zip=True)
picture.save("still.png", pnginfo=text)
picture.quantize(8).save("moving.png", save_all=True, append_images=[picture.quantize(8).rotate(180)])
picture.save("baseline.jpeg", restart_marker_blocks=1, comment="hello")
picture.save("progressive.jpeg", progressive=True)
picture.save("lossy.webp")
picture.save("lossless.webp", lossless=True)
picture.save("moving.webp", **animated)
picture.save("still.avif")
picture.save("moving.avif", **animated)
picture.save("moving.gif", duration=40, **animated)
picture.save("plain.tiff")
picture.save("color.bmp")
picture.quantize(8).save("palette.bmp")
picture.save("pages.pdf", title="a (tricky) endobj stream", **animated)

# An AVIF sequence is a movie, under other brands.
movie = Path("moving.avif").read_bytes()
brands_end = int.from_bytes(movie[:4], "big")
Path("movie.mp4").write_bytes(movie[:8] + b"isom" * (brands_end // 4 - 2) + movie[brands_end:])


def chunk(kind: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


# Chunks that split the zlib header and the Adler-32, as a writer with a full buffer may.
rows = io.BytesIO(picture.tobytes())
stream = zlib.compress(b"".join(b"\0" + rows.read(21 * 3) for _ in range(13)), level=0)
pieces = [stream[:1], stream[1:400], stream[400:-3], stream[-3:], b""]
header = Path("still.png").read_bytes()[:33]
Path("split.png").write_bytes(
    header + b"".join(chunk(b"IDAT", piece) for piece in pieces) + chunk(b"IEND", b"")
)

member = b"\x1f\x8b\x08\x16\0\0\0\0\0\x03\x06\0ab\x02\0xya comment\0"
member += struct.pack("<H", zlib.crc32(member) & 0xFFFF)
Path("fields.gzip").write_bytes(member + zlib.compress(b"some text\n" * 9, wbits=31)[10:])

table = pa.table({"id": range(300), "name": [f"name-{index % 7}" for index in range(300)]})
pq.write_table(table, "groups.parquet", row_group_size=120, use_dictionary=["name"])
pq.write_table(
    table,
    "indexed.parquet",
    data_page_version="2.0",
    data_page_size=200,
    write_batch_size=50,
    use_dictionary=False,
    write_page_index=True,
    write_page_checksum=True,
)
pq.write_table(table.slice(0, 0), "empty.parquet")

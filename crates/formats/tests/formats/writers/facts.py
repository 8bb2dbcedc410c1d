"""Reads each file to its end with a library that is not ours, and prints a line of JSON about it."""

import csv
import datetime
import email.policy
import io
import json
import subprocess
import sys
import tarfile
import wave
import zipfile
from collections import Counter
from itertools import pairwise
from pathlib import Path
from xml.etree import ElementTree

import tomllib


def text_of(path):
    data = path.read_bytes()
    if data.startswith(b"\xff\xfe"):
        return data.decode("utf-16")
    text = data.decode("utf-8-sig")
    assert "\0" not in text
    return text


def image(path):
    from PIL import Image, ImageSequence

    # djxl has decoded a JPEG XL file by now.
    picture = Image.open(f"{path}.ppm" if path.suffix == ".jxl" else path)
    return describe([frame.convert("RGBA") for frame in ImageSequence.Iterator(picture)])


def describe(frames):
    assert frames[0].getchannel("A").getextrema() == (255, 255)
    pixels = frames[0].tobytes()
    # Only the label is near white.
    ink = sum(frames[0].getchannel("B").histogram()[240:])
    return {
        "width": frames[0].width,
        "height": frames[0].height,
        "frames": len({frame.tobytes() for frame in frames}),
        "colours": len(frames[0].getcolors(len(pixels))),
        "ink": ink,
        "corner": frames[0].getpixel((frames[0].width // 4, frames[0].height // 9))[:3],
    }


def film(path):
    import av

    with av.open(path) as container:
        stream = container.streams.video[0]
        stream.codec_context.options = {"err_detect": "explode"}
        pictures = []
        keyframes = 0
        for frame in container.decode(stream):
            assert not frame.is_corrupt
            keyframes += frame.key_frame
            pictures.append(frame.to_image().convert("RGBA"))
        timing = {"length": len(pictures), "keyframes": keyframes, "seconds": container.duration / 1e6}
    return describe(pictures) | timing


def pdf(path):
    def output(*command):
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    info = dict(line.split(":", 1) for line in output("pdfinfo", "-isodates", path).splitlines())
    text = output("pdftotext", path, "-")
    info = {key: value.strip() for key, value in info.items()}
    return {"pages": int(info["Pages"]), "paper": info["Page size"], "text": text, "info": info}


def word(path):
    import docx

    paragraphs = [paragraph.text for paragraph in docx.Document(path).paragraphs]
    return {"paragraphs": len(paragraphs), "text": "\n".join(paragraphs)}


def excel(path):
    import openpyxl

    sheet = openpyxl.load_workbook(path).active
    assert all(cell.value is not None and cell.data_type != "f" for row in sheet for cell in row)
    return {"rows": sheet.max_row, "columns": sheet.max_column, "text": str(sheet["A1"].value)}


def powerpoint(path):
    import pptx

    slides = pptx.Presentation(path).slides
    assert all(slide.slide_layout.slide_master is not None for slide in slides)
    return {"slides": len(slides), "text": slides[0].shapes[0].text_frame.text}


def table(path):
    text = text_of(path)
    delimiter = next(character for character in text if character in ",;\t|")
    rows = list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True))
    (columns,) = {len(row) for row in rows}
    header = rows[0][0] == "id"
    body = rows[header:]
    assert [int(row[0]) for row in body] == list(range(1, len(body) + 1))
    return {"delimiter": delimiter, "columns": columns, "header": header, "text": body[0][-1]}


def orders_in(orders):
    assert [order["id"] for order in orders] == list(range(1, len(orders) + 1))
    return {"text": orders[0]["note"]}


def settings(path):
    import yaml

    load = tomllib.loads if path.suffix == ".toml" else lambda text: yaml.load(text, yaml.CSafeLoader)
    return orders_in(load(text_of(path))["orders"])


def features(path):
    from shapely.geometry import shape

    listed = json.loads(text_of(path))["features"]
    shapes = [feature["geometry"] and shape(feature["geometry"]) for feature in listed[:200]]
    polygons = [found for found in shapes if found and found.geom_type == "Polygon"]
    return {
        "text": listed[0]["properties"]["note"],
        "kinds": [found and found.geom_type for found in shapes[:7]],
        "ids": [feature.get("id") for feature in listed[:2]],
        "valid": all(found is None or found.is_valid for found in shapes),
        "polygon": [
            [p.exterior.is_ccw, len(p.exterior.coords), len(p.interiors), p.has_z] for p in polygons[:1]
        ],
    }


def telemetry(path):
    from google.protobuf import json_format
    from opentelemetry.proto.logs.v1.logs_pb2 import LogsData
    from opentelemetry.proto.metrics.v1.metrics_pb2 import MetricsData
    from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

    text = text_of(path)
    documents = [text] if text.startswith("{\n") else text.splitlines()
    kinds = {"resourceSpans": TracesData, "resourceLogs": LogsData, "resourceMetrics": MetricsData}
    batches = []
    for document in map(json.loads, documents):
        ((key, [resource]),) = document.items()
        json_format.ParseDict(document, kinds[key]())
        batches.extend(resource[key.replace("resource", "scope")][0].values())
    first = batches[0][0]
    note = first["attributes"][1]["value"]["stringValue"] if "attributes" in first else ""
    return {"text": note, "signal": key, "batch": len(batches[0]), "first": first, "second": batches[0][1:2]}


def rich_text(path):
    from striprtf.striprtf import rtf_to_text

    source = text_of(path)
    assert source.startswith("{\\rtf1") and source.isascii()
    text = rtf_to_text(source[:20_000]).encode("utf-16", "surrogatepass").decode("utf-16")
    return {"text": text[:1000]}


def message(path):
    mail = email.message_from_bytes(path.read_bytes(), policy=email.policy.default)
    parts = list(mail.walk())
    assert not any(part.defects for part in parts) and mail["Message-ID"]
    files = [
        [part.get_filename(), len(part.get_payload(decode=True))] for part in parts if part.get_filename()
    ]
    return {
        "text": str(mail["Subject"]),
        "body": mail.get_body(("plain", "html")).get_content()[:100],
        "types": " ".join(part.get_content_type() for part in parts),
        "files": files,
        "recipients": len(mail["To"].addresses),
    }


def markup(path):
    return {"text": "".join(ElementTree.parse(path).getroot().itertext())[:1000]}


def page(path):
    from html.parser import HTMLParser

    texts = []
    parser = HTMLParser()
    parser.handle_data = texts.append
    tags = Counter()
    parser.handle_starttag = lambda tag, _: tags.update([tag])
    parser.feed(text_of(path))
    return {"text": "".join(texts)[:1000], "tags": tags}


def log(path):
    text = text_of(path)
    times = [datetime.datetime.fromisoformat(line.split()[0]) for line in text.splitlines()]
    assert all(earlier < later for earlier, later in pairwise(times))
    return {"text": text[:1000]}


def zip_archive(path):
    with zipfile.ZipFile(path) as archive:
        members = [[entry.filename, len(archive.read(entry))] for entry in archive.infolist()]
        return {"members": members, "text": archive.comment[:1000].decode()}


def tar_archive(path):
    with tarfile.open(path) as archive:
        return {"members": [[entry.name, len(archive.extractfile(entry).read())] for entry in archive]}


def sound(path):
    with wave.open(str(path)) as file:
        channels, width, rate, frames, *_ = file.getparams()
        data = file.readframes(frames)
    assert len(data) == frames * width * channels > 0
    assert int.from_bytes(path.read_bytes()[4:8], "little") + 8 == path.stat().st_size
    # The top bit of a sample changes where the wave crosses zero.
    signs = [byte >> 7 for byte in data[width - 1 :: width * channels][:rate]]
    tenth = rate // 10
    crossings = [sum(a != b for a, b in pairwise(part)) for part in (signs[:tenth], signs[-tenth:])]
    return {"channels": channels, "bit_depth": 8 * width, "sample_rate": rate, "crossings": crossings}


READERS = {
    **dict.fromkeys(["png", "jpg", "bmp", "gif", "ico", "tiff", "webp", "avif", "jxl"], image),
    **dict.fromkeys(["txt", "md"], lambda path: {"text": text_of(path)[:1000]}),
    **{
        "pdf": pdf,
        "docx": word,
        "xlsx": excel,
        "pptx": powerpoint,
        "csv": table,
    },
    **{"json": lambda path: orders_in(json.loads(text_of(path))), "yaml": settings, "toml": settings},
    **{"geojson": features, "jsonl": telemetry, "rtf": rich_text, "eml": message, "mp4": film, "webm": film},
    **{"xml": markup, "svg": markup, "html": page, "log": log},
    **{"zip": zip_archive, "gz": tar_archive, "wav": sound},
}

for name in sys.argv[1:]:
    print(name, file=sys.stderr, flush=True)
    print(json.dumps(READERS[name.rsplit(".", 1)[1]](Path(name))))

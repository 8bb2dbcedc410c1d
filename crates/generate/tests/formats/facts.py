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


def boxes_are_tight(collection):
    """None if there are no boxes."""
    import shapely

    def is_tight(box, features):
        shapes = [shapely.geometry.shape(feature["geometry"]) for feature in features]
        axes = len(box) // 2
        longitudes, *others = shapely.get_coordinates(shapes, include_z=axes == 3).T
        eastward = (lambda x: (x < 0, x)) if box[0] > box[axes] else None
        low = [min(longitudes, key=eastward), *map(min, others)]
        return box == [*low, max(longitudes, key=eastward), *map(max, others)]

    if "bbox" not in collection:
        return None
    located = [feature for feature in collection["features"] if feature["geometry"]]
    assert all(is_tight(feature["bbox"], [feature]) for feature in located)
    assert is_tight(collection["bbox"], located)
    return True


def features(path):
    from shapely.geometry import shape

    collection = json.loads(text_of(path))
    listed = collection["features"]
    shapes = [feature["geometry"] and shape(feature["geometry"]) for feature in listed[:200]]
    polygons = [found for found in shapes if found and found.geom_type == "Polygon"]
    return {
        "text": listed[0]["properties"]["note"],
        "kinds": [found and found.geom_type for found in shapes[:7]],
        "ids": [feature.get("id") for feature in listed[:2]],
        "valid": all(found is None or found.is_valid for found in shapes),
        "boxes": boxes_are_tight(collection),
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
    kinds = {"Spans": TracesData, "Logs": LogsData, "Metrics": MetricsData}
    kinds = {f"resource{name}": kind for name, kind in kinds.items()} | {"resource_spans": TracesData}
    documents = [text] if text.startswith("{\n") else text.splitlines()
    batches = []
    for document in map(json.loads, documents):
        ((key, resources),) = document.items()
        json_format.ParseDict(document, kinds[key]())
        for resource in resources:
            batches.extend(resource[key.replace("resource", "scope")][0].values())
    first = batches[0][0]
    note = first["attributes"][1]["value"].get("stringValue") if "attributes" in first else ""
    return {
        "text": note,
        "signal": key,
        "empty": len(documents) - len(batches),
        "batch": len(batches[0]),
        "first": first,
        "batches": batches[:4],
        "keys": " ".join(first),
        "bodies": " ".join(kind for entry in batches[0][:8] for kind in entry.get("body", [])),
    }


def rich_text(path):
    from striprtf.striprtf import rtf_to_text

    source = path.read_bytes().decode("latin-1")
    assert source.startswith("{\\rtf1") and (source.isascii() or "\\bin" in source)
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
        "unsubscribe": str(mail["List-Unsubscribe"]),
        "ending": mail.get_body(("plain", "html")).get_content()[-200:],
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
    inputs = set()

    def count(tag, attributes):
        tags[tag] += 1
        if tag == "input":
            inputs.add(dict(attributes)["type"])

    parser.handle_starttag = count
    parser.feed(text_of(path))
    return {"text": "".join(texts)[:1000], "tags": tags, "inputs": len(inputs)}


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

"""Prints where each sample's own library finds its parts, as {file: {region: [[start, length], ...]}}."""

import json
import re
import subprocess
from pathlib import Path

import fastavro
import gguf
import h5py
import netCDF4
import numpy as np
import pyarrow as pa
import pyarrow.orc
import safetensors


def find(path, pieces):
    content = path.read_bytes()
    return sorted([content.index(piece), len(piece)] for piece in pieces)


def npy(path):
    places = []
    with path.open("rb") as file:
        while file.peek(1):
            size = np.load(file).nbytes
            places.append([file.tell() - size, size])
    return {"array-data": places}


def tensors(path):
    loaded = safetensors.deserialize(path.read_bytes())
    return {"tensor-data": find(path, [bytes(tensor["data"]) for _, tensor in loaded])}


def model(path):
    return {"tensor-data": [[tensor.data_offset, tensor.n_bytes] for tensor in gguf.GGUFReader(path).tensors]}


def arrow(path):
    if path.stem == "polars":
        # Its schema is not framed as a message.
        return {"row-count": find(path, [pa.ipc.open_file(path).get_batch(0).num_rows.to_bytes(8, "little")])}
    start = 8 if path.suffix == ".arrow" else 0
    stream = pa.BufferReader(path.read_bytes()[start:])
    places, at = [], 0
    for _ in pa.ipc.MessageReader.open_stream(stream):
        places.append([start + at, stream.tell() - at])
        at = stream.tell()
    return {"units": places[1:] if start else places}


def avro(path):
    with path.open("rb") as file:
        return {"units": [[block.offset, block.size] for block in fastavro.block_reader(file)]}


def orc(path):
    file = pa.orc.ORCFile(path)
    end = file.file_length - 1 - file.file_postscript_length
    return {"footer": [[end - file.file_footer_length, file.file_footer_length]]}


def netcdf(path):
    with netCDF4.Dataset(path) as file:
        fixed = file["floats"][:].astype(">f4").tobytes()
        first = find(path, [file["series"][0].astype(">i2").tobytes()])[0][0]
    return {"variable-data": find(path, [fixed]), "record-data": [[first, path.stat().st_size - first]]}


def hdf5(path):
    places = []

    def visit(_, node):
        if isinstance(node, h5py.Dataset) and node.chunks:
            node.id.chunk_iter(lambda chunk: places.append([chunk.byte_offset, chunk.size]))
        elif isinstance(node, h5py.Dataset) and node.id.get_storage_size():
            places.append([node.id.get_offset(), node.id.get_storage_size()])

    with h5py.File(path) as file:
        file.visititems(visit)
    return {"units": sorted(places)}


def tiff(path):
    listing = subprocess.check_output(["tiffinfo", "-s", path], text=True)
    return {"image-data": [list(map(int, pair)) for pair in re.findall(r"\[ *(\d+), *(\d+)\]", listing)]}


LISTERS = {
    ".npy": npy,
    ".safetensors": tensors,
    ".gguf": model,
    ".arrow": arrow,
    ".arrow-stream": arrow,
    ".avro": avro,
    ".orc": orc,
    ".netcdf": netcdf,
    ".hdf5": hdf5,
    ".tiff": tiff,
}
print(
    json.dumps({path.name: LISTERS[path.suffix](path) for path in Path().iterdir() if path.suffix in LISTERS})
)

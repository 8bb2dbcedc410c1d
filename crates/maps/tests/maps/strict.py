"""Reads the files in each folder as strictly as it can, and compares each with the file `clean` there."""

import bz2
import io
import json
import subprocess
import tarfile
import zipfile
import zlib
from pathlib import Path

import fastavro
import gguf
import h5py
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import safetensors
import scipy.io
from PIL import Image, ImageSequence


def command(*words):
    def read(path):
        with path.open("rb") as file:
            ran = subprocess.run(words, stdin=file, capture_output=True, check=True)
        assert not ran.stderr
        return ran.stdout

    return read


def members(new_decoder):
    """Python's own functions pass over an empty file, and over junk after the first member."""

    def read(path):
        rest, content = path.read_bytes(), b""
        while True:
            decoder = new_decoder()
            content += decoder.decompress(rest)
            assert decoder.eof
            if not (rest := decoder.unused_data):
                return content

    return read


def tar(path):
    with tarfile.open(path, "r:") as archive:
        content = [(entry.name, entry.isfile() and archive.extractfile(entry).read()) for entry in archive]
        # tarfile stops without a word at a bad header, or where the end mark is missing.
        assert path.read_bytes()[archive.offset :] == bytes(1024)
    return content


def zip_members(path):
    with zipfile.ZipFile(path) as archive:
        return [(entry.filename, archive.read(entry)) for entry in archive.infolist()]


def image(path):
    return [frame.convert("RGB").tobytes() for frame in ImageSequence.Iterator(Image.open(path))]


def bmp(path):
    assert int.from_bytes(path.read_bytes()[2:6], "little") == path.stat().st_size
    return image(path)


def gif(path):
    assert path.read_bytes().endswith(b"\0;")
    return image(path)


def png(path):
    subprocess.run(["pngcheck", "-q", path], capture_output=True, check=True)
    return image(path)


def wav(path):
    content = path.read_bytes()
    assert int.from_bytes(content[4:8], "little") + 8 == len(content)
    return repr(scipy.io.wavfile.read(path)[1].tolist())


def parquet(path):
    return pq.ParquetFile(path, page_checksum_verification=True).read(use_threads=False).to_pydict()


def npy(path):
    with path.open("rb") as file:
        arrays = [np.load(file).tobytes()]
        while file.peek(1):
            arrays.append(np.load(file).tobytes())
    return arrays


def arrow(path):
    stream = pa.BufferReader(path.read_bytes())
    table = pa.ipc.open_stream(stream).read_all()
    assert not stream.read()
    table.validate(full=True)
    return table.to_pydict()


def netcdf(path):
    with scipy.io.netcdf_file(path, mmap=False) as file:
        return file.title, {name: variable.data.tobytes() for name, variable in file.variables.items()}


def hdf5(path):
    with h5py.File(path) as file:
        return {name: file[name][:].tobytes() for name in file}


READERS = {
    ".gzip": members(lambda: zlib.decompressobj(31)),
    ".bzip2": members(bz2.BZ2Decompressor),
    ".xz": command("xz", "-dc"),
    ".zstd": command("zstd", "-dc"),
    ".tar": tar,
    ".zip": zip_members,
    ".png": png,
    ".bmp": bmp,
    ".gif": gif,
    ".tiff": image,
    ".wav": wav,
    ".flac": command("sox", "-t", "flac", "-", "-t", "raw", "-"),
    ".cram": command("samtools", "view", "-"),
    ".parquet": parquet,
    ".npy": npy,
    ".safetensors": lambda path: sorted(map(str, safetensors.deserialize(path.read_bytes()))),
    ".gguf": lambda path: [tensor.data.tobytes() for tensor in gguf.GGUFReader(path).tensors],
    ".arrow-stream": arrow,
    ".avro": lambda path: list(fastavro.reader(io.BytesIO(path.read_bytes()))),
    ".netcdf": netcdf,
    ".hdf5": hdf5,
}

outcomes = {}
for folder in Path().iterdir():
    read = READERS[folder.suffix]
    clean = read(folder / "clean")
    for path in folder.iterdir():
        try:
            outcomes[str(path)] = "same" if read(path) == clean else "different"
        except Exception:
            outcomes[str(path)] = "refused"
print(json.dumps(outcomes))

"""Reads the files in each folder as strictly as it can, and compares each with the file `clean` there."""

import bz2
import json
import sqlite3
import subprocess
import tarfile
import warnings
import zipfile
import zlib
from contextlib import closing
from pathlib import Path

import fastavro
import gguf
import h5py
import numpy as np
import pyarrow as pa
import pyarrow.orc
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
        assert path.read_bytes()[archive.offset :][:1024] == bytes(1024)
    return content


def zstd(path):
    """Only pzstd compares the sizes that it wrote."""
    if path.parent.stem == "sized" and path.read_bytes().startswith(b"P*M\x18\4\0\0\0"):
        command("pzstd", "-dcq")(path)
    return command("zstd", "-dc")(path)


def lz4(path):
    assert path.stat().st_size
    return command("lz4", "-dcqq", "--no-sparse")(path)


def pdf(path):
    assert path.read_bytes().rstrip().endswith(b"%%EOF")
    subprocess.run(["qpdf", "--check", path], capture_output=True, check=True)
    return path.read_bytes()


def database(path):
    with closing(sqlite3.connect(f"file:{path}?immutable=1", uri=True)) as connection:
        assert connection.execute("pragma integrity_check").fetchall() == [("ok",)]
        return list(connection.iterdump())


def flac(path):
    return command("flac", "-dcsw", "--force-raw-format", "--endian=big", "--sign=signed", "-")(path)


def zip_members(path):
    subprocess.run(["unzip", "-tqq", path], capture_output=True, check=True)
    with zipfile.ZipFile(path) as archive:
        return [(entry.filename, archive.read(entry)) for entry in archive.infolist()]


def image(path):
    return [frame.convert("RGB").tobytes() for frame in ImageSequence.Iterator(Image.open(path))]


def bmp(path):
    assert int.from_bytes(path.read_bytes()[2:6], "little") == path.stat().st_size
    return image(path)


def tiff(path):
    return command("tiffinfo", "-d", path)(path)


def gif(path):
    assert path.read_bytes().endswith(b"\0;")
    command("gifsicle", "--info")(path)
    return image(path)


def png(path):
    subprocess.run(["pngcheck", "-q", path], capture_output=True, check=True)
    return image(path)


def riff(path):
    content = path.read_bytes()
    assert int.from_bytes(content[4:8], "little") + 8 == len(content)
    return content


def wav(path):
    riff(path)
    command("sox", "-t", "wav", path, "-n")(path)
    return repr(scipy.io.wavfile.read(path)[1].tolist())


def parquet(path):
    file = pq.ParquetFile(path, page_checksum_verification=True)
    table = file.read(use_threads=False)
    groups = [file.metadata.row_group(index) for index in range(file.num_row_groups)]
    assert len(table) == file.metadata.num_rows == sum(group.num_rows for group in groups)
    return table.to_pydict()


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
    return valid(table)


def valid(table):
    table.validate(full=True)
    return table.to_pydict()


def avro(path):
    assert fastavro.is_avro(str(path))
    with path.open("rb") as file:
        return list(fastavro.reader(file))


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
    ".zstd": zstd,
    ".lz4": lz4,
    ".jpeg": command("djpeg", "-strict"),
    ".webp": lambda path: riff(path) and image(path),
    ".avif": image,
    ".pdf": pdf,
    ".sqlite": database,
    ".orc": lambda path: pyarrow.orc.read_table(path).to_pydict(),
    ".arrow": lambda path: valid(pa.ipc.open_file(path).read_all()),
    ".tar": tar,
    ".zip": zip_members,
    ".png": png,
    ".bmp": bmp,
    ".gif": gif,
    ".tiff": tiff,
    ".wav": wav,
    ".flac": flac,
    ".cram": command("samtools", "view", "-"),
    ".parquet": parquet,
    ".npy": npy,
    ".safetensors": lambda path: sorted(map(str, safetensors.deserialize(path.read_bytes()))),
    ".gguf": lambda path: [tensor.data.tobytes() for tensor in gguf.GGUFReader(path).tensors],
    ".arrow-stream": arrow,
    ".avro": avro,
    ".netcdf": netcdf,
    ".hdf5": hdf5,
}

warnings.simplefilter("error", UserWarning)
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

"""Each library's usual way to read a whole file. A function imports only the library that it tests."""

# mypy: disable-error-code="import-not-found, import-untyped, no-untyped-call"


def pyarrow_parquet(path: str) -> object:
    import pyarrow.parquet

    return pyarrow.parquet.read_table(path, use_threads=False)


def pyarrow_checking(path: str) -> object:
    import pyarrow.parquet

    return pyarrow.parquet.read_table(path, use_threads=False, page_checksum_verification=True)


def pyarrow_orc(path: str) -> object:
    import pyarrow.orc

    return pyarrow.orc.read_table(path)


def pyarrow_file(path: str) -> object:
    import pyarrow

    table = pyarrow.ipc.open_file(path).read_all()
    table.validate(full=True)
    return table


def pyarrow_csv(path: str) -> object:
    import pyarrow.csv

    return pyarrow.csv.read_csv(path)


def pandas_csv(path: str) -> object:
    import pandas

    return pandas.read_csv(path)


def polars_parquet(path: str) -> object:
    import polars

    return polars.read_parquet(path)


def polars_csv(path: str) -> object:
    import polars

    return polars.read_csv(path)


def polars_avro(path: str) -> object:
    import polars

    return polars.read_avro(path)


def polars_stream(path: str) -> object:
    import polars

    return polars.read_ipc_stream(path)


def duckdb_file(path: str) -> object:
    import duckdb

    with duckdb.connect(config={"threads": 1}) as connection:
        return connection.execute(f"from '{path}'").fetchall()


def duckdb_database(path: str) -> object:
    import duckdb

    with duckdb.connect(path, read_only=True, config={"threads": 1}) as connection:
        return connection.execute("from t").fetchall()


def datafusion_parquet(path: str) -> object:
    import datafusion

    return datafusion.SessionContext().read_parquet(path).to_arrow_table()


def fastparquet_file(path: str) -> object:
    import fastparquet

    return fastparquet.ParquetFile(path).to_pandas()


def fastavro_file(path: str) -> object:
    import fastavro

    with open(path, "rb") as file:
        return list(fastavro.reader(file))


def sqlite_rows(path: str) -> object:
    import sqlite3
    from contextlib import closing

    with closing(sqlite3.connect(path)) as database:
        return database.execute("select * from t").fetchall()


def lmdb_items(path: str) -> object:
    import lmdb

    with lmdb.open(path, subdir=False, lock=False, readonly=True) as environment, environment.begin() as read:
        return [key + value for key, value in read.cursor()]


def numpy_load(path: str) -> object:
    import numpy

    return numpy.load(path)


def safetensors_load(path: str) -> object:
    import safetensors.numpy

    return safetensors.numpy.load_file(path)


def gguf_tensors(path: str) -> object:
    import gguf

    return {tensor.name: tensor.data.copy() for tensor in gguf.GGUFReader(path).tensors}


def torch_load(path: str) -> object:
    import torch

    return torch.load(path)


def h5py_arrays(path: str) -> object:
    import h5py

    with h5py.File(path) as file:
        return {name: file[name][:] for name in file}


def netcdf4_arrays(path: str) -> object:
    import netCDF4

    with netCDF4.Dataset(path) as file:
        return {name: variable[:] for name, variable in file.variables.items()}


def scipy_netcdf(path: str) -> object:
    import scipy.io

    with scipy.io.netcdf_file(path, mmap=False) as file:
        return {name: variable[:] for name, variable in file.variables.items()}


def scipy_wav(path: str) -> object:
    import scipy.io.wavfile

    return scipy.io.wavfile.read(path)


def soundfile_read(path: str) -> object:
    import soundfile

    return soundfile.read(path, dtype="int16")


def miniaudio_read(path: str) -> object:
    import miniaudio

    return miniaudio.read_file(path).samples.tobytes()


def av_audio(path: str) -> object:
    import av

    with av.open(path) as container:
        return b"".join(frame.to_ndarray().tobytes() for frame in container.decode(audio=0))


def pillow_open(path: str) -> object:
    import PIL.Image

    with PIL.Image.open(path) as image:
        return image.copy()


def opencv_imread(path: str) -> object:
    import cv2

    return cv2.imread(path)


def tifffile_imread(path: str) -> object:
    import tifffile

    return tifffile.imread(path)


def imagecodecs_png(path: str) -> object:
    import imagecodecs

    with open(path, "rb") as file:
        return imagecodecs.png_decode(file.read())


def pysam_records(path: str) -> object:
    import pysam

    with pysam.AlignmentFile(path, check_sq=False) as file:
        return [record.to_string() for record in file.fetch(until_eof=True)]


def pysam_fastq(path: str) -> object:
    import pysam

    with pysam.FastxFile(path) as file:
        return [str(record) for record in file]


def pyfastx_fastq(path: str) -> object:
    import pyfastx

    return list(pyfastx.Fastx(path))


def dnaio_fastq(path: str) -> object:
    import dnaio

    with dnaio.open(path) as file:
        return [record.fastq_bytes() for record in file]


def zstandard_open(path: str) -> object:
    import zstandard

    with zstandard.open(path, "rb") as file:
        return file.read()


def lz4_open(path: str) -> object:
    import lz4.frame

    with lz4.frame.open(path) as file:
        return file.read()


def isal_open(path: str) -> object:
    import isal.igzip

    with isal.igzip.open(path) as file:
        return file.read()


def python_bz2(path: str) -> object:
    import bz2

    with open(path, "rb") as file:
        return bz2.decompress(file.read())


def python_lzma(path: str) -> object:
    import lzma

    with open(path, "rb") as file:
        return lzma.decompress(file.read())


def python_tarfile(path: str) -> object:
    import tarfile

    with tarfile.open(path) as archive:
        return [(member.name, (file := archive.extractfile(member)) and file.read()) for member in archive]

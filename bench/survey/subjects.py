"""What is audited: which reader gets which file, and the faults that were found so."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Reader:
    package: str
    #: A function of readers.py or, in camel case, of readers.mjs. With `{}` in it, a command.
    call: str

    @property
    def is_command(self) -> bool:
        return "{}" in self.call

    @property
    def is_node(self) -> bool:
        return not self.is_command and "_" not in self.call


@dataclass(frozen=True)
class Ranked:
    """A format and its settings, with the most careful of its common readers."""

    data: str
    setting: str
    file: str
    reader: Reader


@dataclass(frozen=True)
class Fault:
    reader: Reader
    file: str
    damage: str
    what: str
    #: Where it is reported, as `owner/repository#number`, if a search of the project's issues found it.
    report: str = ""


PYARROW = Reader("pyarrow", "pyarrow_parquet")
PYARROW_CHECKING = Reader("pyarrow", "pyarrow_checking")
POLARS = Reader("polars", "polars_parquet")
DUCKDB = Reader("duckdb", "duckdb_file")
DUCKDB_DATABASE = Reader("duckdb", "duckdb_database")
DATAFUSION = Reader("datafusion", "datafusion_parquet")
FASTPARQUET = Reader("fastparquet", "fastparquet_file")
HYPARQUET = Reader("hyparquet", "hyparquetObjects")
PANDAS = Reader("pandas", "pandas_csv")
PYARROW_CSV = Reader("pyarrow", "pyarrow_csv")
FASTAVRO = Reader("fastavro", "fastavro_file")
POLARS_AVRO = Reader("polars", "polars_avro")
AVSC = Reader("avsc", "avscRecords")
LMDB = Reader("lmdb", "lmdb_items")
SQLITE = Reader("Python", "sqlite_rows")
NUMPY = Reader("numpy", "numpy_load")
TORCH = Reader("torch", "torch_load")
H5PY = Reader("h5py", "h5py_arrays")
NETCDF4 = Reader("netCDF4", "netcdf4_arrays")
PILLOW = Reader("pillow", "pillow_open")
OPENCV = Reader("opencv-python-headless", "opencv_imread")
TIFFFILE = Reader("tifffile", "tifffile_imread")
SOUNDFILE = Reader("soundfile", "soundfile_read")
MINIAUDIO = Reader("miniaudio", "miniaudio_read")
AV = Reader("av", "av_audio")
ZSTANDARD = Reader("zstandard", "zstandard_open")
BZ2 = Reader("Python", "python_bz2")
LZMA = Reader("Python", "python_lzma")
TARFILE = Reader("Python", "python_tarfile")
NODE_TAR = Reader("tar", "tarList")
FFLATE_GZIP = Reader("fflate", "fflateGunzip")
FFLATE_ZIP = Reader("fflate", "fflateUnzip")
JSZIP = Reader("jszip", "jszipLoad")
PYSAM = Reader("pysam", "pysam_records")
PYFASTX = Reader("pyfastx", "pyfastx_fastq")

RANKED = [
    Ranked("table", "Parquet, pyarrow's defaults", "rows.parquet", PYARROW),
    Ranked("table", "Parquet, page checksums not checked", "checked.parquet", PYARROW),
    Ranked("table", "Parquet, page checksums checked", "checked.parquet", PYARROW_CHECKING),
    Ranked("table", "Parquet, gzip", "gzip.parquet", PYARROW),
    Ranked("table", "ORC, zlib", "rows.orc", Reader("pyarrow", "pyarrow_orc")),
    Ranked("table", "Arrow IPC, validated", "rows.arrow", Reader("pyarrow", "pyarrow_file")),
    Ranked("table", "Avro, deflate", "deflate.avro", FASTAVRO),
    Ranked("table", "Avro, snappy", "snappy.avro", POLARS_AVRO),
    Ranked("table", "CSV", "rows.csv", PYARROW_CSV),
    Ranked("table", "CSV, gzip", "rows.csv.gz", PYARROW_CSV),
    Ranked("table", "CSV, zstd", "rows.csv.zst", PYARROW_CSV),
    Ranked("table", "CSV, zstd without checksums", "unchecked.csv.zst", PYARROW_CSV),
    Ranked("table", "SQLite", "rows.sqlite", SQLITE),
    Ranked("table", "DuckDB", "rows.duckdb", DUCKDB_DATABASE),
    Ranked("array", "npy", "array.npy", NUMPY),
    Ranked("array", "npz", "array.npz", NUMPY),
    Ranked("array", "safetensors", "array.safetensors", Reader("safetensors", "safetensors_load")),
    Ranked("array", "GGUF", "array.gguf", Reader("gguf", "gguf_tensors")),
    Ranked("array", "PyTorch", "array.pt", TORCH),
    Ranked("array", "HDF5", "array.h5", H5PY),
    Ranked("array", "HDF5, fletcher32", "summed.h5", H5PY),
    Ranked("array", 'HDF5, fletcher32, `libver="latest"`', "latest.h5", H5PY),
    Ranked("array", "classic netCDF", "array.nc", NETCDF4),
    Ranked("image", "PNG", "picture.png", OPENCV),
    Ranked("image", "JPEG", "picture.jpg", PILLOW),
    Ranked("image", "TIFF", "picture.tif", TIFFFILE),
    Ranked("image", "TIFF, Deflate", "deflate.tif", TIFFFILE),
    Ranked("sound", "WAV", "sound.wav", SOUNDFILE),
    Ranked("sound", "FLAC", "sound.flac", SOUNDFILE),
]

#: Each file has checksums or states its size, so that a reader can do better or worse.
READERS = {
    "checked.parquet": [PYARROW, PYARROW_CHECKING, POLARS, DUCKDB, DATAFUSION, FASTPARQUET, HYPARQUET],
    "rows.csv.gz": [
        PANDAS,
        Reader("polars", "polars_csv"),
        DUCKDB,
        Reader("isal", "isal_open"),
        Reader("pako", "pakoUngzip"),
        FFLATE_GZIP,
    ],
    "rows.csv.zst": [PANDAS, DUCKDB, ZSTANDARD],
    "rows.csv.bz2": [BZ2],
    "rows.csv.xz": [LZMA],
    "rows.csv.lz4": [Reader("lz4", "lz4_open")],
    "rows.tar": [TARFILE, NODE_TAR],
    "rows.tar.gz": [TARFILE],
    "rows.zip": [FFLATE_ZIP, JSZIP, Reader("adm-zip", "admZipEntries")],
    "snappy.avro": [FASTAVRO, POLARS_AVRO],
    "deflate.avro": [AVSC],
    "rows.arrows": [Reader("polars", "polars_stream"), Reader("apache-arrow", "arrowTable")],
    "rows.lmdb": [LMDB],
    "array.pt": [TORCH],
    "array.nc": [NETCDF4, Reader("scipy", "scipy_netcdf")],
    "picture.png": [
        PILLOW,
        Reader("imagecodecs", "imagecodecs_png"),
        Reader("pngjs", "pngjsRead"),
        Reader("sharp", "sharpRaw"),
    ],
    "deflate.tif": [PILLOW, OPENCV, TIFFFILE],
    "sound.wav": [SOUNDFILE, Reader("scipy", "scipy_wav")],
    "sound.flac": [Reader("flac", "flac -dcs {}"), SOUNDFILE, MINIAUDIO, AV],
    "reads.bam": [PYSAM],
    "reads.cram": [PYSAM],
    "reads.fastq.gz": [Reader("pysam", "pysam_fastq"), PYFASTX, Reader("dnaio", "dnaio_fastq")],
}

PAGE = "bit:at=23690,bit=3"
SKIPS_PAGES = "does not check page checksums"
CUT_FRAME = "takes a cut inside a frame for the end"

FAULTS = [
    Fault(DUCKDB, "checked.parquet", PAGE, SKIPS_PAGES),
    Fault(POLARS, "checked.parquet", PAGE, SKIPS_PAGES),
    Fault(DATAFUSION, "checked.parquet", PAGE, SKIPS_PAGES),
    Fault(FASTPARQUET, "checked.parquet", PAGE, SKIPS_PAGES),
    Fault(HYPARQUET, "checked.parquet", PAGE, SKIPS_PAGES),
    Fault(PYARROW, "checked.parquet", PAGE, "checks page checksums only on request", "apache/arrow#38360"),
    Fault(POLARS, "checked.parquet", "bit:at=26132,bit=0", "panics on a wrong count of values"),
    Fault(FASTPARQUET, "checked.parquet", "bit:at=26345,bit=1", "crashes on a wrong column offset"),
    Fault(DUCKDB, "rows.csv.gz", "bit:at=7709,bit=4", "does not check gzip's CRC-32"),
    Fault(DUCKDB, "rows.csv.zst", "truncate:keep=10000", CUT_FRAME),
    Fault(
        DUCKDB_DATABASE,
        "rows.duckdb",
        "swap:at=277760,with=400128,bytes=256",
        "its block checksum misses bytes that change places",
    ),
    Fault(PANDAS, "rows.csv.zst", "truncate:keep=10000", CUT_FRAME),
    Fault(ZSTANDARD, "rows.csv.zst", "truncate:keep=10000", CUT_FRAME),
    Fault(FASTAVRO, "snappy.avro", "bit:at=17988,bit=3", "does not check snappy's CRC-32"),
    Fault(AVSC, "deflate.avro", "truncate:keep=10000", "takes a cut inside a block for the end"),
    Fault(LMDB, "rows.lmdb", "bit:at=16419,bit=3", "aborts on a damaged page", "jnwatson/py-lmdb#306"),
    Fault(TORCH, "array.pt", "bit:at=36656,bit=3", "does not check zip's CRC-32", "pytorch/pytorch#126952"),
    Fault(NETCDF4, "array.nc", "truncate:keep=20000", "fills in a cut file", "Unidata/netcdf4-python#1030"),
    Fault(BZ2, "rows.csv.bz2", "bit:at=5922,bit=4", "`bz2.decompress` drops a damaged later stream"),
    Fault(LZMA, "rows.csv.xz", "bit:at=6601,bit=4", "`lzma.decompress` drops a damaged later stream"),
    Fault(
        TARFILE, "rows.tar", "bit:at=20998,bit=2", "`tarfile` stops at a bad header", "python/cpython#120740"
    ),
    Fault(TARFILE, "rows.tar.gz", "bit:at=13152,bit=3", "`tarfile` never reaches gzip's CRC-32"),
    Fault(
        NODE_TAR,
        "rows.tar",
        "bit:at=20998,bit=2",
        "skips a bad header unless `strict`",
        "isaacs/node-tar#429",
    ),
    Fault(
        FFLATE_GZIP, "rows.csv.gz", "bit:at=388,bit=7", "does not check gzip's CRC-32", "101arrowz/fflate#174"
    ),
    Fault(FFLATE_ZIP, "rows.zip", "bit:at=13140,bit=3", "does not check zip's CRC-32"),
    Fault(JSZIP, "rows.zip", "bit:at=13140,bit=3", "checks zip's CRC-32 only with `checkCRC32`"),
    Fault(
        PILLOW,
        "picture.png",
        "zero-tail:bytes=512",
        "skips the CRC-32 of image data",
        "python-pillow/Pillow#5800",
    ),
    Fault(PILLOW, "deflate.tif", "bit:at=20341,bit=4", "misses a wrong Adler-32"),
    Fault(OPENCV, "deflate.tif", "bit:at=22847,bit=3", "logs a strip's error, and returns the image"),
    Fault(SOUNDFILE, "sound.wav", "truncate:keep=16044", "reads a WAV file that is shorter than it says"),
    Fault(AV, "sound.flac", "bit:at=17960,bit=3", "does not check a frame's CRC-16"),
    Fault(MINIAUDIO, "sound.flac", "bit:at=17960,bit=3", "drops a frame that fails its CRC-16"),
    Fault(PYFASTX, "reads.fastq.gz", "truncate:keep=10000", "takes a cut inside a member for the end"),
]

#: Commands for `audit --io`, each with its file. The files hold the numbers 1 to 20,000.
CALLS = [
    ("n.txt", "jq . {}"),
    ("n.txt.lz4", "lz4 -dc {}"),
    ("n.txt", "node -e 'process.stdout.write(fs.readFileSync(process.argv[1]))' {}"),
    ("n.txt", "openssl base64 -in {}"),
    ("n.txt", "openssl sha256 -r -out {out} {}"),
    ("n.txt", "perl -ne print {}"),
    ("n.db", "sqlite3 {} .dump"),
    ("n.zip", "unzip -p {}"),
    ("n.txt", "awk 1 {}"),
    ("n.txt", "sed -n p {}"),
    ("n.txt", "grep . {}"),
    ("n.txt", "cp {} {out}"),
    ("n.txt.bz2", "bzip2 -dc {}"),
    ("n.txt.br", "brotli -dc {}"),
]

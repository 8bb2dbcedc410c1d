//! The independent readers. None shares code with our writers, and none is given rules of ours:
//! each reads the whole file in its ordinary way, and refuses by exiting with a status other than 0.

use crate::formats::Format;

/// The status with which a Python judge says that its library is not there.
pub(super) const NOT_INSTALLED: i32 = 127;

#[derive(Debug)]
pub(super) struct Judge {
    pub(super) name: &'static str,
    /// The Debian or Python package that holds it.
    pub(super) package: &'static str,
    formats: &'static [&'static str],
    invocation: Invocation,
}

#[derive(Debug)]
enum Invocation {
    /// Words separated by spaces, with `{}` for the file.
    Command(&'static str),
    /// An import, and statements that read the file at `path`.
    Python(&'static str, &'static str),
}

const fn command(
    name: &'static str,
    package: &'static str,
    formats: &'static [&'static str],
    line: &'static str,
) -> Judge {
    Judge { name, package, formats, invocation: Invocation::Command(line) }
}

const fn python(
    name: &'static str,
    package: &'static str,
    formats: &'static [&'static str],
    import: &'static str,
    code: &'static str,
) -> Judge {
    Judge { name, package, formats, invocation: Invocation::Python(import, code) }
}

const TEXT: &[&str] = &["txt", "md", "csv", "html", "log", "eml", "rtf", "yaml", "toml"];

static JUDGES: &[Judge] = &[
    command("qpdf", "qpdf", &["pdf"], "qpdf --check {}"),
    command("pdftotext", "poppler-utils", &["pdf"], "pdftotext {} -"),
    python("python-docx", "python-docx", &["docx"], "import docx", "docx.Document(path)"),
    python("openpyxl", "openpyxl", &["xlsx"], "import openpyxl", "openpyxl.load_workbook(path)"),
    python("python-pptx", "python-pptx", &["pptx"], "import pptx", "pptx.Presentation(path)"),
    command("unzip", "unzip", &["docx", "xlsx", "pptx", "zip"], "unzip -tq {}"),
    python(
        "Python zip",
        "python3",
        &["zip"],
        "import zipfile",
        "archive = zipfile.ZipFile(path)\nfor entry in archive.infolist(): archive.read(entry)",
    ),
    command("pngcheck", "pngcheck", &["png"], "pngcheck -q {}"),
    command("djpeg", "libjpeg-turbo-progs", &["jpg"], "djpeg {}"),
    command("dwebp", "webp", &["webp"], "dwebp {}"),
    command("avifdec", "libavif-bin", &["avif"], "avifdec --info {}"),
    command("djxl", "libjxl-tools", &["jxl"], "djxl --quiet {} decoded.ppm"),
    python(
        "Pillow",
        "pillow",
        &["png", "jpg", "bmp", "gif", "ico", "tiff", "webp", "avif"],
        "from PIL import Image, ImageSequence",
        "for frame in ImageSequence.Iterator(Image.open(path)): frame.load()",
    ),
    command("xmllint", "libxml2-utils", &["svg", "xml"], "xmllint --noout --stream --nonet {}"),
    python(
        "Python json",
        "python3",
        &["json", "geojson"],
        "import json",
        "json.load(open(path, encoding='utf-8'))",
    ),
    python(
        "Python json",
        "python3",
        &["otlp"],
        "import json",
        "for line in open(path, 'rb'): json.loads(line)",
    ),
    python("PyYAML", "pyyaml", &["yaml"], "import yaml", "yaml.safe_load(open(path, 'rb'))"),
    python("Python toml", "python3", &["toml"], "import tomllib", "tomllib.load(open(path, 'rb'))"),
    python("PyAV", "av", &["mp4", "webm"], "import av", "for frame in av.open(path).decode(): pass"),
    python(
        "Python csv",
        "python3",
        &["csv"],
        "import csv",
        "for row in csv.reader(open(path, encoding='utf-8-sig', newline=''), strict=True): pass",
    ),
    // With -I, grep finds nothing in a file that it takes for binary, as it does one with a zero byte.
    command("grep", "grep", TEXT, "grep -I -q ^ {}"),
    command("iconv", "libc-bin", TEXT, "iconv -f UTF-8 -t UTF-8 {}"),
    command("tar", "tar", &["targz"], "tar -tzf {}"),
    command("gzip", "gzip", &["targz"], "gzip -t {}"),
    command("sox", "sox", &["wav"], "sox {} -n"),
    python(
        "Python wave",
        "python3",
        &["wav"],
        "import wave",
        "sound = wave.open(path); sound.readframes(sound.getnframes())",
    ),
];

pub(super) fn of(format: &Format) -> impl Iterator<Item = &'static Judge> {
    JUDGES.iter().filter(|reader| reader.formats.contains(&format.name))
}

impl Judge {
    pub(super) fn arguments(&self) -> Vec<String> {
        match self.invocation {
            Invocation::Command(line) => line.split(' ').map(String::from).collect(),
            Invocation::Python(import, code) => {
                let script = format!(
                    "import sys\ntry: {import}\nexcept ImportError: sys.exit({NOT_INSTALLED})\npath = sys.argv[1]\n{code}"
                );
                vec!["python3".into(), "-c".into(), script, "{}".into()]
            }
        }
    }
}

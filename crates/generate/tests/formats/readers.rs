//! Readers that share no code with our writers.

use scathe_generate::formats::{self, Request};
use serde_json::Value;

use super::sample;
use crate::sandbox::{Ran, Sandbox};

/// Files that wait to be read together, since Python is slow to start.
pub struct Batch {
    pub sandbox: Sandbox,
    files: Vec<(&'static str, String)>,
}

/// A shell command that must accept `$f`.
fn command(format: &str) -> Option<&'static str> {
    Some(match format {
        "pdf" => "qpdf --check $f",
        "png" => "pngcheck $f",
        "jpg" => "djpeg -outfile decoded $f",
        "gif" => "gifsicle --info $f 2>warnings && test ! -s warnings",
        "tiff" => "tiffinfo -D $f 2>warnings && test ! -s warnings",
        "webp" => "dwebp $f",
        "avif" => "avifdec --info $f",
        "jxl" => "djxl $f $f.ppm",
        "svg" | "xml" => "xmllint --noout $f",
        "html" => "tidy -quiet -errors $f",
        "zip" | "docx" | "xlsx" | "pptx" => "unzip -tq $f",
        "targz" => "gzip -t $f && tar -tzf $f",
        "wav" => "sox -V2 $f -n 2>warnings && test ! -s warnings",
        _ => return None,
    })
}

impl Batch {
    pub fn new() -> Self {
        Self { sandbox: Sandbox::new(), files: Vec::new() }
    }

    #[track_caller]
    pub fn add(&mut self, format: &str, request: &Request) -> String {
        self.add_bytes(format, &sample::bytes(format, request))
    }

    pub fn add_bytes(&mut self, format: &str, bytes: &[u8]) -> String {
        let format = formats::find(format).unwrap();
        let name = format!("{}-{}.{}", self.files.len(), bytes.len(), format.extension);
        self.sandbox.write(&name, bytes);
        self.files.push((format.name, name.clone()));
        name
    }

    /// What facts.py says of each file, or the complaint of a reader that refused one.
    pub fn try_read(&self) -> Result<Vec<Value>, Ran> {
        let commands = self.files.iter().filter_map(|(format, name)| Some((command(format)?, name)));
        let mut script: String =
            commands.map(|(line, name)| format!("f={name}; echo $f >&2; ({line}) >&2 || exit 1\n")).collect();
        self.sandbox.write("facts.py", include_str!("facts.py"));
        script += "python3 facts.py";
        script.extend(self.files.iter().map(|(_, name)| format!(" {name}")));
        self.sandbox.write("read.sh", script);
        let ran = Ran::from(self.sandbox.command("sh").arg("read.sh").output().unwrap());
        if ran.code == Some(0) { Ok(ran.json_lines()) } else { Err(ran) }
    }

    #[track_caller]
    pub fn read(&self) -> Vec<Value> {
        let facts = self.try_read().unwrap_or_else(|ran| {
            let lines: Vec<_> = ran.stderr.lines().collect();
            panic!("refused:\n{}", lines[lines.len().saturating_sub(20)..].join("\n"))
        });
        assert_eq!(facts.len(), self.files.len());
        facts
    }
}

#[test]
fn the_readers_refuse_a_broken_file_of_every_format() {
    for format in formats::FORMATS {
        let mut bytes = sample::bytes(format.name, &sample::request(format.name, 5000, ""));
        bytes[..16].fill(0);
        let mut batch = Batch::new();
        batch.add_bytes(format.name, &bytes);
        assert!(batch.try_read().is_err(), "{}", format.name);
    }
}

//! The members of zip and tar.gz files.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};

use scathe_generate::formats::{self, Member, Request};
use serde_json::json;

use super::readers::Batch;
use super::sample::{self, KB, MB, request};
use crate::sandbox::Sandbox;

const ARCHIVES: [(&str, &str); 2] = [("zip", "unzip -q"), ("targz", "tar -xzf")];

fn member(name: &str, content: &[u8]) -> Member {
    let content = content.to_vec();
    Member::new(name, content.len() as u64, move |out| out.write_all(&content))
}

fn at_natural_size(format: &str, members: Vec<Member>) -> Request {
    let request = Request { members, ..Request::default() };
    Request { size: *formats::find(format).unwrap().sizes(&request).unwrap().start(), ..request }
}

#[test]
fn entries_are_whole_files_of_the_format_and_size_given() {
    for (format, unpack) in ARCHIVES {
        let mut batch = Batch::new();
        let settings = "entries=2 entry_format=JPEG entry_size=1.5kb";
        let name = batch.add(format, &request(format, 20 * KB, settings));
        batch.add(format, &request(format, 200 * KB, settings));
        let facts = batch.read();
        assert_eq!(facts[0]["members"], json!([["entry_0001.jpg", 1536], ["entry_0002.jpg", 1536]]));
        assert_eq!(facts[1]["members"][2][0], "padding.dat");
        batch.sandbox.sh(&format!(
            "{unpack} {name}; djpeg -outfile a entry_0001.jpg; djpeg -outfile b entry_0002.jpg; ! cmp a b"
        ));
    }
}

#[test]
fn without_an_entry_size_the_entries_fill_the_archive() {
    for (format, _) in ARCHIVES {
        let mut batch = Batch::new();
        batch.add(format, &request(format, 2 * MB + 1, "entries=300"));
        batch.add(format, &request(format, 3 * MB, ""));
        for (facts, count) in batch.read().iter().zip([300, 1]) {
            let members = facts["members"].as_array().unwrap();
            assert_eq!(members.len(), count);
            assert!(members.iter().map(|member| member[1].as_u64().unwrap()).sum::<u64>() > 1800 * KB);
        }
    }
}

#[test]
fn given_members_come_out_as_they_went_in() {
    let long = format!("{}/a.bin", "n".repeat(150));
    let large = vec![7; MB as usize + 1];
    let contents: [(&str, &[u8]); 4] =
        [("empty", b""), ("dir/größe.txt", b"text"), (&long, &large), ("padding.dat", b"mine")];
    for (format, _) in ARCHIVES {
        let natural =
            at_natural_size(format, contents.iter().map(|(name, content)| member(name, content)).collect());
        let mut batch = Batch::new();
        let name = batch.add(format, &natural);
        batch.add(format, &Request { size: 2 * MB, ..natural });
        let facts = batch.read();
        assert_eq!(facts[0]["members"], json!(contents.map(|(name, content)| (name, content.len()))));
        assert_eq!(facts[1]["members"][4][0], "_padding.dat");
        let module = if format == "zip" { "zipfile" } else { "tarfile" };
        batch.sandbox.sh(&format!("python3 -m {module} -e {name} out"));
        contents
            .iter()
            .for_each(|(name, content)| assert!(batch.sandbox.read(format!("out/{name}")) == *content));
    }
}

#[test]
fn a_member_that_writes_another_size_than_it_said_fails_the_archive() {
    for (format, _) in ARCHIVES {
        let request = at_natural_size(format, vec![Member::new("a", 5, |out| out.write_all(b"four"))]);
        let error = sample::plan(format, &request).write_to(&mut io::sink()).unwrap_err();
        assert_eq!(error.to_string(), "planned 5 bytes but wrote 4");
    }
}

#[test]
fn members_that_cannot_be_stored_are_refused() {
    let refusal = |format, names: &[&str]| {
        let members = names.iter().map(|name| member(name, b"")).collect();
        sample::refusal(format, &Request { members, ..request(format, 20 * KB, "") })
    };
    assert!(refusal("zip", &["a", "a"]).contains("is listed twice"));
    assert!(refusal("zip", &[""]).contains("needs a name"));
    assert!(refusal("targz", &[&"../".repeat(40)]).contains("needs another name"));
    assert!(refusal("png", &["a"]).contains("only zip, targz and eml"));
}

#[test]
fn a_zip_of_more_than_65535_members_uses_zip64() {
    let mut batch = Batch::new();
    batch.add(
        "zip",
        &at_natural_size("zip", (0..66_000).map(|number| member(&number.to_string(), b"x")).collect()),
    );
    assert_eq!(batch.read()[0]["members"][65_999], json!(["65999", 1]));
}

/// Leaves a hole for each large write, so that gigabytes of padding take no disk.
struct Sparse(File);

impl Write for Sparse {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if bytes.len() as u64 <= 64 * KB {
            return self.0.write(bytes);
        }
        self.0.seek(SeekFrom::Current(bytes.len() as i64)).map(|_| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn a_zip_over_4_gib_has_a_directory_that_readers_find() {
    let sandbox = Sandbox::new();
    let plan = sample::plan("zip", &request("zip", 5000 * MB, "entry_size=1kb"));
    plan.write_to(&mut Sparse(File::create(sandbox.path("large.zip")).unwrap())).unwrap();
    assert_eq!(sandbox.path("large.zip").metadata().unwrap().len(), 5000 * MB);
    sandbox
        .sh("unzip -tq large.zip entry_0001.txt; unzip -l large.zip")
        .prints("5242878560 2024-01-01 00:00 padding.dat");
}

use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::process::Command;

use scathe_evidence::{Draft, Folder, Journal, Shard, Stamp, Text};

use crate::{planned, refused};

#[test]
fn a_draft_takes_only_a_free_folder_and_leaves_nothing_if_dropped() {
    let (home, folder) = planned(1);
    refused(Draft::create(folder.path(), 0), "already holds evidence");
    refused(Draft::create(home.path(), 0), "is not empty");
    refused(Draft::create(&home.path().join("source"), 0), "is a file");
    folder.check_inputs().unwrap();

    let new = home.path().join("new");
    refused(Draft::create(&new, u64::MAX), "MiB free");
    let mut draft = Draft::create(&new, 0).unwrap();
    draft.copy_input("target", &home.path().join("source")).unwrap();
    refused(Draft::create(&new, 0), "is not empty");
    drop(draft);
    assert!(!new.exists());
}

#[test]
fn only_a_folder_with_a_plan_opens() {
    let (home, _) = planned(1);
    assert!(Command::new("mkfifo").arg(home.path().join("pipe")).status().unwrap().success());
    for name in ["", "source", "pipe"] {
        refused(Folder::open(&home.path().join(name)), "holds no plan.json");
    }
    refused(Folder::open(&home.path().join("absent")), "check the path");
}

#[test]
fn nothing_outside_the_folder_is_read_or_written() {
    let (home, folder) = planned(1);
    let source = home.path().join("source");
    symlink(&source, folder.path().join("link")).unwrap();
    symlink(home.path(), folder.path().join("up")).unwrap();
    assert_eq!(folder.read("inputs/target").unwrap(), b"content");
    for name in
        ["../source", "inputs/../../source", source.to_str().unwrap(), "up/source", "link", "", "a\0b"]
    {
        assert!(folder.read(name).is_err(), "{name}");
        assert!(folder.write(name, |file| file.write_all(b"overwritten")).is_err(), "{name}");
        let _ = folder.replace(name, |file| file.write_all(b"replaced"));
        assert_eq!(fs::read(&source).unwrap(), b"content", "{name}");
    }
    for name in ["..", "/source", "/scathe-absent"] {
        refused(folder.replace(name, |_| Err(std::io::Error::other("written"))), "not inside the folder");
    }
}

#[test]
fn a_failed_write_keeps_the_old_file_and_the_first_writer_wins() {
    let (_home, folder) = planned(1);
    folder.write_once("note", |file| file.write_all(b"first")).unwrap();
    folder.write_once("note", |file| file.write_all(b"second")).unwrap();
    refused(folder.replace("note", |_| Err(std::io::ErrorKind::StorageFull.into())), "free some space");
    assert_eq!(folder.read("note").unwrap(), b"first");
    assert_eq!(folder.list("").unwrap(), ["inputs", "note", "origin.json", "plan.json"]);
}

#[test]
fn lines_end_at_the_first_fault_and_name_it() {
    let (_home, folder) = planned(1);
    let read = |text: &str| {
        folder.write("rows", |file| file.write_all(text.as_bytes()))?;
        folder.lines::<serde_json::Value>("rows", "rows")?.collect::<scathe_evidence::Result<Vec<_>>>()
    };
    let stamp = "{\"format\":\"scathe-rows\",\"version\":1}\n";
    assert_eq!(read(&format!("{stamp}1\n2\n")).unwrap(), [1, 2]);
    refused(read(""), "is empty");
    refused(read(&format!("{stamp}1\n2")), "line 3: cut short");
    refused(read(&format!("{stamp}[{{\"a\":1,\"a\":2}}]\n")), "line 2: duplicate key `a`");
    refused(read(&stamp.replace("rows", "plan")), "not scathe-rows");
    refused(read(&stamp.replace('1', "4")), "upgrade scathe");
}

#[test]
fn the_seal_notices_each_file_that_changes_or_goes() {
    let (_home, folder) = planned(0);
    Journal::open(&folder, Shard::WHOLE).unwrap().finish().unwrap();
    refused(folder.check_seal(), "unfinished");
    folder.write_once("baseline", |file| file.write_all(b"clean")).unwrap();
    folder.seal(&Stamp::new("summary")).unwrap();
    let names = folder.check_seal().unwrap().files.into_keys().chain(["seal.json".into()]);
    for name in names {
        let path = folder.path().join(&name);
        let bytes = folder.read(&name).unwrap();
        fs::write(&path, [&bytes[..], b"\n"].concat()).unwrap();
        refused(folder.check_seal(), &name);
        fs::remove_file(&path).unwrap();
        refused(folder.check_seal(), &name);
        fs::write(&path, bytes).unwrap();
    }
    fs::create_dir(folder.path().join("shards/1-of-2")).unwrap();
    refused(folder.check_seal(), "different splits");
}

#[test]
fn any_name_survives_json_and_the_shell() {
    for name in [&b"plain"[..], b"", b"a b", b"it's", b"\xff\n'\\", "é$(x)".as_bytes(), b"\x1b[2J"] {
        let text = Text::from(OsStr::from_bytes(name));
        assert_eq!(serde_json::from_str::<Text>(&serde_json::to_string(&text).unwrap()).unwrap(), text);
        let echoed =
            Command::new("bash").arg("-c").arg(format!("printf %s {}", text.quoted())).output().unwrap();
        assert_eq!(echoed.stdout, name);
        assert!(!text.quoted().contains(char::is_control));
    }
}

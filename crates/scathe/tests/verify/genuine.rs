//! Evidence from real runs. Each is run once, and every test works on a copy.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use crate::harness::{Sandbox, repository};

/// The files of an evidence folder.
pub type Genuine = BTreeMap<PathBuf, Vec<u8>>;

/// Refuses a file of another length, and otherwise warns and prints the first 600 of its 1,000 bytes.
const HEAD: &str = r#"sh -c 'echo reading >&2; test $(wc -c <"$0") = 1000 && head -c 600 "$0"' {}"#;

pub static PROTOCOL: LazyLock<Genuine> =
    LazyLock::new(|| audit(&format!("data --protocol axis5 --donor donor -- {HEAD}")));
/// The default plan, whose findings' outputs are in the pack.
pub static DRAWN: LazyLock<Genuine> = LazyLock::new(|| {
    audit(&format!(
        "data --cases 40 --guard both --timeout 20 --sidecar donor --truth truth --partial-output -- {HEAD}"
    ))
});
/// A rule, with silent errors that are no findings and so have no stored output.
pub static RULED: LazyLock<Genuine> =
    LazyLock::new(|| audit("tiny --every byte --fail-on crash --partial-output -- head -c 6 {}"));
/// A checker with a pattern of refusal and a decoder, and every file kept.
pub static DECODED: LazyLock<Genuine> = LazyLock::new(|| {
    audit(
        "tiny --every byte --keep all --partial-output --refuse-if-stdout ^0 --decoder 'head -c 6 {}' -- sh -c 'grep -ac ^0 $0; :' {}",
    )
});
/// A checker that prints nothing.
pub static BLIND: LazyLock<Genuine> = LazyLock::new(|| audit("tiny --every cut -- grep -aq 012 {}"));

pub fn inputs() -> Sandbox {
    let sandbox = Sandbox::new();
    let numbers = |from: u32| (from..from + 200).map(|number| format!("{number}\n")).collect::<String>();
    sandbox.write("data", numbers(1000));
    sandbox.write("truth", &numbers(1000)[..600]);
    sandbox.write("donor", numbers(5000));
    sandbox.write("tiny", "0123456789\r\n");
    sandbox
}

pub fn audit(arguments: &str) -> Genuine {
    audit_in(&inputs(), arguments)
}

pub fn audit_in(sandbox: &Sandbox, arguments: &str) -> Genuine {
    job_in(sandbox, "audit", arguments)
}

pub fn job_in(sandbox: &Sandbox, job: &str, arguments: &str) -> Genuine {
    let ran = sandbox.scathe(&format!("{job} --out e {arguments}"));
    assert!(matches!(ran.code, Some(0 | 10 | 12)), "{arguments}: {ran:#?}");
    let files = files_of(&sandbox.path("e"));
    fs::remove_dir_all(sandbox.path("e")).unwrap();
    files
}

/// The evidence that a released scathe wrote, such as `1/audit`.
pub fn pinned(name: &str) -> Genuine {
    files_of(&repository().join("tests/pinned").join(name))
}

fn files_of(folder: &Path) -> Genuine {
    let mut files = Genuine::new();
    gather(folder, Path::new(""), &mut files);
    files
}

fn gather(root: &Path, folder: &Path, files: &mut Genuine) {
    for entry in fs::read_dir(root.join(folder)).unwrap() {
        let name = folder.join(entry.unwrap().file_name());
        if root.join(&name).is_dir() {
            gather(root, &name, files);
        } else {
            files.insert(name.clone(), fs::read(root.join(name)).unwrap());
        }
    }
}

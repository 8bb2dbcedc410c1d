//! An image of a file system, mounted where only this test sees it.

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

/// Mounts `$1` at `$2`, names the loop device, and holds the mount until its stdin closes. Without direct I/O, a write
/// to the device would be too quick to lose a race.
const MOUNT: &str = r#"mount -o loop "$1" "$2"; device=$(findmnt -no SOURCE "$2")
/usr/sbin/losetup --direct-io=on "$device" 2>/dev/null || true
echo "${device#/dev/}"; cat; umount "$2""#;

pub type RealState = BTreeMap<PathBuf, RealItem>;

#[derive(PartialEq)]
pub struct RealItem {
    pub is_folder: bool,
    pub mode: u32,
    pub content: Vec<u8>,
}

impl RealItem {
    /// Its mode, and each run of equal bytes.
    pub fn summary(&self) -> String {
        let runs: Vec<_> =
            self.content.chunk_by(PartialEq::eq).map(|run| format!("{}x{}", run.len(), run[0])).collect();
        format!("{:o} {}", self.mode, runs.join(" "))
    }
}

pub struct Image(TempDir);

struct Mount {
    holder: Child,
    /// Leads to the mount, through the process in whose namespace it is.
    path: PathBuf,
    /// The kernel's counts of the requests to its device.
    counts: PathBuf,
}

impl Image {
    pub fn make(file_system: &str) -> Self {
        let image = Self(tempfile::tempdir().unwrap());
        let (size, options) = match file_system {
            "ext4" => ("32M", "-b 4096 -E lazy_itable_init=0"),
            "xfs" => ("300M", ""),
            _ => ("128M", ""),
        };
        image.sh(&format!("mkdir mount; truncate -s {size} made; /usr/sbin/mkfs.{file_system} -q {options} made; fallocate -d made"));
        image
    }

    fn sh(&self, script: &str) {
        let ran = Command::new("sh").args(["-ec", script]).current_dir(&self.0).output().unwrap();
        assert!(ran.status.success(), "{script}: {}", String::from_utf8_lossy(&ran.stderr));
    }

    /// Has `write` fill a new folder. Returns its result, what the folder then holds, and what a power cut leaves of it.
    pub fn cut<T>(&self, write: impl FnOnce(&Path) -> T) -> (T, RealState, RealState) {
        self.sh("rm -f disk; cp made disk");
        let mount = self.mount("disk");
        let result = write(&mount.path.join("top"));
        // A copy that overlaps a write would be a state that the disk never had.
        loop {
            let before = mount.requests();
            self.sh("rm -f cut; cp disk cut");
            if before.is_some() && before == mount.requests() {
                break;
            }
        }
        let in_memory = read(&mount.path.join("top"));
        // XFS and btrfs do not mount two disks with one id.
        drop(mount);
        (result, in_memory, read(&self.mount("cut").path.join("top")))
    }

    fn mount(&self, image: &str) -> Mount {
        let place = self.0.path().join("mount");
        let mut command = Command::new("unshare");
        command.args(["--mount", "sh", "-ec", MOUNT, "sh", image]).arg(&place).current_dir(&self.0);
        let mut holder = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let device = BufReader::new(holder.stdout.as_mut().unwrap())
            .lines()
            .next()
            .expect("the image mounts")
            .unwrap();
        let path = format!("/proc/{}/root{}", holder.id(), place.display()).into();
        Mount { holder, path, counts: format!("/sys/block/{device}/stat").into() }
    }
}

impl Mount {
    /// Returns how many sectors were written, or `None` while a request is under way.
    fn requests(&self) -> Option<String> {
        let counts = fs::read_to_string(&self.counts).unwrap();
        let counts: Vec<_> = counts.split_whitespace().collect();
        (counts[8] == "0").then(|| counts[6].into())
    }
}

impl Drop for Mount {
    fn drop(&mut self) {
        // This closes its stdin.
        self.holder.wait().unwrap();
    }
}

pub fn read(top: &Path) -> RealState {
    let mut state = RealState::new();
    let mut unread = vec![PathBuf::new()];
    while let Some(path) = unread.pop() {
        let real = top.join(&path);
        let is_folder = real.is_dir();
        if is_folder {
            unread.extend(real.read_dir().unwrap().map(|entry| path.join(entry.unwrap().file_name())));
        }
        let content = if is_folder { Vec::new() } else { fs::read(&real).unwrap() };
        state.insert(
            path,
            RealItem { is_folder, mode: real.metadata().unwrap().permissions().mode() & 0o777, content },
        );
    }
    state
}

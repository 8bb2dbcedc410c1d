//! The processes below this one: their memory, and their end.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use rustix::io::Errno;
use rustix::process::{Pid, WaitOptions, getpid, wait, waitpid};

use super::kills::kill_process;

/// Kills and reaps every descendant. Only direct children are signalled, because an unreaped child's id
/// cannot pass to a stranger. Their own children fall to this process, the subreaper, and go in the next round.
pub fn end_all() {
    loop {
        match wait(WaitOptions::NOHANG) {
            Ok(Some(_)) | Err(Errno::INTR) => continue,
            Ok(None) => {}
            Err(_) => return,
        }
        let children = children();
        let killed = children.iter().filter(|&&child| kill_process(child)).count();
        if killed > 0 {
            let _ = wait(WaitOptions::empty());
        } else if !children.is_empty() {
            // What is left took another user's rights, and waiting for it could take for ever.
            return;
        }
    }
}

/// A child that outlives the cases: the snapshot.
pub struct Spared {
    id: Pid,
    /// The kernel lists children by thread. The lists stay open, since opening them takes a tenth of a small case.
    lists: Vec<File>,
}

impl Spared {
    pub fn new(id: Pid) -> io::Result<Self> {
        let threads = fs::read_dir("/proc/self/task")?;
        let lists = threads.map(|thread| File::open(thread?.path().join("children")));
        Ok(Self { id, lists: lists.collect::<io::Result<_>>()? })
    }

    /// Kills and reaps every descendant but the spared child.
    pub fn end_others(&self) {
        while !self.is_alone() {
            let mut killed = self.others();
            killed.retain(|&child| kill_process(child));
            if killed.is_empty() {
                return;
            }
            for child in killed {
                let _ = waitpid(Some(child), WaitOptions::empty());
            }
        }
    }

    /// Returns the [`resident_bytes`] of the other descendants. Near the limit the snapshot is counted too, since a
    /// fork's share alone would leave out half of the pages that the two have in common.
    pub fn resident_bytes_of_others(&self, limit: u64) -> u64 {
        let at_most = resident_bytes(self.others(), u64::MAX);
        if at_most <= limit { at_most } else { at_most.min(resident_bytes(children(), limit)) }
    }

    fn others(&self) -> Vec<Pid> {
        children().into_iter().filter(|&child| child != self.id).collect()
    }

    /// Returns whether the spared child is our only one. A second id would show within the first bytes of a list.
    fn is_alone(&self) -> bool {
        self.lists.iter().all(|list| {
            let mut text = [0; 32];
            let is_own = |id: &u64| *id == self.id.as_raw_pid() as u64;
            list.read_at(&mut text, 0)
                .is_ok_and(|len| numbers(&String::from_utf8_lossy(&text[..len])).iter().all(is_own))
        })
    }
}

/// The children of this process.
pub fn children() -> Vec<Pid> {
    children_of(getpid())
}

/// Returns some processes, followed by all their descendants.
pub fn with_descendants(mut processes: Vec<Pid>) -> Vec<Pid> {
    let mut next = 0;
    while let Some(&process) = processes.get(next) {
        processes.extend(children_of(process));
        next += 1;
    }
    processes
}

/// Returns the memory that some processes and their descendants have in use, private or shared. Mapped files are
/// left out, since the kernel can drop those. A figure within `limit` is only an upper bound.
pub fn resident_bytes(processes: Vec<Pid>, limit: u64) -> u64 {
    let processes = with_descendants(processes);
    let at_most = processes.iter().filter_map(|&process| resident_kilobytes(process)).sum::<u64>() << 10;
    if at_most <= limit {
        return at_most;
    }
    processes.iter().filter_map(|&process| proportional_kilobytes(process)).sum::<u64>() << 10
}

/// This measure is cheap, but counts a page once for each process that shares it.
fn resident_kilobytes(process: Pid) -> Option<u64> {
    kilobytes(process, "status", ["RssAnon:", "RssShmem:"])
}

/// This measure shares each page out, but walks the page tables. Kernels before 5.3 do not have it.
fn proportional_kilobytes(process: Pid) -> Option<u64> {
    kilobytes(process, "smaps_rollup", ["Pss_Anon:", "Pss_Shmem:"]).or_else(|| resident_kilobytes(process))
}

/// The sum of two fields in one of a process's files.
fn kilobytes(process: Pid, file: &str, fields: [&str; 2]) -> Option<u64> {
    let content = fs::read(format!("/proc/{process}/{file}")).ok()?;
    let text = String::from_utf8_lossy(&content);
    let value = |field| numbers(text.lines().find_map(|line| line.strip_prefix(field))?).first().copied();
    fields.into_iter().map(value).sum()
}

fn children_of(parent: Pid) -> Vec<Pid> {
    static ARE_LISTED: LazyLock<bool> = LazyLock::new(|| Path::new("/proc/thread-self/children").exists());
    let ids: Vec<u64> = if *ARE_LISTED {
        let threads = entries(format!("/proc/{parent}/task"));
        threads
            .flat_map(|thread| numbers(&fs::read_to_string(thread.join("children")).unwrap_or_default()))
            .collect()
    } else {
        entries("/proc").filter_map(|process| id_if_child(&process, parent)).collect()
    };
    ids.into_iter().filter_map(|id| Pid::from_raw(id.try_into().ok()?)).collect()
}

/// Returns the id of a folder in /proc, if it is a child of `parent`. This serves kernels that list no children.
fn id_if_child(process: &Path, parent: Pid) -> Option<u64> {
    let id = process.file_name()?.to_str()?.parse().ok()?;
    let stat = fs::read(process.join("stat")).ok()?;
    // The parent's id is the first number after the name, which is in brackets and may hold anything.
    let parent_id = *numbers(String::from_utf8_lossy(&stat).rsplit_once(')')?.1).first()?;
    (i32::try_from(parent_id) == Ok(parent.as_raw_pid())).then_some(id)
}

/// Lists a folder in /proc. It is empty if its process has gone.
fn entries(folder: impl AsRef<Path>) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn numbers(text: &str) -> Vec<u64> {
    text.split_whitespace().filter_map(|word| word.parse().ok()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_scan_of_proc_knows_a_child_from_a_stranger() {
        let mut child = std::process::Command::new("sleep").arg("60").spawn().unwrap();
        let entry = format!("/proc/{}", child.id());
        let found = (id_if_child(entry.as_ref(), getpid()), id_if_child(entry.as_ref(), Pid::INIT));
        child.kill().unwrap();
        child.wait().unwrap();
        assert_eq!(found, (Some(child.id().into()), None));
    }
}

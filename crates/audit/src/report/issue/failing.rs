//! The lines of a script that make one of the reader's calls fail.

use std::path::PathBuf;

use scathe_engine::report::script::{Script, calls, on_a_full_disk};
use scathe_evidence::audit::Spec;
use scathe_evidence::{Amount, FailingCall, OutputCall, Text};

use crate::report::rows::CaseRow;

/// Which of a reader's calls the script fails in turn. The case knows its place only in bytes.
const MOST_CALLS: u32 = 50;

/// For awk, on a trace: whether a line closes the file to which its process wrote last.
const CLOSES_WRITTEN_FILE: &str = r#"$2 ~ /write|copy_file|sendfile|splice/ && /\/bad\// { last[$1] = $0 } $2 == "close" && index(last[$1], substr($3, 1, length($3) - 1))"#;

/// strace cannot make a call move only some of its bytes. This library ends a read of `$FILE` with byte `LAST`, and then
/// makes `$CUT`.
const SHORT_READ: &str = r#"#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>
static size_t cut(int f, off_t at, size_t n) {
  struct stat own, chosen;
  if (at < 0 || at > LAST || at + n <= LAST + 1 || fstat(f, &own) || stat(getenv("FILE"), &chosen)) return n;
  if (own.st_dev != chosen.st_dev || own.st_ino != chosen.st_ino) return n;
  mkdir(getenv("CUT"), 0700);
  return LAST + 1 - at;
}
ssize_t read(int f, void *b, size_t n) { return syscall(SYS_read, f, b, cut(f, lseek(f, 0, SEEK_CUR), n)); }
ssize_t pread(int f, void *b, size_t n, off_t at) { return syscall(SYS_pread64, f, b, cut(f, at, n), at); }
ssize_t pread64(int f, void *b, size_t n, off_t at) { return pread(f, b, n, at); }"#;

/// Nor can it end a listing between two names that one call gives. This library fails that of `$FOLDER` after `NAMES`.
const PARTIAL_LISTING: &str = r#"#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
struct dirent *readdir(DIR *d) {
  static long given;
  struct stat own, chosen;
  struct dirent *e = ((struct dirent *(*)(DIR *))dlsym(RTLD_NEXT, "readdir"))(d);
  if (!e || !strcmp(e->d_name, ".") || !strcmp(e->d_name, "..")) return e;
  if (fstat(dirfd(d), &own) || stat(getenv("FOLDER"), &chosen)) return e;
  if (own.st_dev != chosen.st_dev || own.st_ino != chosen.st_ino || given++ < NAMES) return e;
  given = 0;
  errno = EIO;
  return 0;
}
struct dirent64 *readdir64(DIR *d) { return (struct dirent64 *)readdir(d); }"#;

/// The file that the call is about, from the reader's folder. Returns `None` if that may be one of several.
pub fn path(spec: &Spec, row: &CaseRow, call: FailingCall, outputs: &[Text]) -> Option<Text> {
    match outputs {
        _ if !call.is_of_output() => {
            let file = row.case.file.iter().map(Text::as_path);
            Some(Text::from(&[spec.target.as_path()].into_iter().chain(file).collect::<PathBuf>()))
        }
        [] => Some("../bad.out".into()),
        [only] => Some(only.clone()),
        _ => None,
    }
}

/// Runs the reader on `bad/` so that the call fails, with `check` after each run.
pub fn run(script: &mut Script, call: FailingCall, path: &Text, check: &str) {
    let path = path.quoted();
    let output = call.output_call().map(|(call, ..)| call);
    let (names, error, lasting) = match (call, call.output_call()) {
        (_, Some((OutputCall::Create, ..))) => (calls::OPEN, "EIO", false),
        (_, Some((OutputCall::Rename, _, lasting))) => (calls::NAME, "ENOSPC", lasting),
        (_, Some((OutputCall::Length, _, lasting))) => (calls::SET_LENGTH, "EIO", lasting),
        (_, Some((OutputCall::Folder, _, lasting))) => (calls::MKDIR, "EIO", lasting),
        (_, Some((OutputCall::Symlink, _, lasting))) => (calls::SYMLINK, "EIO", lasting),
        (_, Some((OutputCall::Reread, ..))) => (calls::READ, "EIO", false),
        (_, Some((OutputCall::Close, ..))) => (calls::CLOSE, "EIO", false),
        (_, Some((OutputCall::Sync, ..))) => (calls::SYNC, "EIO", false),
        (FailingCall::ShortRead { at }, _) => return cut_read_short(script, at, &path, check),
        (FailingCall::Read { .. }, _) => (calls::READ, "EIO", true),
        (FailingCall::InterruptedRead { .. }, _) => (calls::READ, "EINTR", false),
        (FailingCall::List { lasting, .. }, _) => (calls::LIST, "EIO", lasting),
        (FailingCall::Write { lasting, .. }, _) => (calls::WRITE, "ENOSPC", lasting),
        (FailingCall::Stat { lasting }, _) => (calls::STAT, "EIO", lasting),
        _ => (calls::OPEN, "EIO", false),
    };
    let lasting = if lasting { "+" } else { "" };
    // strace knows a call that names the file by that name, and one on a descriptor by the whole path.
    let only = match output {
        None | Some(OutputCall::Create | OutputCall::Close) => {
            format!(r#"-P {path} -P "$(realpath -m bad/{path})" "#)
        }
        // With no path at all, strace would fail the reads of every file.
        Some(OutputCall::Reread) => r#"-P "$work"/none "${made[@]}" "#.into(),
        // The file may still have a temporary name.
        Some(_) => String::new(),
    };
    let inject = format!("-e inject={names}:error={error}:when=$n{lasting}");
    let strace = script.strace();
    if output == Some(OutputCall::Reread) {
        script.line("# A run without faults finds the files that it makes.");
        script.line(format!("fresh bad; run bad {strace}"));
        script.line(r"mapfile -t made < <(sed -n '/O_CREAT/s/.* = [0-9]*<\(.*\)>$/-P\n\1/p' trace)");
    }
    script.line(format!("for n in $(seq {MOST_CALLS}); do"));
    script.line(format!("  fresh bad; run bad {strace} {only}{inject}; status=$?"));
    script.line(format!("  {check}"));
    script.line("done");

    if output == Some(OutputCall::Create) || (output == Some(OutputCall::Close) && path != "../bad.out") {
        let wanted = if output == Some(OutputCall::Close) { CLOSES_WRITTEN_FILE } else { "/O_CREAT/" };
        script.line(
            "# The output may have a temporary name at first, so a run without faults finds its calls.",
        );
        script.line(format!("fresh bad; run bad {strace}"));
        script.line(format!(
            "for n in $(awk -F'[ (]+' '{{ n = ++made[$1, $2] }} {wanted} && !had[n]++ {{ print n }}' trace); do"
        ));
        script.line(format!("  fresh bad; run bad {strace} {inject}; status=$?"));
        script.line(format!("  {check}"));
        script.line("done");
    } else if let FailingCall::Write { after, .. } = call {
        // The output may be a folder.
        let good = if path == "../bad.out" { "good.out".into() } else { format!("good/{path}") };
        script.line(format!("size=$(find {good} -type f -printf '%s\\n' | sort -n | tail -1)"));
        let room = match after {
            Amount::Bytes(bytes) => bytes.to_string(),
            Amount::AllBut(bytes) => format!("$(( size > {bytes} ? size - {bytes} : 0 ))"),
            Amount::Percent(share) => format!("$(( size * {share} / 100 ))"),
        };
        script.line(format!("fresh bad; run bad {}; status=$?", on_a_full_disk(&room)));
        script.line(check);
    } else if let FailingCall::List { after: names @ 1.., .. } = call {
        script.line(format!(
            "cc -shared -fPIC -D_GNU_SOURCE -DNAMES={names} -o list.so -x c - -ldl <<< '{PARTIAL_LISTING}' || exit 2"
        ));
        script.line(format!(
            r#"fresh bad; run bad env LD_PRELOAD="$work"/list.so FOLDER="$work"/bad/{path}; status=$?"#
        ));
        script.line(check);
    }
}

fn cut_read_short(script: &mut Script, at: u64, path: &str, check: &str) {
    script.line(format!("cc -shared -fPIC -DLAST={at}L -o short.so -x c - <<< '{SHORT_READ}' || exit 2"));
    script.line(format!(
        r#"run bad env LD_PRELOAD="$work"/short.so FILE="$work"/bad/{path} CUT="$work"/cut; status=$?"#
    ));
    script.line(r#"[[ -e cut ]] || { echo "No read of it could be cut short."; exit 2; }"#);
    script.line(check);
}

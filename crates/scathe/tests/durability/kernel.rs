//! The tracer, held to the kernel: the same seeded calls must do the same with it and without it.

use scathe_durability::save_state;
use scathe_evidence::Folder;
use scathe_evidence::durability::{Case, Fault, Record, Spec};

use crate::harness::Sandbox;
use crate::{durability, python, sandbox};

const CALLS: u32 = 400;

/// `SCATHE_SEQUENCES` sets another number.
fn seeds(usual: u32) -> std::ops::Range<u32> {
    0..std::env::var("SCATHE_SEQUENCES").map_or(usual, |count| count.parse().unwrap())
}

fn with_random_calls() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("calls.py", include_str!("random_calls.py"));
    sandbox.sh("mkdir -p start/d; seq 2000 > start/a; ln start/a start/d/e; chmod 750 start/d");
    sandbox
}

/// Each path with its kind, mode, number of names, link and hash. The top is left out, since a saved state is closed there.
fn listing(sandbox: &Sandbox, folder: &str) -> String {
    let files = "find . -type f -printf '%p %n ' -exec sha256sum {} ';' | sort";
    sandbox.sh(&format!("cd {folder}; find . -mindepth 1 -printf '%p %y %m %l\\n' | sort; {files}")).stdout
}

#[test]
fn each_call_returns_what_it_does_natively_and_the_record_gives_the_same_folder() {
    let sandbox = with_random_calls();
    for seed in seeds(15) {
        let calls = |folder| format!("python3 -S calls.py {folder} {seed} {CALLS}");
        let native = sandbox
            .sh(&format!("rm -rf native ev recorded; cp -a start native; {} native", calls("native")))
            .stdout;
        sandbox
            .scathe(&format!(
                "prepare durability start --cases 1 --out ev --read 'ls {{}}' -- {}",
                calls("{}")
            ))
            .exits(0);
        let printed = String::from_utf8(sandbox.read("ev/inputs/printed")).unwrap();
        assert_eq!(
            printed.lines().zip(native.lines()).enumerate().find(|(_, (one, other))| one != other),
            None,
            "seed {seed}"
        );
        assert_eq!(printed.len(), native.len(), "seed {seed}");

        let folder = Folder::open(&sandbox.path("ev")).unwrap();
        assert_eq!(folder.spec::<Spec>().unwrap().unrecorded, None, "seed {seed}");
        let end = Case::after(Fault::Kill, Record::read(&folder).unwrap().calls.len() as u32);
        save_state(&folder, &end, &sandbox.path("recorded")).unwrap();
        // A saved state has no such file.
        sandbox.sh("find native -type f -exec chmod ug-s {} +");
        assert_eq!(listing(&sandbox, "recorded"), listing(&sandbox, "native"), "seed {seed}");
    }
}

#[test]
fn under_audit_io_too_each_call_returns_what_it_does_natively() {
    let sandbox = with_random_calls();
    for seed in seeds(5) {
        let calls = format!("python3 -S calls.py FOLDER {seed} {CALLS}");
        sandbox.sh(&format!(
            "rm -rf native ev; cp -rL start native; chmod 750 native/d; {} native > truth",
            calls.replace("FOLDER", "native")
        ));
        let audit = format!(
            "audit start --damage sync-error --truth truth --out ev -- {}",
            calls.replace("FOLDER", "{}")
        );
        // A control that differs from the truth exits 11. Here the fault never fires.
        sandbox.scathe(&audit).exits(12).prints("made none of the calls");
    }
}

/// Each run ends with the verifier, which checks each loss against the model, builds each state again, and compares.
#[test]
fn the_verifier_agrees_on_every_state_of_random_calls() {
    let sandbox = with_random_calls();
    for (seed, model) in seeds(4).zip(["posix", "ext4"].into_iter().cycle()) {
        let read = "--read \"sh -c 'ls {} | wc -l'\"";
        let ran = durability(
            &sandbox,
            &format!(
                "start --model {model} --faults kill,power --cases 120 {read} -- python3 -S calls.py {{}} {seed} 120"
            ),
        );
        sandbox.scathe(ran.offered("verify")).exits(0).prints("each built again");
    }
}

#[test]
fn what_no_record_can_hold_is_named() {
    let sandbox = sandbox();
    sandbox.write("hidden.c", include_str!("hidden.c"));
    sandbox.sh("gcc hidden.c -o hidden");
    for call in ["io_submit", "io_uring", "fallocate", "setxattr"] {
        // Not every kernel and file system has them all.
        if sandbox
            .sh(&format!("cp text/f copy; ./hidden {call} write copy || echo lacking"))
            .stdout
            .is_empty()
        {
            durability(&sandbox, &format!("text -- ./hidden {call} write {{}}/f"))
                .exits(12)
                .prints(&format!("uses {call}"));
        }
    }
    for call in ["io_submit", "io_uring"] {
        if sandbox.sh(&format!("./hidden {call} read text/f > /dev/null || echo lacking")).stdout.is_empty() {
            sandbox
                .scathe(&format!("audit text/f --io --cases 20 -- ./hidden {call} read {{}}"))
                .exits(12)
                .prints(call);
            // To read in that way hides nothing from a record.
            let save = format!(
                "./hidden {call} read $0/f > $0/t && echo >> $0/t && sync $0/t && mv $0/t $0/f && sync $0"
            );
            durability(&sandbox, &format!("text -- sh -c '{save}' {{}}")).exits(0);
        }
    }
}

#[test]
fn a_buffer_that_another_thread_changes_is_recorded_as_it_was_written() {
    let sandbox = sandbox();
    let script = "import threading
data, fd = bytearray(1 << 20), os.open('tmp', os.O_WRONLY | os.O_CREAT)
def count():
    for n in range(1 << 60): data[:8] = n.to_bytes(8, 'big')
threading.Thread(target=count, daemon=True).start()
for _ in range(8): os.write(fd, data)
os.rename('tmp', 'f')";
    durability(&sandbox, &format!("text --faults kill {}", python(&sandbox, script))).exits(0);
}

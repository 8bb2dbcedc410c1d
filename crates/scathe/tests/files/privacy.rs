//! Nothing that scathe writes is open to someone who cannot read what it was made from.

use crate::harness::Sandbox;
use crate::{JOBS, sandbox, sh};

/// The files in `out` that the group or others can reach and read.
fn open_files(sandbox: &Sandbox) -> Vec<String> {
    let found = sh(sandbox, "find out -type d ! -perm /011 -prune -o -type f -perm /044 -print");
    found.stdout.lines().map(String::from).collect()
}

/// Makes everything that can be made from a file, in folders that are open themselves.
fn make_all(sandbox: &Sandbox, file: &str) {
    sh(
        sandbox,
        &format!(
            "rm -rf out; mkdir -p out/e out/bl out/found; touch out/r.html
         job audit {file} --damage bit --keep all --out out/e --baseline out/bl --update-baseline -- cat {{}}
         scathe report out/e --out out/r.html; scathe compare out/e --out out/c.txt
         scathe export out/e --out out/found; scathe export out/bl --out out/new
         scathe replay out/e $(ls out/e/cases) --out out/replayed
         scathe break {file} --damage bit --out out/broken
         scathe generate --from {file} --damage bit --out out/fx"
        ),
    );
}

#[test]
fn all_that_is_made_from_a_private_file_is_private() {
    let sandbox = sandbox();
    sh(
        &sandbox,
        "cp word secret; chmod 600 secret; mkdir -m 700 closed; cp word closed; ln -s closed/word link",
    );
    for file in ["secret", "link"] {
        make_all(&sandbox, file);
        assert_eq!(open_files(&sandbox), [""; 0], "{file}");
    }
    make_all(&sandbox, "word");
    assert_eq!(open_files(&sandbox).len(), sh(&sandbox, "find out -type f").stdout.lines().count());
}

#[test]
fn one_private_input_closes_the_evidence_of_any_job() {
    let sandbox = sandbox();
    sh(&sandbox, "cp word public; chmod 600 word store/f outputs.jsonl fx/*.txt; mkdir out");
    let others = [
        ("audit public --cases 2 --truth word", "-- cat {}"),
        ("audit store --cases 2", "-- cat {}/f"),
        ("audit public --cases 2", "-- cat word {}"),
    ];
    for (number, (job, program)) in JOBS.into_iter().chain(others).enumerate() {
        sh(
            &sandbox,
            &format!(
                "job {job} --out out/{number} {program}; scathe report out/{number} --out out/r{number}"
            ),
        );
    }
    sh(
        &sandbox,
        "scathe break store --damage bit:file=f --out out/broken; scathe export out/1 --out out/states",
    );
    assert_eq!(open_files(&sandbox), [""; 0]);
}

#[test]
fn a_group_that_can_read_the_input_can_read_the_evidence() {
    let ran = sh(
        &sandbox(),
        "chmod 640 word; job audit word --cases 2 --out e -- cat {}; stat -c %a e e/summary.json",
    );
    assert_eq!(ran.stdout, "750\n640\n");
}

#[test]
fn scratch_folders_are_closed() {
    let sandbox = sandbox();
    sandbox.write("reader.sh", "test $(stat -c %a ..) = 700 && cat \"$1\"");
    sh(&sandbox, "job audit word --cases 2 -- sh reader.sh {}");
}

#[test]
fn the_default_folder_ignores_itself_in_git_and_a_refused_run_leaves_none() {
    let sandbox = sandbox();
    sh(&sandbox, "git init -q .; git add .");
    for out in ["", "--out scathe.out/mine", "--out scathe.out"] {
        let ran = sh(
            &sandbox,
            &format!(
                "job audit word --cases 2 {out} -- cat {{}}; git ls-files -o --exclude-standard; rm -r scathe.out"
            ),
        );
        assert_eq!(ran.stdout, "", "{out}");
    }
    sandbox.scathe("audit word -- false").exits(11);
    assert!(!sandbox.path("scathe.out").exists());
    sh(
        &sandbox,
        "job audit word --cases 2 --out mine -- cat {}; git ls-files -o --exclude-standard | grep mine/plan.json",
    );
}

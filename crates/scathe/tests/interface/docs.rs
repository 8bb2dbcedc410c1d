//! The commands that the docs show work, and their links lead somewhere.

use std::fs;
use std::path::{Path, PathBuf};

use crate::harness::{Ran, Sandbox, repository};

/// Commands that need more than a folder, each with what runs it instead.
const RUN_ELSEWHERE: &[(&str, &str)] = &[
    ("scripts/test", "is what runs this test"),
    ("--slurm", "tests/cluster, on a real Slurm"),
    ("scathe window", "tests/window, in a browser"),
    ("bench/", "takes minutes, and measures time"),
];

/// What the pages take the reader to have. A job's exit code of 10 or 12 is a result, and no failure.
const PRELUDE: &str = r#"
set -e -o pipefail
scathe() { "$SCATHE" "$@" || { code=$?; [[ $code == 1[02] ]] || exit $code; }; }
cargo() { [[ "$1 $2 $3" == "run --release --" ]] && scathe "${@:4}"; }
cp -r "$REPOSITORY/examples" .
"#;

fn pages() -> Vec<PathBuf> {
    let docs = fs::read_dir(repository().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let others =
        ["README.md", "CONTRIBUTING.md", "examples/mutate/README.md"].map(|name| repository().join(name));
    docs.filter(|path| path.extension().is_some_and(|extension| extension == "md")).chain(others).collect()
}

/// The lines of a page's `sh` blocks, and the `$` lines of its `console` blocks.
fn commands(page: &Path) -> Vec<String> {
    let (text, mut fence, mut commands) = (fs::read_to_string(page).unwrap(), None, Vec::new());
    for line in text.lines() {
        match (line.strip_prefix("```"), fence) {
            (Some(language), None) => fence = Some(language),
            (Some(_), Some(_)) => fence = None,
            (None, Some("sh")) => commands.push(line.to_owned()),
            (None, Some("console")) => commands.extend(line.strip_prefix("$ ").map(String::from)),
            (None, None | Some("")) => {
                let is_command = line.trim_start().trim_start_matches("$ ").starts_with("scathe ");
                let in_block = fence.is_some() || line.starts_with("    ");
                assert!(
                    !(in_block && is_command),
                    "{}: put `{line}` in an sh block, so that it is run",
                    page.display()
                );
            }
            (None, Some(_)) => {}
        }
    }
    commands.retain(|command| !RUN_ELSEWHERE.iter().any(|(mark, _)| command.contains(mark)));
    commands
}

fn run(commands: &[String]) -> Ran {
    let sandbox = Sandbox::new();
    let mut bash = sandbox.command("bash");
    bash.env("SCATHE", env!("CARGO_BIN_EXE_scathe")).env("REPOSITORY", repository());
    bash.args(["-c", &format!("{PRELUDE}\nset -x\n{}", commands.join("\n"))]).output().unwrap().into()
}

#[test]
fn every_command_in_the_docs_runs() {
    let scripts: Vec<_> = pages().iter().map(|page| commands(page)).collect();
    assert!(scripts.iter().flatten().count() > 30);
    for script in scripts {
        run(&script).exits(0);
    }
}

#[test]
fn a_wrong_command_would_be_noticed() {
    run(&["scathe audit examples/ledger.tar --cazes 5 -- cat".into(), "true".into()]).exits(2);
}

#[test]
fn every_link_in_the_docs_leads_to_a_file_and_heading() {
    let slug = |heading: &str| {
        heading
            .trim()
            .to_lowercase()
            .replace(' ', "-")
            .replace(|mark: char| !mark.is_alphanumeric() && mark != '-', "")
    };
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        for link in text
            .split("](")
            .skip(1)
            .filter_map(|rest| Some(rest.split_once(')')?.0))
            .filter(|link| !link.contains("://"))
        {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_heading = || {
                fs::read_to_string(&target)
                    .unwrap()
                    .lines()
                    .any(|line| line.starts_with('#') && slug(line.trim_start_matches('#')) == heading)
            };
            assert!(target.exists() && (heading.is_empty() || has_heading()), "{}: {link}", page.display());
        }
    }
}

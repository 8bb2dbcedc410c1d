//! The commands in the docs exit and print as the pages say, and the links lead somewhere.
//!
//! A command is a line of an `sh` block, or a `$` line of a `console` block. It must exit 0, unless it ends
//! in a comment such as `# exits 10`. Its output follows it in the `console` block, or stands in the next
//! `text` block. Output that is shown must match whole, stderr included, except that a line of `...` stands
//! for any number of lines.
//!
//! The commands of a page run in order, in one shell and one folder.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::{fs, thread};

use crate::harness::{Ran, Sandbox, repository};

/// Commands that need more than a folder, each with what runs it instead.
const RUN_ELSEWHERE: &[(&str, &str)] = &[
    ("scripts/test", "is what runs this test"),
    ("--slurm", "tests/cluster, on a real Slurm"),
    ("scathe window", "tests/window, in a browser"),
    ("bench/", "takes minutes, and measures time"),
];

/// What the pages take their reader to have.
const PRELUDE: &str = r#"
set -o pipefail
scathe() { "$SCATHE" "$@"; }
cargo() { [[ "$1 $2 $3" == "run --release --" ]] && scathe "${@:4}"; }
cp -r "$REPOSITORY/examples" .
"#;

/// A command on a page, and what the page says of it.
struct Example {
    command: String,
    exit_code: i32,
    /// Empty if the page shows no output.
    shown: Vec<String>,
}

impl Example {
    fn new(command: &str) -> Self {
        let exit_code = command.split_once("# exits ").map_or(0, |(_, comment)| {
            let digits: String = comment.chars().take_while(char::is_ascii_digit).collect();
            digits.parse().unwrap_or_else(|_| panic!("`{command}` names no exit code"))
        });
        Self { command: command.to_owned(), exit_code, shown: Vec::new() }
    }

    fn runs_elsewhere(&self) -> bool {
        RUN_ELSEWHERE.iter().any(|(mark, _)| self.command.contains(mark))
    }

    /// How a run of the command differs from the page.
    fn mismatch(&self, exit_code: i32, output: &str) -> Option<String> {
        let printed: Vec<_> = output.lines().map(str::trim_end).collect();
        let problem = if exit_code != self.exit_code {
            format!("exits {exit_code}, and the page says {}", self.exit_code)
        } else if !self.shown.is_empty() && !lines_match(&self.shown, &printed) {
            format!("does not print what the page shows:\n{}", self.shown.join("\n"))
        } else {
            return None;
        };
        Some(format!("`{}` {problem}\nIt printed:\n{output}", self.command))
    }
}

fn lines_match(shown: &[String], printed: &[&str]) -> bool {
    match shown {
        [] => printed.is_empty(),
        [line, rest @ ..] if line.trim() == "..." => {
            (0..=printed.len()).any(|omitted| lines_match(rest, &printed[omitted..]))
        }
        [line, rest @ ..] => printed.first() == Some(&line.trim_end()) && lines_match(rest, &printed[1..]),
    }
}

fn pages_under(folder: &Path) -> Vec<PathBuf> {
    let mut pages = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            pages.extend(pages_under(&path));
        } else if path.extension().is_some_and(|extension| extension == "md") {
            pages.push(path);
        }
    }
    pages
}

fn pages() -> Vec<PathBuf> {
    let mut pages = pages_under(&repository().join("docs"));
    pages.extend(
        ["README.md", "CONTRIBUTING.md", "examples/mutate/README.md"].map(|name| repository().join(name)),
    );
    pages
}

fn examples(page: &str) -> Vec<Example> {
    let mut examples: Vec<Example> = Vec::new();
    let mut fence = None;
    for line in page.lines() {
        if let Some(language) = line.strip_prefix("```") {
            fence = if fence.is_none() { Some(language) } else { None };
            continue;
        }
        match (fence, line.strip_prefix("$ ")) {
            (Some("sh"), _) if line.is_empty() || line.starts_with('#') => {}
            (Some("sh"), _) => examples.push(Example::new(line)),
            (Some("console"), Some(command)) => examples.push(Example::new(command)),
            (Some("console" | "text"), _) => {
                let example = examples.last_mut().filter(|example| !example.runs_elsewhere());
                let example = example.unwrap_or_else(|| panic!("no command that is run prints `{line}`"));
                example.shown.push(line.to_owned());
            }
            (None | Some(""), _) => {
                let is_command = line.trim_start().trim_start_matches("$ ").starts_with("scathe ");
                let in_block = fence.is_some() || line.starts_with("    ");
                assert!(!(in_block && is_command), "put `{line}` in an sh block, so that it is run");
            }
            (Some(_), _) => {}
        }
    }
    examples.retain(|example| !example.runs_elsewhere());
    examples
}

/// Runs a page's commands, and says where they differ from it.
fn mismatches(page: &str) -> Vec<String> {
    let examples = examples(page);
    let mut script = String::from(PRELUDE);
    for (index, Example { command, .. }) in examples.iter().enumerate() {
        // Braces keep the command in this shell, so that `cd` and variables last.
        writeln!(script, "{{ {command}\n}} &> \"$OUTPUTS/{index}\"; echo $?").unwrap();
    }
    let sandbox = Sandbox::new();
    let outputs = Sandbox::new();
    let mut bash = sandbox.command("bash");
    bash.env("SCATHE", env!("CARGO_BIN_EXE_scathe"));
    bash.env("REPOSITORY", repository()).env("OUTPUTS", outputs.path(""));
    let ran = Ran::from(bash.args(["-c", &script]).output().unwrap()).exits(0);

    let exit_codes: Vec<i32> = ran.stdout.lines().map(|line| line.parse().unwrap()).collect();
    assert_eq!(exit_codes.len(), examples.len(), "the shell ended early: {ran:?}");
    let compared = examples.iter().enumerate().filter_map(|(index, example)| {
        let output = String::from_utf8(outputs.read(index.to_string())).unwrap();
        example.mismatch(exit_codes[index], &output)
    });
    compared.collect()
}

#[test]
fn every_command_in_the_docs_exits_and_prints_as_shown() {
    let all: Vec<_> = pages().iter().flat_map(|page| examples(&fs::read_to_string(page).unwrap())).collect();
    assert!(all.len() > 30);
    assert!(all.iter().filter(|example| !example.shown.is_empty()).count() > 10);

    let queue = Mutex::new(pages());
    let next_page = || queue.lock().unwrap().pop();
    let problems = Mutex::new(Vec::new());
    // More threads than cores, since each audit waits for the clock to show a new second.
    let threads = 2 * thread::available_parallelism().unwrap().get();
    thread::scope(|scope| {
        for _ in 0..threads {
            scope.spawn(|| {
                while let Some(page) = next_page() {
                    for mismatch in mismatches(&fs::read_to_string(&page).unwrap()) {
                        problems.lock().unwrap().push(format!("{}: {mismatch}", page.display()));
                    }
                }
            });
        }
    });
    let problems = problems.into_inner().unwrap();
    assert!(problems.is_empty(), "{}", problems.join("\n\n"));
}

#[test]
fn a_wrong_exit_code_is_noticed() {
    let finds = "scathe audit examples/ledger.tar --damage bit:at=1088,bit=2 -- tar -xOf {}";
    let page = format!(
        "```sh\n{finds}  # exits 10\n{finds}\n{finds}  # exits 12\n\
         scathe damage  # exits 10\nscathe audit --cazes 5\n```"
    );
    let expected = [
        "exits 10, and the page says 0",
        "exits 10, and the page says 12",
        "exits 0, and the page says 10",
        "exits 2, and the page says 0",
    ];
    let found = mismatches(&page);
    assert_eq!(found.len(), expected.len(), "{found:#?}");
    for (mismatch, words) in found.iter().zip(expected) {
        assert!(mismatch.contains(words), "{mismatch}");
    }
}

#[test]
fn wrong_output_is_noticed() {
    let right = ["1\n2\n3", "...\n3", "1\n...\n3", "...\n2\n...", "1\n...\n2\n3\n..."];
    let wrong = ["1\n2\n4", "1\n2", "2\n3", "1\n3", "1\n2\n3\n4", "...\n3\n...\n1\n...", "...\n4\n..."];
    for shown in right.into_iter().chain(wrong) {
        let in_console = format!("```console\n$ seq 3\n{shown}\n```");
        let in_text = format!("```sh\nseq 3\n```\n\nIt prints:\n\n```text\n{shown}\n```");
        for page in [in_console, in_text] {
            assert_eq!(mismatches(&page).len(), usize::from(wrong.contains(&shown)), "{page}");
        }
    }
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

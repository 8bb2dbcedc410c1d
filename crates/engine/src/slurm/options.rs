//! Which of the user's options may go to sbatch.

use scathe_text::{Flag, message};

use crate::error::{JobError, Result};

/// Options, long and short, that hide a job or its id, submit nothing, or undo what scathe relies on.
const RESERVED: [(&str, Option<char>); 13] = [
    ("--array", Some('a')),
    ("--clusters", Some('M')),
    ("--dependency", Some('d')),
    ("--external", None),
    ("--help", Some('h')),
    ("--job-name", Some('J')),
    ("--quiet", Some('Q')),
    ("--test-only", None),
    ("--uid", None),
    ("--usage", None),
    ("--version", Some('V')),
    ("--wait", Some('W')),
    ("--wrap", None),
];

/// Short options that take no value, so that another may follow in the same word, as in `-vQ`.
const SWITCHES: [char; 4] = ['H', 'O', 's', 'v'];

/// Refuses a reserved option, and what is no option, since sbatch would take it for the script.
pub fn check(option: &str) -> Result<()> {
    let name = option.split('=').next().unwrap_or_default();
    let why = if !name.starts_with('-') || name.trim_matches('-').is_empty() {
        message! { "is not an option; join each option to its value, as in " (Flag::SbatchArg) "=--mem=4G" }
    } else {
        match reserved(name) {
            None => return Ok(()),
            Some("--array") => message! {
                "would keep scathe from following its jobs; " (Flag::Slurm.placeholder("N"))
                " gives the number of tasks, and " (Flag::MaxRunning.placeholder("N"))
                " limits how many run at once"
            },
            Some("--quiet") => {
                "hides the ids that scathe needs to follow and cancel its jobs; leave it out".into()
            }
            Some(_) => message! {
                "would keep scathe from following its jobs; leave it out, or submit "
                ["scathe evaluate DIR --shard K/N"] " yourself"
            },
        }
    };
    Err(JobError::Usage(message! { (Flag::SbatchArg) " " ["{option}"] " " (why) }))
}

/// The long name of the reserved option that sbatch would read here.
fn reserved(name: &str) -> Option<&'static str> {
    let found = if name.starts_with("--") {
        // sbatch takes the start of a name for the whole.
        RESERVED.iter().find(|(long, _)| long.starts_with(name))
    } else {
        let letter = name.chars().skip(1).find(|letter| !SWITCHES.contains(letter))?;
        RESERVED.iter().find(|(_, short)| *short == Some(letter))
    };
    found.map(|(long, _)| *long)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reserved_option_is_refused_in_every_spelling() {
        for option in
            ["--quiet", "--qui", "-Q", "-vQ", "-HW", "--test", "--cluster=x", "--arr=%4", "-a%4", "-V"]
        {
            assert!(check(option).is_err(), "{option}");
        }
    }

    #[test]
    fn options_that_only_look_alike_pass() {
        for option in ["--qos=Q", "-qQuick", "-vpWide", "-H", "--wait-all-nodes=1", "--cluster-constraint=x"]
        {
            assert!(check(option).is_ok(), "{option}");
        }
    }
}

//! Exit codes of recipes, manifests, generation and witnesses.

use std::path::Path;

use scathe_generate::witness::WitnessError;
use scathe_generate::{Error, Problem, Problems};
use scathe_text::{Escaped, Message, Part, message};

use super::{Exit, Failure};
use crate::interrupt;

/// The most problems that a message lists. `validate --json` has them all.
const MOST_SHOWN: usize = 100;

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let exit = match &error {
            Error::Recipe(problems) => return Self::of_problems(problems, None),
            Error::Manifest { .. } => Exit::Invalid,
            Error::Impossible { .. } => Exit::Impossible,
            Error::Exists(_) => Exit::Io,
            Error::NoRoom { .. } => Exit::DiskFull,
            Error::Io { source, .. } => Exit::of_io(source),
            Error::Stopped => interrupt::exit(),
        };
        Self::new(exit, error.message())
    }
}

impl From<Problem> for Failure {
    fn from(problem: Problem) -> Self {
        Self::of_problems(&problem.into(), None)
    }
}

impl From<WitnessError> for Failure {
    fn from(error: WitnessError) -> Self {
        match error {
            WitnessError::Files(error) => error.into(),
            WitnessError::Judge(error) => error.into(),
        }
    }
}

impl Failure {
    /// An error while reading the recipe at `path`.
    pub fn of_recipe(error: Error, path: &Path) -> Self {
        match error {
            Error::Recipe(problems) => Self::of_problems(&problems, Some(path)),
            other => other.into(),
        }
    }

    /// Lists the problems of a recipe file. Without a file they come from flags, and are a usage error.
    pub fn of_problems(problems: &Problems, recipe: Option<&Path>) -> Self {
        let exit = match recipe {
            _ if problems.only_impossible() => Exit::Impossible,
            Some(_) => Exit::Invalid,
            None => Exit::Usage,
        };
        let line = |problem: &Problem| {
            let why = problem.message.clone().with_marked_code();
            match (recipe.map(Path::escaped), problem.line) {
                (Some(path), Some(number)) => message! { (Part::Line { path, number }) ": " (why) },
                (Some(path), None) => message! { "{path}: " (why) },
                (None, _) => why,
            }
        };
        let mut lines: Vec<_> = problems.0.iter().take(MOST_SHOWN).map(line).collect();
        match problems.0.len() {
            1 => {}
            count @ ..=MOST_SHOWN => lines.insert(0, message! { "{count} problems" }),
            count => lines.insert(0, message! { "{count} problems, of which these are the first" }),
        }
        Self::new(exit, Message::join(lines, "\n"))
    }
}

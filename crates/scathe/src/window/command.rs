//! A command that the page proposes: the line that it shows, and whether the window may run it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use scathe_evidence::{Sha256, Text};
use scathe_generate::Recipe;
use scathe_text::secrets::MASK;
use serde::Deserialize;
use serde_json::{Value, json};

use super::home::Home;
use super::parsed::Parsed;
use super::reply::Refusal;
use super::secrets::{self, Need};
use super::{plan, recipes, rules, tilde};
use crate::commands::compare::LARGEST_LIST;
use crate::failure::Failure;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Proposal {
    /// What follows `scathe`.
    words: Vec<String>,
    /// The judged program, typed as one line. It is split into words, and no shell sees it.
    #[serde(default)]
    program: String,
    /// Values for the command's [`Need`]s. No other variable is passed on.
    #[serde(default)]
    environment: BTreeMap<String, String>,
    /// The hash of the recipe that the page shows.
    recipe_sha256: Option<Sha256>,
}

/// A command that may run. Only [`Proposal::approve`] makes one.
pub struct Approved {
    words: Vec<String>,
    environment: Vec<(String, String)>,
    line: String,
    parsed: Parsed,
}

impl Approved {
    pub fn words(&self) -> &[String] {
        &self.words
    }

    pub fn environment(&self) -> &[(String, String)] {
        &self.environment
    }

    pub fn line(&self) -> &str {
        &self.line
    }

    pub fn parsed(&self) -> &Parsed {
        &self.parsed
    }
}

impl Proposal {
    /// What a form shows of its command before it runs.
    pub fn describe(&self, definition: &clap::Command, home: &Home) -> Value {
        let parsed = self.parse(definition);
        let needs = parsed.as_ref().ok().map(|parsed| self.needs(parsed));
        let replaces = parsed.as_ref().ok().and_then(replaced_file);
        let problem = parsed.and_then(|parsed| self.check(&parsed, home)).err();
        json!({
            "line": self.line(needs.as_deref().unwrap_or_default()),
            "problem": problem.map(|refusal| refusal.message),
            "masked": secrets::masked_values(&self.words, &self.program),
            "needs": needs,
            "replaces": replaces,
        })
    }

    pub fn approve(&self, definition: &clap::Command, home: &Home) -> Result<Approved, Refusal> {
        let parsed = self.parse(definition)?;
        self.check(&parsed, home)?;
        let needs = self.needs(&parsed);
        let environment =
            self.given(&needs).map(|(need, value)| (need.variable.clone(), value.into())).collect();
        Ok(Approved { words: self.all_words()?, environment, line: self.line(&needs), parsed })
    }

    /// The recipe that a `generate` command amounts to.
    pub fn recipe(&self, definition: &clap::Command) -> Result<Recipe, Refusal> {
        self.parse(definition)?.recipe()
    }

    /// Refuses a command that would write outside the home folder, or run a program unconfined.
    fn check(&self, parsed: &Parsed, home: &Home) -> Result<(), Refusal> {
        parsed.written_paths().try_for_each(|path| home.confine(path).map(drop))?;
        match parsed.name() {
            "generate" => {
                if let Some((path, shown)) = parsed.paths("recipe").next().zip(self.recipe_sha256) {
                    recipes::check_unchanged(path, shown)?;
                }
                home.confine(parsed.recipe()?.output.dir.as_deref().unwrap_or(".").as_ref())?;
            }
            "compare" => {
                parsed.paths("list").try_for_each(refuse_unconfined_list)?;
                if parsed.lacks("evidence") {
                    home.confine(rules::DEFAULT_OUT.as_ref())?;
                }
            }
            name if rules::RUN_EVIDENCE.contains(&name) => {
                parsed.paths("dir").try_for_each(|evidence| check_plans(evidence, home))?;
            }
            _ if parsed.lacks("out") => drop(home.confine(rules::DEFAULT_OUT.as_ref())?),
            _ => {}
        }
        Ok(())
    }

    /// The command as one would type it, without its secrets.
    fn line(&self, needs: &[Need]) -> String {
        let quoted = |word: &str| Text::from(word).quoted();
        let assignments = self.given(needs).map(|(need, value)| {
            format!("{}={}", need.variable, quoted(if need.is_secret { MASK } else { value }))
        });
        let words = secrets::mask(&self.all_words().unwrap_or_else(|_| self.words.clone()));
        let words = words.iter().map(|word| quoted(word));
        assignments.chain(["scathe".into()]).chain(words).collect::<Vec<_>>().join(" ")
    }

    /// Returns the variables that the page must ask the user for.
    fn needs(&self, parsed: &Parsed) -> Vec<Need> {
        if rules::RUN_EVIDENCE.contains(&parsed.name()) {
            let folders = parsed.paths("dir").flat_map(plan::folders).flatten();
            let mut needs: Vec<Need> = Vec::new();
            for need in folders.flat_map(|folder| secrets::needs_of_evidence(&folder, &self.environment)) {
                if needs.iter().all(|known| known.variable != need.variable) {
                    needs.push(need);
                }
            }
            return needs;
        }
        let mut needs = secrets::needs_of_headers(parsed.texts("header"));
        needs.extend(parsed.paths("flow").flat_map(secrets::needs_of_flow));
        needs
    }

    fn given<'a>(&'a self, needs: &'a [Need]) -> impl Iterator<Item = (&'a Need, &'a str)> {
        needs.iter().filter_map(|need| Some((need, self.environment.get(&need.variable)?.as_str())))
    }

    fn all_words(&self) -> Result<Vec<String>, Refusal> {
        let program = shlex::split(&self.program)
            .ok_or_else(|| Refusal::invalid("the program has a quote that is not closed; close it"))?;
        let mut words = tilde::expand_values(&self.words);
        if !program.is_empty() {
            words.push("--".into());
            words.extend(program.iter().map(|word| tilde::expand(word)));
        }
        Ok(words)
    }

    fn parse(&self, definition: &clap::Command) -> Result<Parsed, Refusal> {
        let words = self.all_words()?;
        secrets::refuse_nameless(&words)?;
        Parsed::new(definition, &words)
    }
}

fn replaced_file(parsed: &Parsed) -> Option<PathBuf> {
    if !rules::REPLACE_OUT.contains(&parsed.name()) {
        return None;
    }
    parsed.paths("out").find(|path| path.is_file() && crate::output::check(path).is_ok()).map(PathBuf::from)
}

/// A plan can carry the `--no-confine` that the window would not accept as a flag.
fn check_plans(evidence: &Path, home: &Home) -> Result<(), Refusal> {
    for folder in plan::folders(evidence).map_err(Failure::from)? {
        // The member of a set could be a link.
        home.confine(folder.path())?;
        if !plan::conduct(&folder).map_err(Failure::from)?.confined {
            return Err(Refusal::withheld("a plan made with --no-confine"));
        }
    }
    Ok(())
}

/// A list of audits can carry `--no-confine` too. The command itself reports any other mistake in it.
fn refuse_unconfined_list(list: &Path) -> Result<(), Refusal> {
    let is_small_file = list.metadata().is_ok_and(|found| found.is_file() && found.len() <= LARGEST_LIST);
    let bytes = if is_small_file { fs::read(list).unwrap_or_default() } else { Vec::new() };
    let text = scathe_text::decode(&bytes).unwrap_or_default();
    if text.lines().filter_map(shlex::split).flatten().any(|word| word == "--no-confine") {
        return Err(Refusal::withheld("a list that holds --no-confine"));
    }
    Ok(())
}

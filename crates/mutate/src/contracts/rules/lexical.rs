//! Heuristic rules, which look at words and not at meaning.

use std::collections::{HashMap, HashSet};
use std::slice;
use std::sync::OnceLock;

use regex::{Regex, RegexBuilder};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Check, Context, Findings, Scope};
use crate::contracts::path::Operand;
use crate::contracts::text::{fold_accents, fold_case, runs, tokens};

/// Each text has enough tokens, and enough distinct ones. Code: LOW_LEXICAL_CONTENT.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct MinimumContent {
    #[schemars(length(min = 1))]
    scopes: Vec<Scope>,
    tokens: usize,
    #[serde(default)]
    distinct: usize,
}

impl Check for MinimumContent {
    fn code(&self) -> &'static str {
        "LOW_LEXICAL_CONTENT"
    }

    fn scopes(&self) -> Option<Vec<&Scope>> {
        Some(self.scopes.iter().collect())
    }

    fn check(&self, context: &Context, findings: &mut Findings) {
        for passage in context.passages(&self.scopes, findings) {
            let folded = fold_case(passage.text);
            let mut count = 0;
            let mut distinct = HashSet::new();
            let enough = |count, distinct| count >= self.tokens && distinct >= self.distinct;
            for token in tokens(&folded) {
                count += 1;
                distinct.insert(token);
                if enough(count, distinct.len()) {
                    break;
                }
            }
            if !enough(count, distinct.len()) {
                findings.violated(&passage.scope, format!("{count} tokens, {} distinct", distinct.len()));
            }
        }
    }
}

/// No text matches one of these regular expressions, in any letter case. Code: FORBIDDEN_PATTERN.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ForbiddenPattern {
    #[schemars(length(min = 1))]
    scopes: Vec<Scope>,
    patterns: Vec<String>,
    /// Ignores accents too.
    #[serde(default)]
    fold_accents: bool,
    #[serde(skip)]
    compiled: OnceLock<Result<Vec<Regex>, regex::Error>>,
}

impl ForbiddenPattern {
    fn fold(&self, text: String) -> String {
        if self.fold_accents && !text.is_ascii() { fold_accents(&text) } else { text }
    }

    fn compiled(&self) -> &Result<Vec<Regex>, regex::Error> {
        let compile =
            |pattern: &String| RegexBuilder::new(&self.fold(pattern.clone())).case_insensitive(true).build();
        self.compiled.get_or_init(|| self.patterns.iter().map(compile).collect())
    }
}

impl Check for ForbiddenPattern {
    fn code(&self) -> &'static str {
        "FORBIDDEN_PATTERN"
    }

    fn scopes(&self) -> Option<Vec<&Scope>> {
        Some(self.scopes.iter().collect())
    }

    fn validate(&self) -> Result<(), String> {
        self.compiled().as_ref().map(drop).map_err(ToString::to_string)
    }

    fn check(&self, context: &Context, findings: &mut Findings) {
        for passage in context.passages(&self.scopes, findings) {
            let folded = self.fold(fold_case(passage.text));
            if let Some(found) = self.compiled().iter().flatten().find_map(|pattern| pattern.find(&folded)) {
                findings.violated(&passage.scope, format!("says {:?}", found.as_str()));
            }
        }
    }
}

/// A text does more than repeat the words of its source. Code: LEXICAL_RESTATEMENT.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct NoRestatement {
    source: Scope,
    scope: Scope,
    /// Violated when more than this share of the source's distinct tokens recur...
    #[schemars(range(min = 0, max = 1))]
    overlap: f64,
    /// ...and fewer than this many tokens are new.
    new_tokens: usize,
}

impl Check for NoRestatement {
    fn code(&self) -> &'static str {
        "LEXICAL_RESTATEMENT"
    }

    fn scopes(&self) -> Option<Vec<&Scope>> {
        Some(vec![&self.source, &self.scope])
    }

    fn validate(&self) -> Result<(), String> {
        if (0.0..=1.0).contains(&self.overlap) {
            Ok(())
        } else {
            Err("overlap is a share, from 0 to 1".into())
        }
    }

    fn check(&self, context: &Context, findings: &mut Findings) {
        let sources = context.passages(slice::from_ref(&self.source), findings);
        for (index, passage) in context.passages(slice::from_ref(&self.scope), findings).iter().enumerate() {
            let source = sources.get(index).or(sources.first()).map_or("", |source| source.text);
            let source = fold_case(source);
            let text = fold_case(passage.text);
            let (given, used): (HashSet<_>, HashSet<_>) =
                (tokens(&source).collect(), tokens(&text).collect());
            let recurring = given.intersection(&used).count();
            let new = used.len() - recurring;
            if given.is_empty() {
                findings.undetermined(&passage.scope, "its source has no tokens".into());
            } else if recurring as f64 / given.len() as f64 > self.overlap && new < self.new_tokens {
                findings.violated(&passage.scope, format!("repeats its source and adds {new} tokens"));
            }
        }
    }
}

/// No text or sentence says, word for word, what an earlier one said. Code: REPEATED_TEXT.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct NoRepeatedText {
    #[schemars(length(min = 1))]
    scopes: Vec<Scope>,
    /// Texts that were said before, such as earlier turns.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    history: Option<Operand>,
}

/// Shorter sentences, such as "Thank you.", recur in good prose.
const SHORTEST_REPEAT: usize = 4;

/// The whole text, then each of its longer sentences, as bare words.
fn sayings(text: &str) -> Vec<String> {
    let folded = fold_case(text);
    let whole = runs(&folded).collect::<Vec<_>>();
    let sentences =
        folded.split(['.', '!', '?', '\n', '。']).map(|sentence| runs(sentence).collect::<Vec<_>>());
    let sentences: Vec<_> =
        sentences.filter(|words| (SHORTEST_REPEAT..whole.len()).contains(&words.len())).collect();
    [whole]
        .into_iter()
        .chain(sentences)
        .filter(|words| !words.is_empty())
        .map(|words| words.join(" "))
        .collect()
}

/// The longest run of words that is looked for twice in a row.
const LONGEST_REPEAT: usize = 200;

/// Whether some words come twice in a row. No full stop need part them.
fn says_again_at_once(text: &str) -> bool {
    let folded = fold_case(text);
    let words: Vec<_> = runs(&folded).collect();
    (SHORTEST_REPEAT..=LONGEST_REPEAT.min(words.len() / 2)).any(|period| repeats_after(&words, period))
}

/// Whether some `period` words are followed at once by the same again.
fn repeats_after(words: &[&str], period: usize) -> bool {
    let mut same = 0;
    let mut has_letters = false;
    for (one, other) in words.iter().zip(&words[period..]) {
        if one == other {
            same += 1;
            has_letters |= one.contains(char::is_alphabetic);
        } else {
            same = 0;
            has_letters = false;
        }
        // Rows of figures repeat in good text.
        if same >= period && has_letters {
            return true;
        }
    }
    false
}

impl Check for NoRepeatedText {
    fn code(&self) -> &'static str {
        "REPEATED_TEXT"
    }

    fn scopes(&self) -> Option<Vec<&Scope>> {
        Some(self.scopes.iter().collect())
    }

    fn check(&self, context: &Context, findings: &mut Findings) {
        let passages = context.passages(&self.scopes, findings);
        let mut said = HashMap::new();
        if let Some(operand) = &self.history {
            let Some(history) = operand.read(context.output, context.state) else {
                return findings.undetermined("$", format!("{operand} is missing"));
            };
            let texts = history.as_array().map_or(slice::from_ref(&history), Vec::as_slice);
            said.extend(
                texts
                    .iter()
                    .filter_map(Value::as_str)
                    .flat_map(sayings)
                    .map(|saying| (saying, "the history")),
            );
        }
        for passage in &passages {
            let earlier =
                sayings(passage.text).into_iter().filter_map(|saying| said.insert(saying, &passage.scope));
            if let Some(earlier) = earlier.min() {
                findings.violated(&passage.scope, format!("repeats {earlier}"));
            } else if says_again_at_once(passage.text) {
                findings.violated(&passage.scope, format!("repeats {}", passage.scope));
            }
        }
    }
}

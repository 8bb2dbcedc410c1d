//! Fills the manifest in: an entry for each file, with what to expect of it.

use std::collections::BTreeMap;
use std::time::SystemTime;

use ring::digest::{SHA256, digest};
use scathe_damage::Spec;
use serde_json::Map;

use crate::content::Applied;
use crate::formats::{FOREIGN, Settings, Value};
use crate::hashing::Digest;
use crate::manifest::{
    self, DamageStep, Entry, Expectation, Hashes, Manifest, Original, Program, Run, Summary,
};
use crate::recipe::Expected;
use crate::witness::refusal_is_witnessed;
use crate::{Batch, Confidence, Outcome, Planned, Reason, name};

/// Formats in which nearly any text is a valid file.
const FREE_TEXT: &[&str] = &["txt", "md", "csv", "log", "html", "eml", "yaml", "toml"];
/// Damages that leave text as text.
const KEEP_TEXT: &[&str] = &["truncate", "bit", "byte", "swap", "drop-block", "repeat-block", "line-ends"];
/// Formats whose grammar takes either line end.
const ANY_LINE_END: &[&str] = &["json", "xml", "svg", "geojson", "otlp", "rtf"];

/// What the manifest says of how a run was asked for.
#[derive(Clone, Debug, Default)]
pub struct Origin {
    /// The command line.
    pub command: String,
    /// From [`Overrides::apply`](crate::recipe::Overrides::apply).
    pub overrides: Map<String, serde_json::Value>,
    /// From [`Preset::describe`](crate::Preset::describe).
    pub preset: Option<serde_json::Value>,
}

/// What is known of a file once it has been generated.
pub(crate) struct Generated<'a> {
    pub digest: Digest,
    pub settings: &'a Settings,
    pub label_embedded: bool,
    pub damage: Vec<Applied>,
    pub original: Option<&'a Original>,
}

pub(crate) fn manifest(
    batch: &Batch,
    origin: &Origin,
    originals: Vec<Original>,
    files: Vec<Entry>,
) -> Manifest {
    let mut recipe = batch.recipe.clone();
    // Where the files go does not change what they are.
    recipe.output = Default::default();
    let hash = hex::encode(digest(&SHA256, recipe.to_json().to_string().as_bytes()));
    let platform = [("os", std::env::consts::OS), ("arch", std::env::consts::ARCH)];
    Manifest {
        manifest_version: manifest::VERSION.to_owned(),
        generated_at: humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
        tool: Program { name: "scathe".to_owned(), version: env!("CARGO_PKG_VERSION").to_owned() },
        run: Run {
            id: format!("run_{}", &hash[..12]),
            seed: recipe.seed.unwrap_or(0),
            command: origin.command.clone(),
            platform: platform.map(|(key, value)| (key.to_owned(), value.to_owned())).into(),
            complete: files.len() == batch.files.len(),
            recipe_hash: format!("sha256:{hash}"),
            overrides: origin.overrides.clone(),
            preset: origin.preset.clone().or(recipe.extended.map(|(preset, _)| preset)),
            instructions: batch.instructions_name(),
            originals,
        },
        summary: Summary::of(&files),
        files,
    }
}

pub(crate) fn entry(index: usize, file: &Planned, generated: Generated) -> Entry {
    let target = file.target();
    let format = file.format();
    let materialized = name::unfit_for_disk(&file.name).is_none();
    let source = file.kind.blueprint.source.as_ref();
    let generator = if source.is_some() { &FOREIGN } else { format };
    let texts = generated.settings.texts().map(|(key, text)| (key.to_owned(), text.into()));
    let by_name = || name::media_type(file.send_as.as_ref().unwrap_or(&file.name)).to_owned();
    Entry {
        id: format!("f_{:04}", index + 1),
        path: if materialized { file.name.clone() } else { String::new() },
        name: file.name.clone(),
        materialized,
        target_id: target.id.clone(),
        bytes: generated.digest.bytes,
        format: source.map_or(format.name, |source| &source.format_name).to_owned(),
        fidelity: format.fidelity().to_owned(),
        seed: format!("{:016x}", file.seed),
        generator: Program { name: generator.name.to_owned(), version: generator.version.to_string() },
        determinism: "byte".to_owned(),
        properties: generated.settings.iter().map(property).chain(texts).collect(),
        group: target.group.clone(),
        label_embedded: generated.label_embedded,
        expected: expectation(&target.expected, &generated),
        damage: (!generated.damage.is_empty()).then(|| generated.damage.iter().map(step).collect()),
        hashes: Hashes { sha256: generated.digest.sha256 },
        source: (!materialized).then(|| target.clone().into()),
        send_as: file.send_as.clone(),
        content_type: Some(target.content_type.clone().unwrap_or_else(by_name)),
        purpose: target.purpose.clone(),
        original: generated.original.cloned(),
    }
}

fn property((key, value): (&str, Value)) -> (String, serde_json::Value) {
    let value = match value {
        Value::Number(number) => number.into(),
        Value::Word(word) => word.into(),
        Value::Flag(flag) => flag.into(),
    };
    (key.to_owned(), value)
}

fn step(applied: &Applied) -> DamageStep {
    let settings =
        applied.spec.settings().map(|(parameter, value)| (parameter.name.to_owned(), parameter.show(value)));
    let mut settings: BTreeMap<_, _> = settings.collect();
    if !applied.member.is_empty() {
        settings.insert(
            "member".to_owned(),
            applied.member.iter().map(u64::to_string).collect::<Vec<_>>().join("/"),
        );
    }
    DamageStep { r#type: applied.spec.damage().name.to_owned(), settings }
}

fn expectation(stated: &Expected, generated: &Generated) -> Expectation {
    let damage = &generated.damage[..];
    let (default, detail) = match damage {
        [] => (Outcome::Unspecified, "No expectation was stated."),
        _ if damage.iter().all(may_stay_valid) => {
            (Outcome::Unspecified, "It is damaged, but may well still be valid.")
        }
        _ => (Outcome::Reject, "It is damaged."),
    };
    let outcome = stated.outcome.unwrap_or(default);
    let promises_refusal = outcome == Outcome::Reject && !damage.is_empty();

    let confidence = match outcome {
        // Nobody knows a user's own format better than they do.
        Outcome::Reject if generated.original.is_some() && stated.outcome.is_some() => {
            stated.confidence.unwrap_or(Confidence::Certain)
        }
        _ if promises_refusal && !is_witnessed(generated) => Confidence::Unwitnessed,
        Outcome::Accept | Outcome::Reject => stated.confidence.unwrap_or(Confidence::Certain),
        Outcome::Sanitize | Outcome::Unspecified => stated.confidence.unwrap_or(Confidence::PolicyDependent),
    };

    let detail = match (&stated.detail, stated.outcome) {
        (Some(detail), _) => detail,
        _ if confidence == Confidence::Unwitnessed && damage.iter().all(|step| step.is_in_padding) => {
            "The damage lies outside the content, where a sound reader need not look."
        }
        _ if confidence == Confidence::Unwitnessed => {
            "It is damaged, but no independent reader is known to refuse it."
        }
        (None, Some(_)) => "The recipe states this.",
        (None, None) => detail,
    };
    let reason =
        stated.reason.unwrap_or(if promises_refusal { Reason::ContentMalformed } else { Reason::None });
    Expectation {
        outcome,
        reason: reason.to_string(),
        detail: detail.to_owned(),
        confidence: confidence.to_string(),
    }
}

fn may_stay_valid(step: &Applied) -> bool {
    let format = &step.format.name;
    let damage = &step.spec.damage().name;
    FREE_TEXT.contains(format) && KEEP_TEXT.contains(damage)
        || ANY_LINE_END.contains(format) && *damage == "line-ends"
}

/// An archive around a damaged member is itself sound, so only its own chain can have a witness.
fn is_witnessed(generated: &Generated) -> bool {
    let own: Vec<_> = generated.damage.iter().filter(|step| step.member.is_empty()).collect();
    let chain: Vec<Spec> = own.iter().map(|step| step.spec.clone()).collect();
    // Another program's file may end in bytes that no reader needs, or have no checksum where ours has.
    let is_plain = |spec: &Spec| spec.damage().name == "zero-head" || spec.value("missing") >= Some(10);
    if generated.original.is_some() && !chain.iter().all(is_plain) {
        return false;
    }
    // A strict judge may refuse damaged padding, but a sound reader need not.
    own.first().is_some_and(|step| {
        !step.is_in_padding
            && refusal_is_witnessed(step.format, generated.settings, generated.digest.bytes, &chain)
    })
}

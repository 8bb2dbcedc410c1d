//! One row a case, as JSON or CSV.

use std::io::{self, Write};

use scathe_engine::report::escape::{self, line, short};
use scathe_engine::report::results::Fields;
use scathe_engine::report::words::counted;
use scathe_engine::report::{ReportError, commands, stderr, unwritten};
use scathe_evidence::check::{
    self, Case, Delivery, Expected, Facts, NameTrait, Observation, Outcome, Reply, Sign, Spec, Stored,
    Summary,
};
use scathe_evidence::{Doubt, Fingerprint, Folder, Note, Result};
use serde::Serialize;

use crate::verdict;

/// A case and its observation, flat.
#[derive(Serialize)]
pub struct FileRow {
    pub id: String,
    pub name: String,
    pub target: String,
    pub format: String,
    #[serde(flatten)]
    pub content: Fingerprint,
    pub damage: Vec<String>,
    pub expected: Expected,
    pub reason: String,
    pub confidence: String,
    pub detail: String,
    pub outcome: Outcome,
    pub reply: Option<Reply>,
    /// `exit 1` or `HTTP 415`.
    pub ending: Option<String>,
    pub status: Option<u16>,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub matched: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sign: Option<Sign>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sent_as: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stored: Option<Stored>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content_type: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delivery: Option<Delivery>,
    #[serde(skip)]
    pub is_unseen: bool,
    #[serde(skip)]
    pub notes: Vec<Note>,
    #[serde(skip)]
    pub doubt: Option<Doubt>,
    #[serde(rename = "notes")]
    pub note_names: Vec<&'static str>,
}

impl FileRow {
    pub fn new(folder: &Folder, case: Case, seen: Observation) -> Result<Self> {
        let is_unseen = verdict::is_unseen(&case, &seen);
        let Case { id, file, target, format, damage, expected, reason, detail, confidence, .. } = case;
        let content = folder.plan().inputs.get(&file.input).copied();
        let content =
            content.ok_or_else(|| folder.invalid("plan.json", format!("lists no input for case {id}")))?;

        let answer = seen.answer.as_ref();
        let facts = answer.map(|answer| answer.facts);
        let status = if let Some(Facts::Status(status)) = facts { Some(status) } else { None };
        let doubt = answer.and_then(|answer| answer.doubt);
        let notes = answer.map(|answer| answer.notes.clone()).unwrap_or_default();
        let mut message = answer.map(|answer| answer.message.clone()).unwrap_or_default();
        if !message.is_empty() {
            stderr::mask(&mut message, &folder.exposed_secrets());
        }
        Ok(Self {
            id,
            name: file.name,
            target,
            format,
            content,
            damage,
            expected,
            reason,
            confidence,
            detail,
            outcome: seen.outcome,
            reply: answer.map(|answer| answer.reply),
            ending: facts.map(|facts| facts.to_string()),
            status,
            message,
            matched: answer.and_then(|answer| answer.matched.clone()),
            sign: answer.and_then(|answer| answer.sign),
            sent_as: answer.and_then(|answer| answer.sent_as.clone()),
            stored: answer.and_then(|answer| answer.stored.clone()),
            // Only a server is told the type.
            content_type: status.is_some().then_some(file.mime),
            delivery: file.delivery,
            is_unseen,
            note_names: Doubt::among_notes(doubt, &notes),
            notes,
            doubt,
        })
    }

    /// Whether it keeps the verdict from being PASS, without being a finding.
    pub fn is_doubt(&self) -> bool {
        self.is_unseen || matches!(self.outcome, Outcome::NoAnswer | Outcome::Unproven)
    }

    /// Returns the expectation with its reason, such as `reject (size_limit)`.
    pub fn expectation(&self) -> String {
        match self.reason.as_str() {
            "" | "none" => self.expected.name().into(),
            reason => format!("{} ({})", self.expected.name(), short(reason, 40)),
        }
    }

    /// Returns the labelled lines that explain the case.
    pub fn fields(&self, folder: &Folder) -> Fields {
        let file = [short(&self.name, 120), short(&self.format, 40), counted(self.content.bytes, "byte")];
        let ending = self.ending_words().unwrap_or_default();
        let answer = [&ending, self.message.trim()];
        let answer: Vec<_> = answer.into_iter().filter(|part| !part.is_empty()).collect();
        let fields = [
            ("file", file.join(", ")),
            ("sent as", short(self.sent_as.as_deref().unwrap_or_default(), 120)),
            ("declared", short(self.content_type.as_deref().unwrap_or_default(), 120)),
            ("damage", short(self.damage_words().join(" "), 400)),
            ("expected", self.expectation()),
            ("because", short(&self.detail, 400)),
            ("answer", short(answer.join(": "), 400)),
            ("stored", short(self.stored_words().unwrap_or_default(), 400)),
            ("replay", line(commands::replay(folder, &self.id))),
        ];
        fields.into_iter().filter(|(_, text)| !text.is_empty()).collect()
    }

    /// Returns each damage, with a percent sign after the value of `missing`.
    pub fn damage_words(&self) -> Vec<String> {
        let setting = |text: &str| format!("{text}{}", if text.contains("missing=") { "%" } else { "" });
        self.damage.iter().map(|spec| spec.split(',').map(setting).collect::<Vec<_>>().join(",")).collect()
    }

    /// Returns how the run or the request ended, with any pattern that decided it. It is not escaped.
    pub fn ending_words(&self) -> Option<String> {
        let ending = self.ending.as_ref()?;
        Some(match &self.matched {
            Some(pattern) => format!("{ending}, matching /{pattern}/"),
            None => ending.clone(),
        })
    }

    /// Describes a stored name that evidence does not hold.
    fn name_words(&self, traits: &[NameTrait]) -> String {
        let words = traits.iter().filter_map(|found| match found {
            NameTrait::Garbled => Some("is garbled"),
            NameTrait::Escapes => Some("leaves the store"),
            NameTrait::TooLong => Some("is too long"),
            NameTrait::Unsafe => Some("has an unsafe character"),
            NameTrait::SameExtension => (self.reason == "extension_rule").then_some("has the same extension"),
        });
        match &words.collect::<Vec<_>>()[..] {
            [] => "under another name".into(),
            words => format!("under a name that {}", words.join(" and ")),
        }
    }

    /// What the server gave back, for people. It is not escaped.
    pub fn stored_words(&self) -> Option<String> {
        let stored = self.stored.as_ref()?;
        let mut parts = Vec::from_iter(stored.name.as_ref().map(|name| format!("as \"{name}\"")));
        parts.extend(stored.name_traits.as_deref().map(|traits| self.name_words(traits)));
        if let Some(same) = stored.same_bytes {
            parts.push(if same { "with the same bytes" } else { "with other bytes" }.into());
        }
        if let Some(runs) = stored.runs_script {
            parts.push(
                if runs { "served so that its script runs" } else { "served with no script that runs" }
                    .into(),
            );
        }
        parts.extend(stored.failure.clone());
        Some(parts.join(", "))
    }
}

/// The rows of a sealed folder, in plan order.
pub fn rows(folder: &Folder) -> Result<impl Iterator<Item = Result<FileRow>>> {
    // This fails if the folder is not sealed.
    folder.summary::<Summary>()?;
    Ok(check::rows(folder)?.map(|row| row.and_then(|(case, seen, _)| FileRow::new(folder, case, seen))))
}

/// The summary, the validator, and every row.
pub fn json(folder: &Folder, out: &mut dyn Write) -> std::result::Result<(), ReportError> {
    #[derive(Serialize)]
    struct Document {
        #[serde(flatten)]
        summary: Summary,
        validator: String,
        files: Vec<FileRow>,
    }
    let validator = folder.spec::<Spec>()?.validator.command_line();
    let document =
        Document { summary: folder.summary()?, validator, files: rows(folder)?.collect::<Result<_>>()? };
    serde_json::to_writer_pretty(&mut *out, &document).map_err(io::Error::from)?;
    Ok(writeln!(out)?)
}

/// One JSON object a case.
pub fn jsonl(folder: &Folder, out: &mut dyn Write) -> std::result::Result<(), ReportError> {
    for row in rows(folder)? {
        serde_json::to_writer(&mut *out, &row?).map_err(io::Error::from)?;
        writeln!(out)?;
    }
    Ok(())
}

/// The same rows for a spreadsheet.
pub fn csv(folder: &Folder, out: &mut dyn Write) -> std::result::Result<(), ReportError> {
    const COLUMNS: &str =
        "id,name,target,format,bytes,damage,expected,reason,confidence,outcome,reply,ending,message,notes";
    let rows = rows(folder)?;
    let mut writer = csv::Writer::from_writer(out);
    writer.write_record(COLUMNS.split(',')).map_err(unwritten)?;
    for row in rows {
        let row = row?;
        let cells: [&str; _] = [
            &row.id,
            &row.name,
            &row.target,
            &row.format,
            &row.content.bytes.to_string(),
            &row.damage.join(" "),
            row.expected.name(),
            &row.reason,
            &row.confidence,
            row.outcome.name(),
            row.reply.map_or("", Reply::name),
            row.ending.as_deref().unwrap_or_default(),
            &row.message,
            &row.note_names.join(" "),
        ];
        writer.write_record(cells.map(|cell| escape::cell(&line(cell)).into_owned())).map_err(unwritten)?;
    }
    Ok(writer.flush()?)
}

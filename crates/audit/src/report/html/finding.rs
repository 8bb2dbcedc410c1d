//! A group of findings, which opens to its smallest case: the edit, the output and the command.

use std::collections::HashSet;
use std::path::PathBuf;

use maud::{Markup, html};
use scathe_engine::report::escape;
use scathe_engine::report::html::{parts, replay};
use scathe_engine::report::stderr::message_lines;
use scathe_engine::report::words::{counted, number, sentence};
use scathe_evidence::audit::{Edit, Insert, Outcome, Step, input};
use scathe_evidence::{At, Extent, Result};

use super::share;
use crate::report::analysis::Analysis;
use crate::report::cause::{Findings, group_words};
use crate::report::contrast::holds_foreign_bytes;
use crate::report::rows::{CaseRow, StoredAudit, spec_of};

/// As many as an observation reads back from the damaged file.
const ROW_BYTES: u64 = 8;
const MOST_EDITS: usize = 4;

/// The files whose bytes the page may show.
pub enum Quotable {
    /// The target is the one file that the reader was told to open.
    TheTarget,
    /// The files that the reader is known to have read. `None` is a target that is one file.
    Read(HashSet<Option<PathBuf>>),
}

impl Quotable {
    /// A reader has read a file if it noticed a change that left the length alone. Any other change shows in a
    /// listing, to a reader that never opens the file.
    pub fn of(audit: &StoredAudit) -> Result<Self> {
        if audit.regions.tree().is_none() && audit.spec.opens == audit.spec.target {
            return Ok(Self::TheTarget);
        }
        let mut read = HashSet::new();
        for row in audit.rows()? {
            let CaseRow { case, seen, .. } = &row?;
            let file = audit.regions.span(case.file.as_ref()).unwrap_or_default();
            let keeps_length = case.fault.is_edits() && seen.bytes == file.end - file.start;
            if keeps_length
                && matches!(seen.outcome, Outcome::SilentError | Outcome::Refusal | Outcome::Crash)
            {
                read.insert(case.file.as_ref().map(|path| path.as_path().to_owned()));
            }
        }
        Ok(Self::Read(read))
    }

    fn allows(&self, row: &CaseRow) -> bool {
        let is_read = match self {
            Self::TheTarget => true,
            Self::Read(files) => {
                files.contains(&row.case.file.as_ref().map(|path| path.as_path().to_owned()))
            }
        };
        is_read && !holds_foreign_bytes(&row.case)
    }
}

pub fn finding(analysis: &Analysis, cause: &Findings, quotable: &Quotable) -> Result<Markup> {
    let audit = analysis.audit;
    let row = &cause.smallest;
    let stderr: Vec<_> = message_lines(&audit.stderr(row)?, 200).take(8).collect();
    let fields = html! {
        @if let Some(remedy) = cause.remedy() { dt { "Remedy" } dd { (parts::prose(&sentence(&remedy))) } }
        @for (label, values) in analysis.make_up(cause, 16) { dt { (label) } dd { (values) } }
        dt { "Smallest" } dd { code { (escape::short(spec_of(&row.case), 400)) } }
        @if row.case.fault.is_edits() { dt { "Edit" } dd {
            p { (edits(row.case.fault.steps())) }
            @if quotable.allows(row) { (hex_view(audit, row)?) }
        } }
        @if let Some(contrast) = audit.contrast(row)? { dt { "Output" } dd {
            p { (contrast.words) }
            (parts::contrast(["expected", "got"], &contrast.before, [&contrast.expected, &contrast.got]))
        } }
        @if let Some(run) = row.seen.compared() {
            dt { @if row.seen.decoder.is_some() { "Decoder" } @else { "Reader" } }
            dd { p { (run.ending) } @if !stderr.is_empty() { pre { (stderr.join("\n")) } } }
        }
        dt { "Replay" } dd { (replay(audit.folder, &row.case.id, &audit.replay_command(row))) }
    };
    Ok(parts::finding(share(cause.group.outcome, cause.count), &group_words(&cause.group), fields))
}

/// Says in words what some steps change.
pub fn edits(steps: &[Step]) -> String {
    let mut edits = steps.iter().flat_map(|step| step.edits.iter().map(move |edit| (step, edit)));
    let describe = |(step, edit): (&Step, &Edit)| {
        let repair = if step.damage == Step::RESEAL { ", to repair a checksum" } else { "" };
        format!("at byte {}, {}{repair}", number(edit.offset), change(edit))
    };
    let mut words: Vec<_> = edits.by_ref().take(MOST_EDITS).map(describe).collect();
    if let more @ 1.. = edits.count() {
        words.push(format!("and {}", counted(more as u64, "more edit")));
    }
    words.join("; ")
}

fn change(edit: &Edit) -> String {
    let removed = counted(edit.remove, "byte");
    let bytes = |len: &u64| counted(*len, "byte");
    let inserted = match &edit.insert {
        None => return format!("{removed} removed"),
        Some(Insert::Xor(mask)) => return format!("{removed} XORed with 0x{mask:02x}"),
        Some(Insert::LineEnds(_)) => return format!("line ends converted in {removed}"),
        Some(Insert::Bytes(given)) => counted(given.0.len() as u64, "new byte"),
        Some(Insert::Fill { byte, len }) => format!("{} of 0x{byte:02x}", bytes(len)),
        Some(Insert::Noise { len, .. }) => format!("{} of noise", bytes(len)),
        Some(Insert::Copy { from, len }) => format!("{} from byte {}", bytes(len), number(*from)),
        Some(Insert::Donor { from, len }) => {
            format!("{} from byte {} of the donor", bytes(len), number(*from))
        }
    };
    if edit.remove == 0 {
        format!("{inserted} inserted")
    } else {
        format!("{removed} replaced by {inserted}")
    }
}

/// The damaged bytes are those that were read back from the file that the reader got, not a prediction.
fn hex_view(audit: &StoredAudit, row: &CaseRow) -> Result<Markup> {
    let Some(offset) = row.seen.offset else { return Ok(html! {}) };
    let path = audit.folder.path();
    let target = Extent::of(audit.folder.input(input::TARGET)?).at(path)?;
    let file = audit.regions.span(row.case.file.as_ref()).unwrap_or_default();
    let target = Extent { len: file.end, ..target };
    let read = |start: u64, len| target.read(file.start.saturating_add(start).min(file.end), len).at(path);
    // Rows around the edit are shown only where both files are known to share them.
    let (shared_before, shared_after) = match row.case.fault.steps() {
        [Step { edits, .. }] => (
            true,
            edits.len() == 1 && edits[0].remove <= ROW_BYTES && row.seen.bytes == file.end - file.start,
        ),
        _ => (false, false),
    };
    let start = if shared_before { offset.saturating_sub(2 * ROW_BYTES) } else { offset };
    let before = read(start, offset - start)?;
    let was = read(offset, ROW_BYTES)?;
    let now = &row.seen.seen.0;
    let after_at = offset.saturating_add(ROW_BYTES);
    let after = read(after_at, if shared_after { ROW_BYTES } else { 0 })?;
    Ok(html! {
        pre.hex {
            @for (index, bytes) in (0..).zip(before.chunks(ROW_BYTES as usize)) {
                span { "    " (dump(start + index * ROW_BYTES, bytes, bytes)) }
            }
            span.was { "was " (dump(offset, &was, now)) }
            span.now { "now " (dump(offset, now, &was)) }
            @if !after.is_empty() { span { "    " (dump(after_at, &after, &after)) } }
        }
    })
}

/// One row, with the bytes marked that differ from `other`.
fn dump(offset: u64, bytes: &[u8], other: &[u8]) -> Markup {
    let bytes = &bytes[..bytes.len().min(ROW_BYTES as usize)];
    let shown = |index: usize, text: String| html! { @if other.get(index) == bytes.get(index) { (text) } @else { mark { (text) } } };
    let letter = |byte: u8| if byte.is_ascii_graphic() { char::from(byte) } else { '·' };
    html! {
        (format!("{offset:08x}  "))
        @if bytes.is_empty() { mark { "(end of file)" } }
        @for (index, byte) in bytes.iter().enumerate() { (shown(index, format!("{byte:02x}"))) " " }
        ("   ".repeat(ROW_BYTES as usize - bytes.len())) " "
        @for (index, &byte) in bytes.iter().enumerate() { (shown(index, letter(byte).into())) }
    }
}

//! Streams records until a file is full.
//!
//! Every record has a note of free text. The first record's note is the label, and the last
//! one's is as long as the size demands, so a file never ends in the middle of a record.

use std::io::{self, Write};

use scathe_damage::Rng;

use super::encoding::Encoding;
use crate::formats::{Member, Plan, Request, prose};

/// Records are composed afresh for this many bytes. Later ones get a new key and reuse the rest of
/// an earlier one, which is many times faster.
const FRESH_BYTES: usize = 128 << 10;

const BATCH_BYTES: usize = 128 << 10;

/// The last record's note gets at least this many bytes, where the file has room for more than one record.
const LAST_NOTE_BYTES: u64 = 16;

/// What a format puts around and into its records.
///
/// A record is a key, which follows from its number, and a rest, which is drawn at random and may be reused under
/// another key. All of it is ASCII except the head, the label and, in a UTF-8 file, the tail.
pub(crate) trait Layout: Send + Sync + 'static {
    /// What comes before the first record.
    fn head(&self) -> String {
        String::new()
    }

    /// The start of record `number`, counted from 1.
    fn key(&self, _number: u64, _out: &mut Vec<u8>) {}

    /// The rest of a record. Each further byte of prose in `note` must make it exactly one byte longer.
    fn rest(&self, random: &mut Rng, note: &str) -> String;

    /// The rest of a record in the middle of the file.
    fn ordinary(&self, random: &mut Rng) -> String {
        let note = prose::sentence(random);
        self.rest(random, &note)
    }

    /// The rest of record `number`, where records differ by their place in a cycle.
    fn numbered(&self, random: &mut Rng, _number: u64) -> String {
        self.ordinary(random)
    }

    /// After how many records that cycle repeats.
    fn cycle(&self) -> usize {
        1
    }

    /// How much longer a key can be than a later one.
    fn key_spread(&self) -> u64 {
        0
    }

    /// Bytes that stream between the label and the other records, such as pictures.
    fn inserts(&self) -> &[Member] {
        &[]
    }

    /// The rest of a first record that shows `label`; none if the head has shown it.
    fn labelled(&self, random: &mut Rng, label: &str) -> Option<String> {
        Some(self.rest(random, label))
    }

    /// What comes after the last record.
    fn tail(&self) -> &str {
        ""
    }

    /// The tail of a format that sums its records up there. `records` has the rest of each distinct record but the last.
    /// The result must be no longer than [`Layout::tail`].
    fn tail_after(&self, _records: &[String]) -> String {
        self.tail().to_owned()
    }

    fn encoding(&self) -> Encoding {
        Encoding::Utf8
    }

    /// Text to show after the label where there is room for it.
    fn sample(&self) -> Option<&'static str> {
        None
    }

    /// Whether the file is valid without a whole record.
    fn is_free_form(&self) -> bool {
        false
    }
}

/// The last record and the tail. Its other fields are fixed, so that the smallest size is the same for every seed.
fn ending(layout: &impl Layout, number: u64, note: &str, tail: &str) -> Vec<u8> {
    let mut ending = Vec::new();
    layout.key(number, &mut ending);
    ending.extend(layout.rest(&mut Rng::new(0), note).bytes().chain(tail.bytes()));
    ending
}

fn shortest_ending(layout: &impl Layout, number: u64) -> u64 {
    if layout.is_free_form() { 0 } else { ending(layout, number, "", layout.tail()).len() as u64 }
}

fn inserted(layout: &impl Layout) -> u64 {
    layout.inserts().iter().map(|insert| insert.size).sum()
}

pub(crate) fn smallest(layout: &impl Layout) -> u64 {
    let encoding = layout.encoding();
    encoding.encode(&layout.head()).len() as u64
        + inserted(layout)
        + shortest_ending(layout, 1) * encoding.unit()
}

/// A file up to its first ordinary record.
struct Opening {
    /// The head and the labelled record, encoded.
    bytes: Vec<u8>,
    /// The rest of the labelled record, if there is one.
    labelled: Option<String>,
    /// How many characters are left for the other records and the tail.
    room: u64,
}

impl Opening {
    /// Shows `note` in the first record. Returns `None` if the rest of the file could not then have the exact size.
    fn fit(request: &Request, layout: &impl Layout, note: Option<&str>) -> Option<Self> {
        let mut text = layout.head();
        let labelled = note.and_then(|note| layout.labelled(&mut Rng::new(!request.seed), note));
        let mut next_number = 1;
        if let Some(rest) = &labelled {
            let mut key = Vec::new();
            layout.key(1, &mut key);
            text = text + &String::from_utf8_lossy(&key) + rest;
            next_number = 2;
        }

        let encoding = layout.encoding();
        let bytes = encoding.encode(&text);
        let bytes_left = request.size.checked_sub(bytes.len() as u64 + inserted(layout))?;
        let room = bytes_left / encoding.unit();
        let fits = bytes_left.is_multiple_of(encoding.unit()) && room >= shortest_ending(layout, next_number);
        fits.then_some(Self { bytes, labelled, room })
    }
}

pub(crate) fn plan(request: &Request, layout: impl Layout) -> Option<Plan> {
    let label = request.label.as_deref();
    // The sample is left out where it does not fit.
    let with_sample = match (layout.sample(), label) {
        (Some(sample), Some(label)) => Opening::fit(request, &layout, Some(&format!("{label} {sample}"))),
        (Some(sample), None) => Opening::fit(request, &layout, Some(sample)),
        (None, _) => None,
    };
    let opening = with_sample.or_else(|| Opening::fit(request, &layout, label))?;

    let seed = request.seed;
    Some(Plan::new(request, move |out| {
        out.write_all(&opening.bytes)?;
        for insert in layout.inserts() {
            insert.write_to(out)?;
        }
        write_records(&layout, seed, opening.labelled.clone(), opening.room, out)
    }))
}

/// Writes the records that follow the `labelled` one, and the tail: `room` characters in all.
fn write_records(
    layout: &impl Layout,
    seed: u64,
    labelled: Option<String>,
    mut room: u64,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut number = 1 + u64::from(labelled.is_some());
    // At most `room` more records can follow, so this reserve always fits the last one and some words.
    let reserve =
        ending(layout, number + room, "", layout.tail()).len() as u64 + layout.key_spread() + LAST_NOTE_BYTES;
    let cycle = layout.cycle();
    let first = number;
    let mut random = Rng::new(seed);
    let mut earlier: Vec<String> = Vec::new();
    let mut fresh_bytes = 0;
    let mut batch = Vec::new();
    loop {
        let start = batch.len();
        layout.key(number, &mut batch);
        if fresh_bytes < FRESH_BYTES || !earlier.len().is_multiple_of(cycle) {
            let rest = layout.numbered(&mut random, number);
            batch.extend_from_slice(rest.as_bytes());
            fresh_bytes += rest.len();
            earlier.push(rest);
        } else {
            let round = random.below((earlier.len() / cycle) as u64) as usize;
            let place = if cycle == 1 { 0 } else { (number - first) as usize % cycle };
            batch.extend_from_slice(earlier[round * cycle + place].as_bytes());
        }

        let length = (batch.len() - start) as u64;
        if length + reserve > room {
            // This record would leave no room for the last one, so it is taken back.
            batch.truncate(start);
            earlier.truncate((number - first) as usize);
            break;
        }
        room -= length;
        number += 1;
        if batch.len() >= BATCH_BYTES {
            layout.encoding().write_ascii(&batch, out)?;
            batch.clear();
        }
    }

    earlier.extend(labelled);
    let tail = layout.tail_after(&earlier);
    match (room as usize).checked_sub(ending(layout, number, "", &tail).len()) {
        Some(note) => batch.extend(ending(layout, number, &prose::exact(&mut random, note), &tail)),
        // Only a free-form file can be too short for a whole record.
        None => batch.extend(prose::exact(&mut random, room as usize).bytes()),
    }
    layout.encoding().write_ascii(&batch, out)
}

pub(super) fn push_number(number: u64, out: &mut Vec<u8>) {
    out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
}

/// The fields of an order, which several formats list.
pub(super) struct Order {
    pub(super) item: String,
    pub(super) date: String,
    pub(super) price: String,
    pub(super) paid: bool,
}

impl Order {
    pub(super) fn draw(random: &mut Rng) -> Self {
        Self {
            item: prose::title(random),
            date: format!("2024-{:02}-{:02}", 1 + random.below(12), 1 + random.below(28)),
            price: format!("{}.{:02}", random.below(1000), random.below(100)),
            paid: random.below(4) > 0,
        }
    }
}

//! PDF.

use pdf_writer::{Content, Finish, Name, Pdf, Rect, Ref, Str, TextStr};
use scathe_damage::Rng;

use super::format::LARGEST;
use super::syntax::Moment;
use super::text::encoding::windows_1252;
use super::{Error, Format, Plan, Request, Setting, filler, prose};

const PAGES: Setting = Setting::number("pages", 1, 5000, "number of pages");
const PAGE_SIZE: Setting = Setting::choice(
    "page_size",
    &["a4", "a3", "a5", "legal", "letter", "mixed"],
    "the paper; mixed takes a4, letter, legal, a3 and a5 in turn",
);
const ORIENTATION: Setting = Setting::choice(
    "orientation",
    &["portrait", "landscape", "mixed"],
    "portrait if left out; mixed alternates",
)
.optional();
const ROTATE: Setting =
    Setting::choice("rotate", &["0", "90", "180", "270"], "degrees by which a reader turns each page")
        .optional();
const VERSION: Setting = Setting::choice("pdf_version", &["1.7", "1.4"], "1.7 if left out").optional();

/// The document's properties, each with its key there.
const TEXTS: [(Setting, &[u8]); 6] = [
    (Setting::text("title", "a property of the document"), b"Title"),
    (Setting::text("author", "a property of the document"), b"Author"),
    (Setting::text("subject", "a property of the document"), b"Subject"),
    (Setting::text("keywords", "a property of the document"), b"Keywords"),
    (Setting::text("creator", "a property of the document"), b"Creator"),
    (Setting::text("producer", "a property of the document"), b"Producer"),
];
const DATES: [(Setting, &[u8]); 2] = [
    (Setting::text("created", "a date such as 2024-02-29T13:45:00+02:00, or none"), b"CreationDate"),
    (Setting::text("modified", "a date such as 2024-02-29T13:45:00+02:00, or none"), b"ModDate"),
];

pub(crate) static PDF: Format = Format {
    name: "pdf",
    aliases: &[],
    extension: "pdf",
    mime: "application/pdf",
    description: "numbered pages of text",
    padding: "comment lines before the pages, or past 9 GB after them",
    version: 2,
    settings: &[
        PAGES,
        PAGE_SIZE,
        ORIENTATION,
        ROTATE,
        VERSION,
        TEXTS[0].0,
        TEXTS[1].0,
        TEXTS[2].0,
        TEXTS[3].0,
        TEXTS[4].0,
        TEXTS[5].0,
        DATES[0].0,
        DATES[1].0,
    ],
    is_archive: false,
    largest: LARGEST,
    smallest,
    plan,
};

/// Without `pages`, a file gets a page for each so many bytes, up to `MAX_PICKED_PAGES`.
const BYTES_PER_PAGE: u64 = 4096;
const MAX_PICKED_PAGES: u64 = 100;

/// The table has ten digits for an offset, so more padding than this must follow the objects.
const MAX_BEFORE_PAGES: u64 = 9_000_000_000;

/// The digits of an offset in the cross-reference table.
const OFFSET_DIGITS: usize = 10;
const COMMENT_LINE: usize = 128;

// Estimates, for a first guess at how many lines of prose fit.
const BYTES_PER_LINE: u64 = 60;
const PAGE_OVERHEAD: u64 = 250;
const MAX_LINES: u64 = 100;

const MARGIN: f32 = 48.0;
const LEADING: f32 = 15.0;
const FONT: Name = Name(b"F1");

fn fewest_pages(request: &Request) -> u64 {
    let is_mixed = [PAGE_SIZE, ORIENTATION].iter().any(|setting| request.settings.word(setting) == "mixed");
    if is_mixed { 2 } else { 1 }
}

fn smallest(request: &Request) -> Result<u64, Error> {
    let document =
        Document::typeset(request, request.settings.given(&PAGES).unwrap_or(fewest_pages(request)), 0)?;
    let unpadded = document.bytes.len() as u64;
    // The ending has as many digits as the size, and adding it may give the size one digit more.
    let estimate = unpadded + ending(0, unpadded).len() as u64;
    Ok(unpadded + ending(0, estimate).len() as u64)
}

fn plan(request: &Request) -> Result<Option<Plan>, Error> {
    let size = request.size;
    let seed = request.seed;
    let pages = request
        .settings
        .given(&PAGES)
        .unwrap_or((size / BYTES_PER_PAGE).clamp(fewest_pages(request), MAX_PICKED_PAGES));

    // The loop lowers this guess until the document fits.
    let mut lines = ((size / pages).saturating_sub(PAGE_OVERHEAD) / BYTES_PER_LINE).min(MAX_LINES);
    loop {
        let mut document = Document::typeset(request, pages, lines)?;
        if let Some(padding) = size.checked_sub((document.bytes.len() + ending(0, size).len()) as u64) {
            let gap = document.make_room(padding);
            let content = if gap < document.table { gap as u64 + padding..size } else { 0..gap as u64 };
            let plan = Plan::new(request, move |out| {
                out.write_all(&document.bytes[..gap])?;
                filler::write_segments(padding, 1, 64 << 10, |length| comments(seed, length), out)?;
                out.write_all(&document.bytes[gap..])?;
                out.write_all(ending(document.table as u64 + padding, size).as_bytes())
            });
            return Ok(Some(plan.picked(&PAGES, pages).with_content(content)));
        }
        if lines == 0 {
            return Ok(None);
        }
        lines = lines * 7 / 8;
    }
}

/// What follows `startxref`. The table's offset gets as many digits as the file's size, so that padding does not change
/// the ending's length.
fn ending(table: u64, size: u64) -> String {
    format!("{table:0width$}\n%%EOF\n", width = size.to_string().len())
}

fn comments(seed: u64, length: usize) -> Vec<u8> {
    let mut bytes = filler::letters(seed, length);
    for line in bytes.chunks_mut(COMMENT_LINE) {
        line[0] = b'%';
        line[line.len() - 1] = b'\n';
    }
    bytes
}

/// A file up to and including the `startxref` keyword.
struct Document {
    bytes: Vec<u8>,
    /// Where the cross-reference table begins.
    table: usize,
}

impl Document {
    /// Sets at most `lines` lines of prose on each page.
    fn typeset(request: &Request, pages: u64, lines: u64) -> Result<Self, Error> {
        if pages < fewest_pages(request) {
            return Err(PDF.impossible("`mixed` needs two pages; raise `pages`"));
        }
        let catalog = Ref::new(1);
        let tree = Ref::new(2);
        let font = Ref::new(3);

        let mut pdf = Pdf::with_capacity((pages * (400 + 70 * lines)) as usize);
        if request.settings.word(&VERSION) == "1.4" {
            pdf.set_version(1, 4);
        }
        pdf.catalog(catalog).pages(tree);
        pdf.pages(tree).kids((1..=pages).map(page_id)).count(pages as i32);
        pdf.type1_font(font).base_font(Name(b"Helvetica")).encoding_predefined(Name(b"WinAnsiEncoding"));

        let mut random = Rng::new(request.seed);
        for number in 1..=pages {
            let content = Ref::new(page_id(number).get() + 1);
            let paper = paper(request, number);
            let mut page = pdf.page(page_id(number));
            page.parent(tree).media_box(paper).contents(content).resources().fonts().pair(FONT, font);
            if let Ok(degrees @ 1..) = request.settings.word(&ROTATE).parse() {
                page.rotate(degrees);
            }
            page.finish();
            let footer = format!("Page {number} of {pages}");
            pdf.stream(content, &page_content(paper, request.label.as_deref(), lines, &footer, &mut random));
        }
        write_properties(request, &mut pdf, page_id(pages + 1));
        Self::split(pdf.finish()).ok_or_else(|| PDF.encoder_failed("no cross-reference table"))
    }

    /// Returns where the padding goes: after the first object or, if there is too much, just before the table. The
    /// table's offsets of the objects after it are moved along.
    fn make_room(&mut self, padding: u64) -> usize {
        const END_OF_OBJECT: &[u8] = b"endobj\n";
        let first_end = self.bytes.windows(END_OF_OBJECT.len()).position(|window| window == END_OF_OBJECT);
        let Some(first_end) = first_end else { return self.table };
        if padding > MAX_BEFORE_PAGES {
            return self.table;
        }

        let gap = first_end + END_OF_OBJECT.len();
        let lines = self.bytes[self.table..].split_mut(|byte| *byte == b'\n');
        // The entry of an object in use is its offset, its generation and `n`.
        for line in lines.filter(|line| line.ends_with(b" n\r")) {
            let digits = &mut line[..OFFSET_DIGITS];
            let offset = digits.iter().fold(0, |offset, digit| 10 * offset + u64::from(digit - b'0'));
            if offset >= gap as u64 {
                digits.copy_from_slice(format!("{:0OFFSET_DIGITS$}", offset + padding).as_bytes());
            }
        }
        gap
    }

    /// Cuts a finished file after its `startxref` keyword.
    fn split(mut bytes: Vec<u8>) -> Option<Self> {
        const KEYWORD: &[u8] = b"startxref\n";
        let end = bytes.windows(KEYWORD.len()).rposition(|window| window == KEYWORD)? + KEYWORD.len();
        let table = std::str::from_utf8(&bytes[end..]).ok()?.lines().next()?.parse().ok()?;
        bytes.truncate(end);
        Some(Self { bytes, table })
    }
}

/// After the catalog, the page tree and the font, each page takes two object numbers: its own and its content's.
fn page_id(page: u64) -> Ref {
    Ref::new(2 + 2 * page as i32)
}

/// The paper of a page, counted from 1.
fn paper(request: &Request, page: u64) -> Rect {
    let name = match request.settings.word(&PAGE_SIZE) {
        "mixed" => ["a4", "letter", "legal", "a3", "a5"][(page as usize - 1) % 5],
        name => name,
    };
    // In points.
    let (short, long) = match name {
        "a3" => (842.0, 1191.0),
        "a5" => (420.0, 595.0),
        "legal" => (612.0, 1008.0),
        "letter" => (612.0, 792.0),
        _ => (595.0, 842.0),
    };
    match request.settings.word(&ORIENTATION) {
        "landscape" => Rect::new(0.0, 0.0, long, short),
        "mixed" if page.is_multiple_of(2) => Rect::new(0.0, 0.0, long, short),
        _ => Rect::new(0.0, 0.0, short, long),
    }
}

fn write_properties(request: &Request, pdf: &mut Pdf, id: Ref) {
    let settings = &request.settings;
    if settings.texts().next().is_none() {
        return;
    }
    let mut info = pdf.document_info(id);
    for (setting, key) in &TEXTS {
        if let Some(text) = settings.text(setting) {
            info.pair(Name(key), TextStr(text));
        }
    }
    for (setting, key) in &DATES {
        let Some(Moment { local, zone }) = settings.text(setting).and_then(Moment::parse) else { continue };
        let zone = zone.map(zone_suffix).unwrap_or_default();
        info.pair(Name(key), Str(format!("D:{}{zone}", local.replace(['-', 'T', ':'], "")).as_bytes()));
    }
}

/// A zone that is so many minutes east of UTC, as PDF writes it: `+02'00'`.
fn zone_suffix(minutes: i64) -> String {
    let sign = if minutes < 0 { '-' } else { '+' };
    format!("{sign}{:02}'{:02}'", minutes.abs() / 60, minutes.abs() % 60)
}

fn page_content(paper: Rect, label: Option<&str>, lines: u64, footer: &str, random: &mut Rng) -> Vec<u8> {
    let mut content = Content::new();
    content.begin_text().set_font(FONT, 9.0).next_line(MARGIN, MARGIN / 2.0).show(Str(footer.as_bytes()));
    content.next_line(0.0, paper.y2 - MARGIN * 1.5).set_leading(LEADING);
    let mut free_lines = ((paper.y2 - 2.0 * MARGIN) / LEADING) as u64;

    if let Some(label) = label {
        content.set_font(FONT, 14.0);
        for line in prose::wrap(label, ((paper.x2 - 2.0 * MARGIN) / 9.0) as usize) {
            content.next_line_show(Str(&line.chars().map(windows_1252).collect::<Vec<_>>()));
            free_lines -= 1;
        }
        content.next_line_using_leading();
        free_lines -= 1;
    }

    content.set_font(FONT, 9.5);
    for _ in 0..lines.min(free_lines) {
        content.next_line_show(Str(prose::sentence(random).as_bytes()));
    }
    content.end_text();
    content.finish().to_vec()
}

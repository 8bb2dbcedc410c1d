//! PDF.

use pdf_writer::{Content, Finish, Name, Pdf, Rect, Ref, Str};
use scathe_damage::Rng;

use super::format::LARGEST;
use super::text::encoding::windows_1252;
use super::{Error, Format, Plan, Request, Setting, filler, prose};

const PAGES: Setting = Setting::number("pages", 1, 5000, "number of pages");
const PAGE_SIZE: Setting = Setting::choice("page_size", &["a4", "a3", "a5", "legal", "letter"], "the paper");

pub(crate) static PDF: Format = Format {
    name: "pdf",
    aliases: &[],
    extension: "pdf",
    mime: "application/pdf",
    description: "numbered pages of text",
    padding: "comment lines before the cross-reference table",
    version: 1,
    settings: &[PAGES, PAGE_SIZE],
    is_archive: false,
    largest: LARGEST,
    smallest,
    plan,
};

/// Without `pages`, a file gets a page for each so many bytes, up to `MOST_PICKED_PAGES`.
const BYTES_A_PAGE: u64 = 4096;
const MOST_PICKED_PAGES: u64 = 100;

const MARGIN: f32 = 48.0;
const LEADING: f32 = 15.0;
const FONT: Name = Name(b"F1");

fn smallest(request: &Request) -> Result<u64, Error> {
    let document = Document::typeset(request, request.settings.given(&PAGES).unwrap_or(1), 0)?;
    let unpadded = document.bytes.len() as u64;
    Ok(unpadded + ending(0, unpadded + ending(0, unpadded).len() as u64).len() as u64)
}

fn plan(request: &Request) -> Result<Option<Plan>, Error> {
    let size = request.size;
    let seed = request.seed;
    let pages = request.settings.given(&PAGES).unwrap_or((size / BYTES_A_PAGE).clamp(1, MOST_PICKED_PAGES));
    // A line takes some 60 bytes, and a page 250 besides. The loop corrects the guess.
    let mut lines = ((size / pages).saturating_sub(250) / 60).min(100);
    loop {
        let document = Document::typeset(request, pages, lines)?;
        if let Some(padding) = size.checked_sub((document.bytes.len() + ending(0, size).len()) as u64) {
            let plan = Plan::new(request, move |out| {
                let (objects, table) = document.bytes.split_at(document.table);
                out.write_all(objects)?;
                filler::write_segments(padding, 1, 64 << 10, |length| comments(seed, length), out)?;
                out.write_all(table)?;
                out.write_all(ending(document.table as u64 + padding, size).as_bytes())
            });
            return Ok(Some(plan.picked(&PAGES, pages)));
        }
        if lines == 0 {
            return Ok(None);
        }
        lines = lines * 7 / 8;
    }
}

/// The table's offset takes as many digits as the size, so that padding does not change its length.
fn ending(table: u64, size: u64) -> String {
    format!("{table:0width$}\n%%EOF\n", width = size.to_string().len())
}

fn comments(seed: u64, length: usize) -> Vec<u8> {
    let mut bytes = filler::letters(seed, length);
    for line in bytes.chunks_mut(128) {
        line[0] = b'%';
        line[line.len() - 1] = b'\n';
    }
    bytes
}

/// A file up to and including the `startxref` keyword. Padding moves only the table, not the objects.
struct Document {
    bytes: Vec<u8>,
    /// Where the cross-reference table begins.
    table: usize,
}

impl Document {
    /// Sets at most `lines` lines of prose on each page.
    fn typeset(request: &Request, pages: u64, lines: u64) -> Result<Self, Error> {
        let paper = match request.settings.word(&PAGE_SIZE) {
            "a3" => Rect::new(0.0, 0.0, 842.0, 1191.0),
            "a5" => Rect::new(0.0, 0.0, 420.0, 595.0),
            "legal" => Rect::new(0.0, 0.0, 612.0, 1008.0),
            "letter" => Rect::new(0.0, 0.0, 612.0, 792.0),
            _ => Rect::new(0.0, 0.0, 595.0, 842.0),
        };
        let catalog = Ref::new(1);
        let tree = Ref::new(2);
        let font = Ref::new(3);
        let page_id = |page: u64| Ref::new(2 + 2 * page as i32);
        let mut pdf = Pdf::with_capacity((pages * (400 + 70 * lines)) as usize);
        pdf.catalog(catalog).pages(tree);
        pdf.pages(tree).kids((1..=pages).map(page_id)).count(pages as i32);
        pdf.type1_font(font).base_font(Name(b"Helvetica")).encoding_predefined(Name(b"WinAnsiEncoding"));
        let mut random = Rng::new(request.seed);
        for number in 1..=pages {
            let content = Ref::new(page_id(number).get() + 1);
            let mut page = pdf.page(page_id(number));
            page.parent(tree).media_box(paper).contents(content).resources().fonts().pair(FONT, font);
            page.finish();
            let footer = format!("Page {number} of {pages}");
            pdf.stream(content, &page_content(paper, request.label.as_deref(), lines, &footer, &mut random));
        }
        Self::split(pdf.finish()).ok_or_else(|| PDF.encoder_failed("no cross-reference table"))
    }

    fn split(mut bytes: Vec<u8>) -> Option<Self> {
        const KEYWORD: &[u8] = b"startxref\n";
        let end = bytes.windows(KEYWORD.len()).rposition(|window| window == KEYWORD)? + KEYWORD.len();
        let table = std::str::from_utf8(&bytes[end..]).ok()?.lines().next()?.parse().ok()?;
        bytes.truncate(end);
        Some(Self { bytes, table })
    }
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

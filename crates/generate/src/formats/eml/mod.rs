//! An email message, in MIME.

mod headers;
mod newsletter;
mod text;

use self::headers::{FILENAME_STYLE, HEADERS, Headers, RECIPIENTS};
use self::text::{BODY, CHARSET, TEXT_ENCODING, Text};
use super::embed::{self, ATTACHMENTS, INLINE};
use super::format::LARGEST;
use super::{Error, FOREIGN, Format, Member, Plan, Request, Setting, find};

const LINE_ENDINGS: Setting = Setting::choice("line_endings", &["crlf", "lf"], "what ends a line");
const MESSAGE_DEPTH: Setting =
    Setting::number("message_depth", 1, 2000, "messages, each forwarded inside the one before").or(1);

pub(crate) static EML: Format = Format {
    name: "eml",
    aliases: &[],
    extension: "eml",
    mime: "message/rfc822",
    description: "an email message, with or without attachments",
    padding: "its text is written to fit",
    version: 1,
    settings: &[
        BODY,
        newsletter::LAYOUT,
        TEXT_ENCODING,
        CHARSET,
        HEADERS,
        RECIPIENTS,
        LINE_ENDINGS,
        ATTACHMENTS.count,
        ATTACHMENTS.format,
        ATTACHMENTS.size,
        FILENAME_STYLE,
        MESSAGE_DEPTH,
        INLINE.count,
        INLINE.format,
        INLINE.size,
    ],
    is_archive: true,
    largest: LARGEST,
    smallest: |request| Ok(Message::of(request)?.smallest()),
    plan: |request| Ok(Message::of(request)?.plan(request)),
};

/// A file's name is not folded, so it has to fit one line of a header even when it is encoded.
const LONGEST_NAME: usize = 200;

/// A stretch of a message: bytes of a known size, or a text that takes the room that is left.
enum Piece {
    Fixed(Member),
    Text(Text),
}

impl Piece {
    fn smallest(&self) -> u64 {
        match self {
            Self::Fixed(member) => member.size,
            Self::Text(text) => text.smallest(),
        }
    }
}

struct Message {
    newline: &'static str,
    seed: u64,
    pieces: Vec<Piece>,
}

impl Message {
    fn of(request: &Request) -> Result<Self, Error> {
        let newline = if request.settings.word(&LINE_ENDINGS) == "lf" { "\n" } else { "\r\n" };
        let mut message = Self { newline, seed: request.seed, pieces: Vec::new() };
        let headers = Headers::of(request);
        let (pictures, _) = INLINE.files(&EML, request)?;
        let (mut attached, _) = ATTACHMENTS.files(&EML, request)?;
        attached.extend(request.members.clone());
        if let Some(file) = attached.iter().find(|file| file.name.len() > LONGEST_NAME) {
            return Err(
                EML.impossible(format!("the name {:?} is longer than {LONGEST_NAME} bytes", file.name))
            );
        }

        // Pictures go with the HTML that shows them, in multipart/related. That and the plain text make up
        // multipart/alternative, which is the first part of multipart/mixed.
        let mut texts = Text::all(request, newline, &pictures);
        let mut parts: Vec<Vec<Piece>> = Vec::new();
        let pictures = pictures.into_iter().map(|picture| message.file(picture, "inline", &headers));
        let html = texts.pop_if(|text| text.is_html).map(|html| message.text(html));
        let mut bodies: Vec<_> = texts.into_iter().map(|plain| message.text(plain)).collect();
        match html {
            Some(html) => {
                bodies.push(message.multipart("related", [html].into_iter().chain(pictures).collect()))
            }
            None => parts.extend(pictures),
        }
        parts.insert(0, message.multipart("alternative", bodies));
        parts.extend(attached.into_iter().map(|file| message.file(file, "attachment", &headers)));
        if let depth @ 2.. = request.settings.number(&MESSAGE_DEPTH) {
            parts.push(vec![message.lines(&forwarded(depth - 1, message.seed))]);
        }

        let mut pieces = vec![message.lines(&headers.of_message(request))];
        if newsletter::is_wanted(request) {
            pieces.push(message.lines(&newsletter::headers()));
        }
        pieces.extend(message.multipart("mixed", parts));
        message.pieces = pieces;
        Ok(message)
    }

    fn lines(&self, text: &str) -> Piece {
        Piece::Fixed(embed::piece(text.replace('\n', self.newline)))
    }

    fn text(&self, text: Text) -> Vec<Piece> {
        vec![self.lines(&text.headers()), Piece::Text(text)]
    }

    fn file(&self, file: Member, disposition: &str, headers: &Headers) -> Vec<Piece> {
        let extension = file.name.rsplit('.').next().unwrap_or_default();
        let mime = find(extension).unwrap_or(&FOREIGN).mime;
        let headers = headers.of_file(&file.name, mime, disposition);
        // MIME does not allow base64 for an attached message.
        if mime == EML.mime {
            return vec![self.lines(&format!("{headers}\n")), Piece::Fixed(file)];
        }
        let headers = self.lines(&format!("{headers}Content-Transfer-Encoding: base64\n\n"));
        vec![headers, Piece::Fixed(embed::in_base64(file, self.newline))]
    }

    /// Joins parts as `multipart/{kind}`. A single part is returned as it is.
    fn multipart(&self, kind: &str, mut parts: Vec<Vec<Piece>>) -> Vec<Piece> {
        if parts.len() == 1 {
            return parts.remove(0);
        }
        let boundary = format!("=_{kind}_{:016x}", self.seed);
        let mut pieces =
            vec![self.lines(&format!("Content-Type: multipart/{kind};\n boundary=\"{boundary}\"\n"))];
        for part in parts {
            pieces.push(self.lines(&format!("\n--{boundary}\n")));
            pieces.extend(part);
        }
        pieces.push(self.lines(&format!("\n--{boundary}--\n")));
        pieces
    }

    /// The header `Message-ID`, made longer by `spare` bytes.
    fn id(&self, spare: u64) -> String {
        format!("Message-ID: <{:016x}{}@example.com>{}", self.seed, "0".repeat(spare as usize), self.newline)
    }

    fn smallest(&self) -> u64 {
        self.pieces.iter().map(Piece::smallest).fold(self.id(0).len() as u64, u64::saturating_add)
    }

    fn plan(self, request: &Request) -> Option<Plan> {
        // The texts share the spare bytes equally.
        let mut spare = request.size.checked_sub(self.smallest())?;
        let mut texts = self.pieces.iter().filter(|piece| matches!(piece, Piece::Text(_))).count() as u64;
        let mut members = Vec::new();
        for piece in &self.pieces {
            members.push(match piece {
                Piece::Fixed(member) => member.clone(),
                Piece::Text(text) => {
                    let member = text.within(text.smallest() + spare / texts, self.seed)?;
                    spare -= member.size - text.smallest();
                    texts -= 1;
                    member
                }
            });
        }
        // Base64 cannot reach every size, so the message's id takes the few bytes that are left.
        members.insert(0, embed::piece(self.id(spare)));
        let plan = Plan::new(request, move |out| members.iter().try_for_each(|member| member.write_to(out)));
        Some(if newsletter::is_wanted(request) {
            plan.noting("unsubscribe_url", newsletter::UNSUBSCRIBE)
        } else {
            plan
        })
    }
}

/// A part that holds `depth` small messages, one inside the other.
fn forwarded(depth: u64, seed: u64) -> String {
    const OPENING: &str = "Content-Type: message/rfc822\n\nFrom: sender@example.com\n\
                           Date: Mon, 01 Jan 2024 00:00:00 +0000\nSubject: Forwarded\nMIME-Version: 1.0\n";
    let boundaries = (1..depth).map(|level| format!("=_{level:04}_{seed:016x}"));
    let mut text = String::new();
    for boundary in boundaries.clone() {
        text += &format!("{OPENING}Content-Type: multipart/mixed; boundary=\"{boundary}\"\n\n");
        text += &format!("--{boundary}\n\nSee below.\n--{boundary}\n");
    }
    text += &format!("{OPENING}\nThis is the innermost message.\n");
    text.extend(boundaries.rev().map(|boundary| format!("\n--{boundary}--\n")));
    text
}

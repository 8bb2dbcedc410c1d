//! WebM with VP8. A lossy WebP picture is a VP8 keyframe, and the other frames repeat one.

use std::io::{self, Write};

use image_webp::{ColorType, EncoderParams, WebPEncoder};

use super::film::{CHANGE_INTERVAL, DURATION, FRAME_RATE, Film, HEIGHT, KEYFRAME_INTERVAL, WIDTH};
use super::vp8;
use crate::formats::filler::Filler;
use crate::formats::format::LARGEST;
use crate::formats::image::canvas::QUALITY;
use crate::formats::image::picture::Picture;
use crate::formats::{Error, Format, Plan, Request};

pub(crate) static WEBM: Format = Format {
    name: "webm",
    aliases: &[],
    extension: "webm",
    mime: "video/webm",
    description: "a VP8 film, all of keyframes if they fit",
    padding: "a Void element before the frames",
    version: 1,
    settings: &[WIDTH, HEIGHT, DURATION, FRAME_RATE, CHANGE_INTERVAL, KEYFRAME_INTERVAL, QUALITY.or(60)],
    is_archive: false,
    largest: LARGEST,
    smallest: |request| Ok(Movie::blank(Film::smallest(&WEBM, request)?, request)?.unpadded()),
    plan,
};

/// The header that says `webm`, version 2.
const DOCUMENT_TYPE: &[u8] =
    b"\x1a\x45\xdf\xa3\x9f\x42\x86\x81\x01\x42\xf7\x81\x01\x42\xf2\x81\x04\x42\xf3\x81\x08\
                               \x42\x82\x84webm\x42\x87\x81\x02\x42\x85\x81\x02";

// The ids of Matroska's elements.
const SEGMENT: &[u8] = b"\x18\x53\x80\x67";
const INFO: &[u8] = b"\x15\x49\xa9\x66";
const TIMESTAMP_SCALE: &[u8] = b"\x2a\xd7\xb1";
const SEGMENT_DURATION: &[u8] = b"\x44\x89";
const MUXING_APP: &[u8] = b"\x4d\x80";
const WRITING_APP: &[u8] = b"\x57\x41";
const TRACKS: &[u8] = b"\x16\x54\xae\x6b";
const TRACK_ENTRY: &[u8] = b"\xae";
const TRACK_NUMBER: &[u8] = b"\xd7";
const TRACK_UID: &[u8] = b"\x73\xc5";
const TRACK_TYPE: &[u8] = b"\x83";
const CODEC_ID: &[u8] = b"\x86";
const DEFAULT_DURATION: &[u8] = b"\x23\xe3\x83";
const VIDEO: &[u8] = b"\xe0";
const PIXEL_WIDTH: &[u8] = b"\xb0";
const PIXEL_HEIGHT: &[u8] = b"\xba";
const VOID: &[u8] = b"\xec";
const CLUSTER: &[u8] = b"\x1f\x43\xb6\x75";
const TIMESTAMP: &[u8] = b"\xe7";
const SIMPLE_BLOCK: &[u8] = b"\xa3";

/// A one-byte id, and a length. Every length here has eight bytes, so that none depends on its value.
const SHORT_HEADER: u64 = 9;
/// A block's track, time and flags.
const BLOCK_FIELDS: u64 = 4;
/// The fewest bytes that a macroblock of the landscape takes, plain and with grain. A film that cannot fit even so is
/// not encoded.
const PLAIN_BLOCK: u64 = 2;
const GRAINY_BLOCK: u64 = 90;

fn plan(request: &Request) -> Result<Option<Plan>, Error> {
    let films = Film::candidates(&WEBM, request)?;
    // Keyframes are content, so every frame is one unless there is no room for that, or an interval is given.
    let dense = films.iter().filter(|film| film.frames_per_keyframe.is_none());
    let dense = dense.map(|&film| Film { frames_per_keyframe: Some(1), ..film });
    // The last film is the least, which comes after every other of either kind.
    let dense = dense.take(films.len().max(2) - 1);
    let shown =
        dense.chain(films.iter().copied()).flat_map(|film| [(film, GRAINY_BLOCK), (film, PLAIN_BLOCK)]);
    for (film, least) in shown {
        let keyframes = (0..film.frames).filter(|frame| is_keyframe(film, *frame)).count() as u64;
        if keyframes * film.blocks() * least > request.size {
            continue;
        }
        // Two landscapes take turns.
        let pictures = [request.seed, !request.seed].map(|seed| {
            let picture = Picture::new(film.canvas, &Request { seed, ..request.clone() })?;
            if least == GRAINY_BLOCK { picture.with_grain(seed) } else { Some(picture) }
        });
        let [Some(first), Some(second)] = pictures else { continue };
        let first = encode(&first, request)?;
        if keyframes * first.len() as u64 <= request.size
            && let Some(plan) = Movie::new(film, [first, encode(&second, request)?]).plan(request)
        {
            return Ok(Some(plan));
        }
    }
    if request.label.is_some() {
        return Ok(None);
    }
    Ok(Movie::blank(Film::smallest(&WEBM, request)?, request)?.plan(request))
}

/// A change of picture takes a keyframe too.
fn is_keyframe(film: Film, frame: u64) -> bool {
    frame.is_multiple_of(film.frames_per_change)
        || frame.is_multiple_of(film.frames_per_keyframe.unwrap_or(film.frames))
}

fn encode(picture: &Picture, request: &Request) -> Result<Vec<u8>, Error> {
    const WEBP_HEADERS: usize = 20;
    let mut parameters = EncoderParams::default();
    parameters.use_lossy = true;
    parameters.lossy_quality = request.settings.number(&QUALITY) as u8;
    let mut file = Vec::new();
    let mut encoder = WebPEncoder::new(&mut file);
    encoder.set_params(parameters);
    encoder
        .encode(
            &picture.whole_in(picture.palette()),
            picture.width as u32,
            picture.height as u32,
            ColorType::Rgb8,
        )
        .map_err(|error| WEBM.encoder_failed(error))?;
    Ok(file.split_off(WEBP_HEADERS))
}

struct Movie {
    film: Film,
    pictures: [Vec<u8>; 2],
    repeated: Vec<u8>,
}

impl Movie {
    fn new(film: Film, pictures: [Vec<u8>; 2]) -> Self {
        Self { film, pictures, repeated: vp8::repeated_frame(film) }
    }

    fn blank(film: Film, request: &Request) -> Result<Self, Error> {
        let picture = encode(&Picture::blank(film.canvas), request)?;
        Ok(Self::new(Film { frames_per_change: film.frames, ..film }, [picture.clone(), picture]))
    }

    fn plan(self, request: &Request) -> Option<Plan> {
        let padding = request.size.checked_sub(self.unpadded())?;
        let content = request.size - self.cluster_bytes()..request.size;
        let segment = request.size - (DOCUMENT_TYPE.len() + header(SEGMENT, 0).len()) as u64;
        let canvas = self.film.canvas;
        let seed = request.seed;
        let plan = Plan::new(request, move |out| {
            out.write_all(
                &[DOCUMENT_TYPE, &header(SEGMENT, segment), &self.description(), &header(VOID, padding)]
                    .concat(),
            )?;
            Filler::noise(seed, padding).write_to(out)?;
            self.seconds().try_for_each(|second| self.write_cluster(second, out))
        });
        Some(canvas.record_in(plan).with_content(content))
    }

    /// The size of the file with an empty Void element.
    fn unpadded(&self) -> u64 {
        let head = DOCUMENT_TYPE.len() + header(SEGMENT, 0).len() + self.description().len();
        head as u64 + SHORT_HEADER + self.cluster_bytes()
    }

    fn description(&self) -> Vec<u8> {
        let Film { canvas, rate, frames, .. } = self.film;
        let milliseconds = 1000.0 * frames as f64 / rate as f64;
        let info = [
            // Time stamps count milliseconds, and the default duration nanoseconds.
            number(TIMESTAMP_SCALE, 1_000_000),
            element(SEGMENT_DURATION, &milliseconds.to_be_bytes()),
            element(MUXING_APP, b"scathe"),
            element(WRITING_APP, b"scathe"),
        ];
        let track = [
            number(TRACK_NUMBER, 1),
            number(TRACK_UID, 1),
            number(TRACK_TYPE, 1),
            element(CODEC_ID, b"V_VP8"),
            number(DEFAULT_DURATION, 1_000_000_000 / rate),
            element(
                VIDEO,
                &[number(PIXEL_WIDTH, canvas.width), number(PIXEL_HEIGHT, canvas.height)].concat(),
            ),
        ];
        [element(INFO, &info.concat()), element(TRACKS, &element(TRACK_ENTRY, &track.concat()))].concat()
    }

    /// The seconds of the film. Each is one cluster.
    fn seconds(&self) -> std::ops::Range<u64> {
        0..self.film.frames.div_ceil(self.film.rate)
    }

    /// Each frame, and whether it is a keyframe.
    fn frames_of(&self, second: u64) -> impl Iterator<Item = (&[u8], bool)> {
        let Film { rate, frames, frames_per_change, .. } = self.film;
        (second * rate..frames.min((second + 1) * rate)).map(move |frame| {
            let is_keyframe = is_keyframe(self.film, frame);
            let picture = &self.pictures[(frame / frames_per_change % 2) as usize];
            (if is_keyframe { picture } else { &self.repeated }.as_slice(), is_keyframe)
        })
    }

    fn cluster_content(&self, second: u64) -> u64 {
        let blocks =
            self.frames_of(second).map(|(frame, _)| SHORT_HEADER + BLOCK_FIELDS + frame.len() as u64);
        number(TIMESTAMP, 0).len() as u64 + blocks.sum::<u64>()
    }

    fn cluster_bytes(&self) -> u64 {
        self.seconds().map(|second| header(CLUSTER, 0).len() as u64 + self.cluster_content(second)).sum()
    }

    fn write_cluster(&self, second: u64, out: &mut dyn Write) -> io::Result<()> {
        const FIRST_TRACK: u8 = 0x81;
        const IS_KEYFRAME: u8 = 0x80;
        out.write_all(
            &[header(CLUSTER, self.cluster_content(second)), number(TIMESTAMP, 1000 * second)].concat(),
        )?;
        for (index, (frame, is_keyframe)) in (0..).zip(self.frames_of(second)) {
            let [high, low] = ((1000 * index / self.film.rate) as u16).to_be_bytes();
            out.write_all(&header(SIMPLE_BLOCK, BLOCK_FIELDS + frame.len() as u64))?;
            out.write_all(&[FIRST_TRACK, high, low, if is_keyframe { IS_KEYFRAME } else { 0 }])?;
            out.write_all(frame)?;
        }
        Ok(())
    }
}

fn header(id: &[u8], length: u64) -> Vec<u8> {
    // The leading byte 1 says that the length has eight bytes.
    [id, &(1 << 56 | length).to_be_bytes()].concat()
}

fn element(id: &[u8], content: &[u8]) -> Vec<u8> {
    [&header(id, content.len() as u64), content].concat()
}

fn number(id: &[u8], value: u64) -> Vec<u8> {
    element(id, &(value as u32).to_be_bytes())
}

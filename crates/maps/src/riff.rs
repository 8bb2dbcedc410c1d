//! RIFF files: WAVE, WebP and AVI by name, and the chunks of any other.

use super::Mapper;
use super::Role::{Header, Index, Length, Magic, Padding, Payload};
use super::blame::{Cause, Guard, Rules, part};
use super::cursor::{Cursor, Step, require, within_limit};
use super::walk::{NESTING_LIMIT, Walk};

pub const MAPPER: Mapper =
    Mapper { formats: &["riff", "wav", "webp", "avi"], walk, reseal: None, rules: &RULES };

const RULES: Rules = Rules {
    guards: &[
        (Guard::Fixed, &["magic", "start-code"]),
        (Guard::Encoded, &["image-data", "alpha-data", "frame-data"]),
    ],
    part: part!("chunk"),
    cut: Some(Cause::reader(
        "shorter than its header says",
        "the header states the size of the file and of its data, so refuse a file that holds less",
    )),
    fills_the_file: true,
    ..Rules::DEFAULT
};

const TOO_FEW_SAMPLES: Cause =
    Cause::contradiction("the samples stop before their stated size, so refuse a file that holds less");
const UNLIKE_RATES: Cause = Cause::contradiction(
    "the channels, the two rates and the block size do not fit each other, so compare them",
);

/// A chunk's id and size.
const CHUNK_HEADER_SIZE: u64 = 8;

// Offsets in the content of a `fmt ` chunk.
const CHANNELS_AT: u64 = 2;
const SAMPLE_RATE_AT: u64 = 4;
const BYTE_RATE_AT: u64 = 8;
const BLOCK_SIZE_AT: u64 = 12;
const BITS_PER_SAMPLE_AT: u64 = 14;
const SUB_FORMAT_AT: u64 = 24;

// Its format tags.
const PCM: u64 = 1;
const IEEE_FLOAT: u64 = 3;
const A_LAW: u64 = 6;
const MU_LAW: u64 = 7;
const EXTENSIBLE: u64 = 0xfffe;

fn walk(walk: &mut Walk) -> Step {
    if !walk.sees(b"RIFF")? {
        return Ok(());
    }
    let form = walk.file.tag(8)?;
    walk.claim(match &form {
        b"WAVE" => "wav",
        b"WEBP" => "webp",
        b"AVI " => "avi",
        _ => "riff",
    });
    while walk.sees(b"RIFF")? {
        walk.take(4, "magic", Magic)?;
        let end = walk.le(4, "riff-size", Length)? + walk.at();
        walk.take(4, "form-type", Magic)?;
        chunks(walk, end, 0)?;
        walk.uncertain_end();
    }
    Ok(())
}

fn chunks(walk: &mut Walk, limit: u64, depth: u32) -> Step {
    within_limit(depth < NESTING_LIMIT, "chunks are nested too deeply")?;
    // The format chunk comes before the samples, and says whether every value of them is valid.
    let mut samples_guard = Guard::Encoded;
    while walk.at() < limit {
        let start = walk.at();
        let id = walk.file.tag(start)?;
        walk.take(4, "chunk-id", Header)?;
        let body = start + CHUNK_HEADER_SIZE;
        let end = body + walk.le(4, if &id == b"data" { "data-size" } else { "chunk-size" }, Length)?;
        if &id == b"data" && end > walk.file.len {
            // A writer on a pipe cannot go back to fill in the size.
            walk.note("the samples stop before their stated size");
            walk.expect_that(false, TOO_FEW_SAMPLES);
            walk.no_blame_from(0);
            return walk.until(walk.file.len, "samples", Payload);
        }
        require(end <= limit, "a chunk is larger than what holds it")?;
        content(walk, &id, end, depth)?;

        if &id == b"fmt " && is_uncompressed(walk, body)? {
            samples_guard = Guard::Free;
            let is_consistent = rates_fit(&mut walk.file, body)?;
            walk.expect_that(is_consistent, UNLIKE_RATES);
        } else if &id == b"data" {
            walk.guard_from(samples_guard, body);
        }
        // A chunk of odd size is followed by one byte of padding.
        walk.until((end + (end - start) % 2).min(limit), "padding", Padding)?;
        if depth == 0 {
            walk.unit_from(start);
        }
    }
    Ok(())
}

/// Whether the format chunk at `at` says integers, floats, A-law or mu-law.
fn is_uncompressed(walk: &mut Walk, at: u64) -> Step<bool> {
    let code = match walk.file.le(at, 2)? {
        EXTENSIBLE => walk.file.le(at + SUB_FORMAT_AT, 2)?,
        code => code,
    };
    Ok(matches!(code, PCM | IEEE_FLOAT | A_LAW | MU_LAW))
}

/// In uncompressed sound, a block holds one sample of each channel.
fn rates_fit(file: &mut Cursor, at: u64) -> Step<bool> {
    let block = file.le(at + BLOCK_SIZE_AT, 2)?;
    Ok(block >= file.le(at + CHANNELS_AT, 2)? * file.le(at + BITS_PER_SAMPLE_AT, 2)?.div_ceil(8)
        && file.le(at + BYTE_RATE_AT, 4)? == block * file.le(at + SAMPLE_RATE_AT, 4)?)
}

fn content(walk: &mut Walk, id: &[u8; 4], end: u64, depth: u32) -> Step {
    let (fields, name, role): (&[_], _, _) = match id {
        b"LIST" | b"ANMF" => {
            let (width, name) = if id == b"LIST" { (4, "list-type") } else { (16, "animation") };
            walk.take(width, name, Header)?;
            return chunks(walk, end, depth + 1);
        }
        b"fmt " => (
            &[
                (2, "sample-format", Header),
                (2, "channels", Header),
                (4, "sample-rate", Header),
                (4, "byte-rate", Header),
                (2, "block-align", Header),
                (2, "bits-per-sample", Header),
            ],
            "format-extension",
            Header,
        ),
        b"data" => (&[], "samples", Payload),
        b"fact" => (&[], "sample-count", Length),
        b"VP8 " => (
            &[(3, "frame-tag", Header), (3, "start-code", Magic), (4, "dimensions", Header)],
            "image-data",
            Payload,
        ),
        b"VP8L" => (&[(1, "start-code", Magic), (4, "dimensions", Header)], "image-data", Payload),
        b"VP8X" => (&[(4, "features", Header)], "dimensions", Header),
        b"ALPH" => (&[], "alpha-data", Payload),
        b"ANIM" => (&[], "animation", Header),
        b"avih" | b"strh" | b"strf" => (&[], "stream-header", Header),
        b"idx1" | b"indx" => (&[], "frame-index", Index),
        // AVI names a chunk of data after its stream's number.
        [b'0'..=b'9', b'0'..=b'9', ..] => (&[], "frame-data", Payload),
        b"JUNK" | b"PAD " => (&[], "padding", Padding),
        _ => (&[], "metadata", Header),
    };
    walk.fields(fields)?;
    walk.until(end, name, role)
}

//! RIFF files: WAVE, WebP and AVI by name, and the chunks of any other.

use super::Mapper;
use super::Role::{Header, Index, Length, Magic, Padding, Payload};
use super::blame::{Cause, Guard, Rules, part};
use super::cursor::{Step, require};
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
    ..Rules::DEFAULT
};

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
        let start = walk.at();
        walk.take(4, "magic", Magic)?;
        let end = walk.le(4, "riff-size", Length)? + walk.at();
        walk.take(4, "form-type", Magic)?;
        chunks(walk, end, 0, &mut Guard::Encoded)?;
        walk.guard_from(Guard::Counted, start);
        walk.might_end();
    }
    Ok(())
}

/// `samples` is the guard of sample data, which the format chunk decides.
fn chunks(walk: &mut Walk, limit: u64, depth: u32, samples: &mut Guard) -> Step {
    require(depth < NESTING_LIMIT, "chunks are nested too deeply")?;
    while walk.at() < limit {
        let start = walk.at();
        let id = walk.file.tag(start)?;
        walk.take(4, "chunk-id", Header)?;
        let end = start + 8 + walk.le(4, if &id == b"data" { "data-size" } else { "chunk-size" }, Length)?;
        if &id == b"data" && end > walk.file.len {
            // A writer on a pipe cannot go back to fill in the size.
            walk.note("the samples stop before their stated size");
            walk.no_blame_from(0);
            return walk.until(walk.file.len, "samples", Payload);
        }
        require(end <= limit, "a chunk is larger than what holds it")?;
        content(walk, &id, end, depth)?;
        if &id == b"fmt " && is_uncompressed(walk, start + 8)? {
            *samples = Guard::Free;
            // The channels, the two rates and the block size each follow from the others.
            walk.guard(Guard::Stated, start + 10..start + 22);
        } else if &id == b"data" {
            walk.guard_from(*samples, start + 8);
        }
        walk.until((end + (end - start) % 2).min(limit), "padding", Padding)?;
        if depth == 0 {
            walk.unit_from(start);
        }
    }
    Ok(())
}

/// Whether the format chunk at `at` says integers, floats, A-law or mu-law.
fn is_uncompressed(walk: &mut Walk, at: u64) -> Step<bool> {
    const EXTENSIBLE: u64 = 0xfffe;
    let code = match walk.file.le(at, 2)? {
        EXTENSIBLE => walk.file.le(at + 24, 2)?,
        code => code,
    };
    Ok(matches!(code, 1 | 3 | 6 | 7))
}

fn content(walk: &mut Walk, id: &[u8; 4], end: u64, depth: u32) -> Step {
    let (fields, name, role): (&[_], _, _) = match id {
        b"LIST" | b"ANMF" => {
            let (width, name) = if id == b"LIST" { (4, "list-type") } else { (16, "animation") };
            walk.take(width, name, Header)?;
            return chunks(walk, end, depth + 1, &mut Guard::Encoded);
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
        [b'0'..=b'9', b'0'..=b'9', ..] => (&[], "frame-data", Payload),
        b"JUNK" | b"PAD " => (&[], "padding", Padding),
        _ => (&[], "metadata", Header),
    };
    walk.fields(fields)?;
    walk.until(end, name, role)
}

//! ISO base media files: MP4, QuickTime, AVIF and HEIF.

use super::Mapper;
use super::Role::{Header, Index, Length, Magic, Padding, Payload};
use super::blame::{Cause, Guard, Rules};
use super::cursor::{ENDS_EARLY, Step, require, within_limit};
use super::walk::{NESTING_LIMIT, Walk};

pub const MAPPER: Mapper =
    Mapper { formats: &["mp4", "mov", "avif", "heif"], walk, reseal: None, rules: &RULES };

const RULES: Rules = Rules {
    guards: &[(Guard::Encoded, &["media-data"])],
    cut: Some(Cause::reader(
        "cut inside a box",
        "each box states its size, so refuse a file that ends within one",
    )),
    walk_is_strict: false,
    ..Rules::DEFAULT
};

const BOX_HEADER_SIZE: u64 = 8;
/// How much of the first box is searched for brands.
const MAX_BRANDS_END: u64 = 256;

// Two values of a box's size are not sizes.
const TO_END_OF_FILE: u64 = 0;
const LARGE_SIZE_FOLLOWS: u64 = 1;

fn walk(walk: &mut Walk) -> Step {
    if !walk.file.has(4, b"ftyp")? && !walk.file.has(4, b"styp")? {
        return Ok(());
    }
    // The first box has at least its major brand.
    let brands_end = walk.file.be(0, 4)?.clamp(BOX_HEADER_SIZE + 4, MAX_BRANDS_END);
    let mut format = "mp4";
    for brand in walk.file.up_to(BOX_HEADER_SIZE, brands_end - BOX_HEADER_SIZE)?.chunks(4) {
        match brand {
            b"avif" | b"avis" => format = "avif",
            // An AVIF file lists `mif1` too.
            b"heic" | b"heix" | b"mif1" if format == "mp4" => format = "heif",
            b"qt  " => format = "mov",
            _ => {}
        }
    }
    walk.claim(format);
    boxes(walk, walk.file.len, 0)
}

fn boxes(walk: &mut Walk, limit: u64, depth: u32) -> Step {
    within_limit(depth < NESTING_LIMIT, "boxes are nested too deeply")?;
    while walk.at() + BOX_HEADER_SIZE <= limit {
        let start = walk.at();
        let kind = walk.file.tag(start + 4)?;
        let size = walk.be(4, "box-size", Length)?;
        walk.take(4, "box-type", Magic)?;
        let end = match size {
            TO_END_OF_FILE => limit,
            LARGE_SIZE_FOLLOWS => start.saturating_add(walk.be(8, "box-size", Length)?),
            size => start + size,
        };
        require(depth == 0 || end <= limit, "a box is larger than what holds it")?;
        if size == TO_END_OF_FILE {
            // Such a box cannot show that the file was cut or has grown.
            walk.no_blame_from(start);
        }
        content(walk, &kind, end, depth)?;
        if depth == 0 {
            walk.uncertain_end();
            walk.unit_from(start);
        }
    }
    // QuickTime ends some lists with four zeros.
    if depth > 0 { walk.until(limit, "padding", Padding) } else { Ok(()) }
}

fn content(walk: &mut Walk, kind: &[u8; 4], end: u64, depth: u32) -> Step {
    let (name, role) = match kind {
        b"ftyp" | b"styp" => ("brands", Magic),
        b"mdat" | b"idat" => ("media-data", Payload),
        b"free" | b"skip" | b"wide" => ("padding", Padding),
        b"ispe" => {
            walk.take(4, "box-version", Header)?;
            ("dimensions", Header)
        }
        b"tkhd" => {
            // The width and the height come last in both versions.
            walk.until(end.saturating_sub(8), "track-header", Header)?;
            ("dimensions", Header)
        }
        b"mvhd" | b"mehd" | b"mfhd" => ("movie-header", Header),
        b"mdhd" | b"vmhd" | b"smhd" | b"tfhd" | b"trex" => ("track-header", Header),
        b"hdlr" => ("handler", Header),
        b"av1C" | b"avcC" | b"hvcC" | b"vpcC" | b"esds" | b"mp4a" | b"Opus" => ("codec-config", Header),
        b"colr" | b"pixi" => ("color", Header),
        b"iloc" => ("item-locations", Index),
        b"pitm" | b"iinf" | b"iref" | b"ipma" => ("item-info", Index),
        b"stco" | b"co64" | b"stsc" => ("chunk-offsets", Index),
        b"stsz" | b"stz2" | b"trun" => ("sample-sizes", Index),
        b"stts" | b"ctts" | b"stss" | b"elst" | b"tfdt" => ("sample-times", Index),
        b"sidx" | b"mfra" => ("fragment-index", Index),
        _ if opens_container(walk, kind)? => {
            require(end <= walk.file.len, ENDS_EARLY)?;
            return boxes(walk, end, depth + 1);
        }
        _ => ("metadata", Header),
    };
    walk.until(end, name, role)
}

/// Returns whether the box holds other boxes. If so, it names the fields that come before them.
fn opens_container(walk: &mut Walk, kind: &[u8; 4]) -> Step<bool> {
    let fields: &[_] = match kind {
        b"moov" | b"trak" | b"edts" | b"mdia" | b"minf" | b"stbl" | b"mvex" | b"moof" | b"traf" | b"iprp"
        | b"ipco" => &[],
        // QuickTime's has no version.
        b"meta" if walk.file.has(walk.at() + 4, b"hdlr")? => &[],
        b"meta" => &[(4, "box-version", Header)],
        b"stsd" => &[(4, "box-version", Header), (4, "entry-count", Length)],
        // A `VisualSampleEntry`.
        b"av01" | b"avc1" | b"avc3" | b"hvc1" | b"hev1" | b"vp09" | b"mp4v" => {
            &[(24, "sample-entry", Header), (4, "dimensions", Header), (50, "sample-entry", Header)]
        }
        _ => return Ok(false),
    };
    walk.fields(fields)?;
    Ok(true)
}

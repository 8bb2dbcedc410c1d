//! SQLite's write-ahead log.

use super::Mapper;
use super::Role::{Checksum, Header, Index, Length, Magic, Padding, Payload};
use super::blame::{Cause, Rules, part};
use super::cursor::{Step, require};
use super::walk::Walk;

pub const MAPPER: Mapper = Mapper { formats: &["sqlite-wal"], walk, reseal: None, rules: &RULES };

pub(crate) const RECOVERY: Cause = Cause::neither(
    "commits dropped by recovery",
    "SQLite must stop at the first invalid frame, since a crash may tear any, so checkpoint before you copy or store it",
);

const RULES: Rules =
    Rules { part: part!("commit"), cut: Some(RECOVERY), changed: Some(RECOVERY), ..Rules::DEFAULT };

const FRAME_HEADER_SIZE: u64 = 24;
/// The offset of the salt in a frame's header.
const FRAME_SALT_AT: u64 = 8;
const MIN_PAGE_SIZE: u64 = 512;

fn walk(walk: &mut Walk) -> Step {
    // The last bit gives the byte order of the checksums.
    if !matches!(walk.file.up_to(0, 4)?, [0x37, 0x7f, 0x06, 0x82 | 0x83]) {
        return Ok(());
    }
    walk.claim("sqlite-wal");
    // An empty log is valid.
    walk.valid_end();
    walk.fields(&[(4, "magic", Magic), (4, "version", Header)])?;
    let page_size = walk.be(4, "page-size", Header)?;
    require(page_size.is_power_of_two() && page_size >= MIN_PAGE_SIZE, "the page size is not valid")?;
    walk.take(4, "checkpoint-number", Header)?;
    let salt = walk.be(8, "salt", Header)?;
    walk.take(8, "header-checksum", Checksum)?;
    walk.valid_end();

    // A log that was started again still holds frames with the old salt.
    while walk.left() >= FRAME_HEADER_SIZE + page_size && walk.file.be(walk.at() + FRAME_SALT_AT, 8)? == salt
    {
        let start = walk.at();
        walk.take(4, "page-number", Index)?;
        let is_commit = walk.be(4, "commit-size", Length)? != 0;
        walk.fields(&[
            (8, "salt", Header),
            (8, "frame-checksum", Checksum),
            (page_size, "page-data", Payload),
        ])?;
        walk.unit_from(start);
        if is_commit {
            walk.valid_end();
        }
    }
    walk.until(walk.file.len, "stale-frames", Padding)
}

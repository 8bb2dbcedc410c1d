//! A tar file in gzip. Unless compression is asked for, the deflate blocks are stored ones, so the size does not depend on the content.

use std::io::{self, Write};

use flate2::Compression;

use super::checksum::Sum;
use super::entries::{
    self, COMPRESSION, DEPTH, DIRECTORY_ENTRIES, ENTRIES, ENTRY_FILL, ENTRY_FORMAT, ENTRY_SIZE, Entries,
    Listing,
};
use crate::formats::filler::{self, Filler, PADDING_FIRST};
use crate::formats::format::LARGEST;
use crate::formats::stream::measure;
use crate::formats::{Error, Format, Member, Plan, Request, Setting};

const ENTRY_MODE: Setting = Setting::choice(
    "entry_mode",
    &["644", "000", "400", "444", "600", "664", "666", "700", "755", "777"],
    "the members' permissions; 644 if left out",
)
.optional();
const ENTRY_OWNER: Setting =
    Setting::choice("entry_owner", &["unset", "root", "user"], "whom the members belong to").optional();

pub(crate) static TARGZ: Format = Format {
    name: "targz",
    aliases: &["tgz"],
    extension: "tar.gz",
    mime: "application/gzip",
    description: "a tar archive in gzip",
    padding: "the members grow; the rest is in the gzip header, or past 64 kB a member padding.dat",
    version: 2,
    settings: &[
        ENTRIES,
        ENTRY_FORMAT,
        ENTRY_SIZE,
        ENTRY_FILL,
        COMPRESSION,
        DEPTH,
        DIRECTORY_ENTRIES,
        ENTRY_MODE,
        ENTRY_OWNER,
        PADDING_FIRST,
    ],
    is_archive: true,
    largest: LARGEST,
    smallest,
    plan,
};

const TAR_BLOCK: u64 = 512;
const END_OF_TAR: [u8; 1024] = [0; 1024];
/// The width of the name field in a tar header.
const NAME_FIELD: usize = 100;
/// The most bytes in a stored deflate block, and the size of its header.
const STORED_BLOCK: u64 = 0xffff;
const STORED_HEADER: u64 = 5;
/// The fixed part of the gzip header.
const GZIP_HEADER: u64 = 10;
/// The lengths of gzip's extra field and of its one subfield, and that subfield's name.
const EXTRA_HEADER: u64 = 6;
const LONGEST_EXTRA: u64 = 0xffff;
/// The gzip trailer.
const SUM_AND_SIZE: u64 = 8;
/// 2024-01-01 00:00 UTC.
const MODIFIED: u64 = 1_704_067_200;

fn entries_of(request: &Request) -> Result<Entries, Error> {
    let entries = Entries::of(&TARGZ, request)?;
    for Member { name, size, .. } in &request.members {
        Attributes::default()
            .header(name, *size)
            .map_err(|error| TARGZ.impossible(format!("the member {name:?} needs another name ({error})")))?;
    }
    Ok(entries)
}

/// The size of the tar file. It is capped, so that sums with it cannot overflow.
fn tar_bytes(listing: &Listing) -> u64 {
    let entries = listing.iter().map(|(name, size)| header_bytes(name) + size.next_multiple_of(TAR_BLOCK));
    entries.fold(END_OF_TAR.len() as u64, u64::saturating_add).min(2 * LARGEST)
}

fn header_bytes(name: &str) -> u64 {
    if name.len() < NAME_FIELD {
        return TAR_BLOCK;
    }
    // A name too long for the header goes into an entry of its own before it.
    Attributes::default().header(name, 0).map_or(0, |header| header.len() as u64)
}

/// The size of so many bytes in stored blocks.
fn in_stored_blocks(bytes: u64) -> u64 {
    bytes + STORED_HEADER * bytes.div_ceil(STORED_BLOCK)
}

fn gzip_bytes(content: u64) -> u64 {
    GZIP_HEADER + in_stored_blocks(content) + SUM_AND_SIZE
}

fn unpadded(listing: &Listing) -> u64 {
    gzip_bytes(tar_bytes(listing))
}

fn smallest(request: &Request) -> Result<u64, Error> {
    let entries = entries_of(request)?;
    match (entries.measurable(request), entries.compression) {
        (Some(members), Some(level)) => {
            Ok(gzip_bytes(0) + Attributes::of(request).deflated_size(&members, level)?)
        }
        // Content that does not compress grows a little.
        (_, Some(_)) => Ok(unpadded(&entries.smallest()) * 9 / 8),
        _ => Ok(unpadded(&entries.smallest())),
    }
}

fn plan(request: &Request) -> Result<Option<Plan>, Error> {
    let entries = entries_of(request)?;
    let attributes = Attributes::of(request);
    let seed = request.seed;
    let comment = request.label.as_deref().map(gzip_comment).unwrap_or_default();
    let Some(room) = request.size.checked_sub(comment.len() as u64) else { return Ok(None) };

    // This leaves the room for growth that `smallest` allows.
    let compression = entries.compression;
    let spare = if compression.is_some() { room / 9 } else { 0 };
    let Some(members) = entries.largest(request, |listing| unpadded(listing) <= room - spare) else {
        return Ok(None);
    };
    let shared_size = members.last().map(|member| member.size);

    // The tar's bytes that go into stored blocks, and the size of the compressed blocks that follow them.
    let (mut stored, deflated) = match compression {
        Some(level) => (0, attributes.deflated_size(&members, level)?),
        None => {
            let listing: Vec<_> = members.iter().map(|member| (member.name.clone(), member.size)).collect();
            (tar_bytes(&listing), 0)
        }
    };
    let Some(room) = room.checked_sub(deflated).filter(|room| *room >= gzip_bytes(stored)) else {
        return Ok(None);
    };

    // Slack goes into the gzip header. What is too much for that becomes a member, which is never compressed.
    let unpadded_tar = stored;
    let mut padding = Vec::new();
    if room - gzip_bytes(stored) > LONGEST_EXTRA {
        // This errs low by at most one stored block's header, which the gzip header makes up.
        let block_headers = STORED_HEADER * room.div_ceil(STORED_BLOCK + STORED_HEADER);
        let most = (room - gzip_bytes(0) - block_headers) / TAR_BLOCK * TAR_BLOCK;
        let size = most - stored - TAR_BLOCK;
        let name = entries::padding_name(&members);
        padding.push(Member::new(name, size, move |out| Filler::noise(seed, size).write_to(out)));
        stored = most;
    }
    let header = gzip_header(comment, room - gzip_bytes(stored), seed);

    let is_padding_first = compression.is_some() || request.settings.flag(&PADDING_FIRST);
    // Where a byte of the tar stands in the file.
    let place = |offset: u64| header.len() as u64 + in_stored_blocks(offset);
    let start = if is_padding_first { stored - unpadded_tar } else { 0 };
    let content = match members.last() {
        None => place(0)..request.size,
        Some(_) if compression.is_some() => place(start)..request.size - SUM_AND_SIZE,
        Some(last) => {
            let zeros = last.size.next_multiple_of(TAR_BLOCK) - last.size + END_OF_TAR.len() as u64;
            place(start)..place(start + unpadded_tar - zeros)
        }
    };

    let plan = Plan::new(request, move |out| {
        out.write_all(&header)?;
        let mut sum = Sum::default();
        let mut blocks = StoredBlocks { out, left: stored, left_in_block: 0, ends: compression.is_none() };
        if let Some(level) = compression {
            attributes.write(&padding, &mut sum.over(&mut blocks))?;
            entries::deflate(level, |out| attributes.write_to_the_end(&members, &mut sum.over(out)), out)?;
        } else {
            let [first, last] = if is_padding_first { [&padding, &members] } else { [&members, &padding] };
            attributes.write(first, &mut sum.over(&mut blocks))?;
            attributes.write_to_the_end(last, &mut sum.over(&mut blocks))?;
        }
        out.write_all([sum.checksum.finalize(), sum.bytes as u32].map(u32::to_le_bytes).as_flattened())
    });
    Ok(Some(entries.record_in(plan, shared_size).with_content(content)))
}

/// What the headers say of each member besides its name and size.
#[derive(Clone, Copy, Default)]
struct Attributes {
    mode: u32,
    id: u64,
    name: &'static str,
}

impl Attributes {
    fn of(request: &Request) -> Self {
        let mode = u32::from_str_radix(request.settings.word(&ENTRY_MODE), 8).unwrap_or(0o644);
        match request.settings.word(&ENTRY_OWNER) {
            "root" => Self { mode, id: 0, name: "root" },
            "user" => Self { mode, id: 1000, name: "user" },
            _ => Self { mode, id: 0, name: "" },
        }
    }

    fn header(self, name: &str, size: u64) -> io::Result<Vec<u8>> {
        let is_folder = name.ends_with('/');
        let mut header = tar::Header::new_gnu();
        header.set_entry_type(if is_folder { tar::EntryType::Directory } else { tar::EntryType::Regular });
        header.set_size(size);
        header.set_mode(if is_folder { 0o755 } else { self.mode });
        header.set_uid(self.id);
        header.set_gid(self.id);
        header.set_username(self.name)?;
        header.set_groupname(self.name)?;
        header.set_mtime(MODIFIED);
        // The builder refuses a name that leaves the folder, and such a name is a test case here.
        let climbs = name.starts_with('/') || name.split('/').any(|part| part == "..");
        if climbs && let Some(field) = header.as_old_mut().name.get_mut(..name.len()) {
            field.copy_from_slice(name.as_bytes());
            header.set_cksum();
            return Ok(header.as_bytes().to_vec());
        }
        // Given no content, the builder writes just the header, which then stands before ours.
        let mut builder = tar::Builder::new(Vec::new());
        builder.append_data(&mut header, name, io::empty())?;
        Ok(builder.get_ref().clone())
    }

    fn write(self, members: &[Member], out: &mut dyn Write) -> io::Result<()> {
        for member in members {
            out.write_all(&self.header(&member.name, member.size)?)?;
            member.write_to(out)?;
            out.write_all(&END_OF_TAR[..(member.size.next_multiple_of(TAR_BLOCK) - member.size) as usize])?;
        }
        Ok(())
    }

    fn write_to_the_end(self, members: &[Member], out: &mut dyn Write) -> io::Result<()> {
        self.write(members, out)?;
        out.write_all(&END_OF_TAR)
    }

    fn deflated_size(self, members: &[Member], level: Compression) -> Result<u64, Error> {
        measure(|out| entries::deflate(level, |out| self.write_to_the_end(members, out), out))
            .map_err(|error| TARGZ.encoder_failed(error))
    }
}

/// A gzip comment is Latin-1, and ends with a NUL.
fn gzip_comment(label: &str) -> Vec<u8> {
    label.chars().map(|c| u8::try_from(c).unwrap_or(b'?')).chain([0]).collect()
}

/// A header that is `slack` bytes longer than it needs to be. Most goes into the extra field, since
/// Go's reader refuses a comment over 511 bytes.
fn gzip_header(mut comment: Vec<u8>, slack: u64, seed: u64) -> Vec<u8> {
    const DEFLATE: u8 = 8;
    const UNIX: u8 = 3;
    const HAS_EXTRA: u8 = 4;
    const HAS_COMMENT: u8 = 16;

    let mut extra = Vec::new();
    if let Some(length) = slack.checked_sub(EXTRA_HEADER) {
        extra = [(length as u16 + 4).to_le_bytes(), *b"Pd", (length as u16).to_le_bytes()].concat();
        extra.extend(filler::noise(seed, length as usize));
    } else if slack > 0 {
        // Too little is left for an extra field, so the comment grows by spaces.
        let length = comment.len() + slack as usize;
        comment.pop();
        comment.resize(length - 1, b' ');
        comment.push(0);
    }
    let flags = (HAS_EXTRA * u8::from(!extra.is_empty())) | (HAS_COMMENT * u8::from(!comment.is_empty()));
    // The time stamp and the hint at the level stay zero.
    [&[0x1f, 0x8b, DEFLATE, flags, 0, 0, 0, 0, 0, UNIX], &extra[..], &comment].concat()
}

/// Frames a known number of bytes as stored deflate blocks.
struct StoredBlocks<'a> {
    out: &'a mut dyn Write,
    left: u64,
    left_in_block: u64,
    /// Whether the last of them ends the stream.
    ends: bool,
}

impl Write for StoredBlocks<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.left_in_block == 0 && self.left > 0 {
            self.left_in_block = self.left.min(STORED_BLOCK);
            self.left -= self.left_in_block;
            // The header is BFINAL, the length, and the length's complement.
            let [low, high] = (self.left_in_block as u16).to_le_bytes();
            self.out.write_all(&[u8::from(self.left == 0 && self.ends), low, high, !low, !high])?;
        }
        let taken = &bytes[..bytes.len().min(self.left_in_block as usize)];
        self.out.write_all(taken)?;
        self.left_in_block -= taken.len() as u64;
        Ok(taken.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

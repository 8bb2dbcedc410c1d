//! A tar file in gzip. The deflate blocks are stored ones, so the size does not depend on the content.

use std::io::{self, Write};

use super::entries::{self, Entries, Listing};
use crate::write::filler::{self, Filler};
use crate::write::format::LARGEST;
use crate::write::{Error, Format, Member, Plan, Request};

pub(crate) static TARGZ: Format = Format {
    name: "targz",
    aliases: &["tgz"],
    extension: "tar.gz",
    mime: "application/gzip",
    description: "a tar archive in gzip",
    padding: "the members grow; the rest is in the gzip header, or past 64 kB a member padding.dat",
    version: 1,
    settings: entries::SETTINGS,
    is_archive: true,
    largest: LARGEST,
    smallest: |request| Ok(unpadded(&entries_of(request)?.smallest())),
    plan,
};

const TAR_BLOCK: u64 = 512;
const END_OF_TAR: [u8; 1024] = [0; 1024];
const STORED_BLOCK: u64 = 0xffff;
/// The lengths of gzip's extra field and of its one subfield, and that subfield's name.
const EXTRA_HEADER: u64 = 6;
const LONGEST_EXTRA: u64 = 0xffff;
/// 2024-01-01 00:00 UTC.
const MODIFIED: u64 = 1_704_067_200;

fn entries_of(request: &Request) -> Result<Entries, Error> {
    let entries = Entries::of(&TARGZ, request)?;
    for Member { name, size, .. } in &request.members {
        tar_header(name, *size)
            .map_err(|error| TARGZ.impossible(format!("the member {name:?} needs another name ({error})")))?;
    }
    Ok(entries)
}

fn tar_bytes(listing: &Listing) -> u64 {
    let entry_bytes = |(name, size): &(String, u64)| {
        // A name too long for the header goes into an entry of its own before it.
        let header = if name.len() < 100 {
            TAR_BLOCK
        } else {
            tar_header(name, 0).map_or(0, |header| header.len() as u64)
        };
        header + size.next_multiple_of(TAR_BLOCK)
    };
    listing.iter().map(entry_bytes).fold(END_OF_TAR.len() as u64, u64::saturating_add).min(2 * LARGEST)
}

fn gzip_bytes(content: u64) -> u64 {
    10 + content + 5 * content.div_ceil(STORED_BLOCK) + 8
}

fn unpadded(listing: &Listing) -> u64 {
    gzip_bytes(tar_bytes(listing))
}

fn plan(request: &Request) -> Result<Option<Plan>, Error> {
    let entries = entries_of(request)?;
    let seed = request.seed;
    // A gzip comment is Latin-1 and ends in a zero.
    let latin = |label: &String| label.chars().map(|c| u8::try_from(c).unwrap_or(b'?')).chain([0]).collect();
    let comment: Vec<u8> = request.label.as_ref().map(latin).unwrap_or_default();
    let Some(room) = request.size.checked_sub(comment.len() as u64) else { return Ok(None) };
    let Some(mut members) = entries.largest(request, |listing| unpadded(listing) <= room) else {
        return Ok(None);
    };
    let shared_size = members.last().map(|member| member.size);
    let mut content =
        tar_bytes(&members.iter().map(|member| (member.name.clone(), member.size)).collect::<Vec<_>>());
    if room - gzip_bytes(content) > LONGEST_EXTRA {
        // This errs low by at most one stored block's header, which the gzip header makes up.
        let most_content =
            (room - gzip_bytes(0) - 5 * room.div_ceil(STORED_BLOCK + 5)) / TAR_BLOCK * TAR_BLOCK;
        let size = most_content - content - TAR_BLOCK;
        members.push(Member::new(entries::padding_name(&members), size, move |out| {
            Filler::noise(seed, size).write_to(out)
        }));
        content = most_content;
    }
    let header = gzip_header(comment, room - gzip_bytes(content), seed);
    let plan = Plan::new(request, move |out| {
        out.write_all(&header)?;
        let mut tar =
            StoredBlocks { out, left: content, left_in_block: 0, checksum: crc32fast::Hasher::new() };
        for member in &members {
            tar.write_all(&tar_header(&member.name, member.size)?)?;
            member.write_to(&mut tar)?;
            tar.write_all(&END_OF_TAR[..(member.size.next_multiple_of(TAR_BLOCK) - member.size) as usize])?;
        }
        tar.write_all(&END_OF_TAR)?;
        let checksum = tar.checksum.finalize();
        out.write_all([checksum, content as u32].map(u32::to_le_bytes).as_flattened())
    });
    Ok(Some(entries.record_in(plan, shared_size)))
}

fn tar_header(name: &str, size: u64) -> io::Result<Vec<u8>> {
    let mut header = tar::Header::new_gnu();
    header.set_entry_type(tar::EntryType::Regular);
    header.set_size(size);
    header.set_mode(0o644);
    header.set_uid(0);
    header.set_gid(0);
    header.set_mtime(MODIFIED);
    // Given no content, the builder writes just the header, which then stands before ours.
    let mut builder = tar::Builder::new(Vec::new());
    builder.append_data(&mut header, name, io::empty())?;
    Ok(builder.get_ref().clone())
}

/// A header that is `slack` bytes longer than it needs to be. Most goes into the extra field, since
/// Go's reader refuses a comment over 511 bytes.
fn gzip_header(mut comment: Vec<u8>, slack: u64, seed: u64) -> Vec<u8> {
    const HAS_EXTRA: u8 = 4;
    const HAS_COMMENT: u8 = 16;
    let mut extra = Vec::new();
    if let Some(length) = slack.checked_sub(EXTRA_HEADER) {
        extra = [(length as u16 + 4).to_le_bytes(), *b"Pd", (length as u16).to_le_bytes()].concat();
        extra.extend(filler::noise(seed, length as usize));
    } else if slack > 0 {
        let length = comment.len() + slack as usize;
        comment.pop();
        comment.resize(length - 1, b' ');
        comment.push(0);
    }
    let flags = (HAS_EXTRA * u8::from(!extra.is_empty())) | (HAS_COMMENT * u8::from(!comment.is_empty()));
    [&[0x1f, 0x8b, 8, flags, 0, 0, 0, 0, 0, 3], &extra[..], &comment].concat()
}

/// Frames a known number of bytes as stored deflate blocks.
struct StoredBlocks<'a> {
    out: &'a mut dyn Write,
    left: u64,
    left_in_block: u64,
    checksum: crc32fast::Hasher,
}

impl Write for StoredBlocks<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.left_in_block == 0 && self.left > 0 {
            self.left_in_block = self.left.min(STORED_BLOCK);
            self.left -= self.left_in_block;
            let [low, high] = (self.left_in_block as u16).to_le_bytes();
            self.out.write_all(&[u8::from(self.left == 0), low, high, !low, !high])?;
        }
        let taken = &bytes[..bytes.len().min(self.left_in_block as usize)];
        self.out.write_all(taken)?;
        self.checksum.update(taken);
        self.left_in_block -= taken.len() as u64;
        Ok(taken.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

//! Zip.

use std::io::{self, Write};

use flate2::Compression;

use super::checksum::Sum;
use super::entries::{
    self, COMPRESSION, DEPTH, DIRECTORY_ENTRIES, ENTRIES, ENTRY_FILL, ENTRY_FORMAT, ENTRY_SIZE, Entries,
    Listing,
};
use super::zip_layout::{SPARE_FIELD, ZipEntry, ZipWidth, ZipWriter};
use super::zip_lock::{ENCRYPTION, Lock, PASSWORD};
use crate::formats::filler::{self, Filler, PADDING_FIRST};
use crate::formats::format::LARGEST;
use crate::formats::stream::measure;
use crate::formats::{Error, Format, Member, Plan, Request};

pub(crate) static ZIP: Format = Format {
    name: "zip",
    aliases: &[],
    extension: "zip",
    mime: "application/zip",
    description: "an archive of files",
    padding: "the members grow; the rest is an extra field, or past 64 kB a member padding.dat",
    version: 2,
    settings: &[
        ENTRIES,
        ENTRY_FORMAT,
        ENTRY_SIZE,
        ENTRY_FILL,
        COMPRESSION,
        DEPTH,
        DIRECTORY_ENTRIES,
        PASSWORD,
        ENCRYPTION,
        PADDING_FIRST,
    ],
    is_archive: true,
    largest: LARGEST,
    smallest,
    plan,
};

/// A member up to this size is held while its checksum is taken. A larger one is made twice.
const LARGEST_HELD: u64 = 1 << 20;

/// How the members are put into the archive.
struct Packing {
    width: ZipWidth,
    compression: Option<Compression>,
    lock: Option<Lock>,
}

impl Packing {
    /// The packing for an archive of at least `size` bytes.
    fn of(request: &Request, entries: &Entries, size: u64) -> Result<Self, Error> {
        let listing = entries.smallest();
        let narrow =
            Self { width: ZipWidth::Zip32, compression: entries.compression, lock: Lock::of(&ZIP, request)? };
        // A compressed member may be larger than its archive.
        let width = ZipWidth::for_archive(size.max(narrow.listed(&listing)), listing.len());
        Ok(Self { width, ..narrow })
    }

    /// The lock of a member. A folder has none.
    fn lock_for(&self, name: &str) -> Option<&Lock> {
        if name.ends_with('/') { None } else { self.lock.as_ref() }
    }

    /// The size of the archive with no padding, given how many bytes are stored for each name.
    fn unpadded<'a>(&self, listing: impl Iterator<Item = (&'a String, u64)>) -> u64 {
        let mut bytes = self.width.end_bytes();
        for (name, size) in listing {
            let added_by_lock = self.lock_for(name).map_or(0, Lock::added_to_entry);
            bytes = bytes.saturating_add(self.width.entry_bytes(name, size) + added_by_lock);
        }
        bytes
    }

    /// The size of all that follows the last member's bytes, without the comment.
    fn directory_bytes(&self, members: &[Member]) -> u64 {
        let mut bytes = self.width.end_bytes();
        for member in members {
            let lock_field = self.lock_for(&member.name).map_or(0, |lock| lock.extra_field(0).len());
            bytes += self.width.listing_bytes(&member.name) + lock_field as u64;
        }
        bytes
    }

    /// The size of the archive with no padding and no compression.
    fn listed(&self, listing: &Listing) -> u64 {
        self.unpadded(listing.iter().map(|(name, size)| (name, *size)))
    }

    /// A member's deflated size. `None` if it is to be stored, as it also is when deflate would not shrink it.
    fn deflated_size(&self, member: &Member) -> Result<Option<u64>, Error> {
        let Some(level) = self.compression else { return Ok(None) };
        let size = measure(|out| entries::deflate(level, |out| member.write_to(out), out))
            .map_err(|error| ZIP.encoder_failed(error))?;
        Ok((size < member.size).then_some(size))
    }

    /// Returns each member's deflated size, and the size of the archive with no padding.
    fn measure(&self, members: &[Member]) -> Result<(Vec<Option<u64>>, u64), Error> {
        let sizes = members.iter().map(|member| self.deflated_size(member)).collect::<Result<Vec<_>, _>>()?;
        let stored =
            members.iter().zip(&sizes).map(|(member, size)| (&member.name, size.unwrap_or(member.size)));
        let unpadded = self.unpadded(stored);
        Ok((sizes, unpadded))
    }

    fn add(
        &self,
        archive: &mut ZipWriter,
        member: &Member,
        deflated: Option<u64>,
        seed: u64,
    ) -> io::Result<()> {
        // The header states the checksum before the bytes, so they are gone through once beforehand.
        let mut held = Vec::new();
        let mut sum = Sum::default();
        if member.size <= LARGEST_HELD {
            member.write_to(&mut sum.over(&mut held))?;
        } else {
            member.write_to(&mut sum.over(&mut io::sink()))?;
        }
        let crc32 = sum.checksum.finalize();

        let packed = |out: &mut dyn Write| match self.compression {
            // It is written as it was measured, since deflate's output may depend on how its input is divided.
            Some(level) if deflated.is_some() => entries::deflate(level, |out| member.write_to(out), out),
            _ if held.is_empty() => member.write_to(out),
            _ => out.write_all(&held),
        };
        let lock = self.lock_for(&member.name);
        let entry = ZipEntry { deflated, lock, ..ZipEntry::stored(&member.name, member.size, crc32) };
        archive.add(&entry, |out| match lock {
            Some(lock) => lock.encrypt(seed, crc32, packed, out),
            None => packed(out),
        })
    }
}

fn smallest(request: &Request) -> Result<u64, Error> {
    let entries = Entries::of(&ZIP, request)?;
    let packing = Packing::of(request, &entries, 0)?;
    match entries.measurable(request) {
        Some(members) => packing.measure(&members).map(|(_, unpadded)| unpadded),
        None => Ok(packing.listed(&entries.smallest())),
    }
}

fn plan(request: &Request) -> Result<Option<Plan>, Error> {
    let entries = Entries::of(&ZIP, request)?;
    let packing = Packing::of(request, &entries, request.size)?;
    let width = packing.width;
    let mut comment = request.label.clone().map(|label| label + "\n").unwrap_or_default().into_bytes();
    let Some(room) = request.size.checked_sub(comment.len() as u64) else { return Ok(None) };
    let Some(members) = entries.largest(request, |listing| packing.listed(listing) <= room) else {
        return Ok(None);
    };
    let shared_size = members.last().map(|member| member.size);
    let (deflated, unpadded) = packing.measure(&members)?;
    let Some(slack) = room.checked_sub(unpadded) else { return Ok(None) };

    // The slack goes into an extra field of the first member if it fits one, and into a member of its own if it is
    // large. The comment is the last resort: readers do not miss the end of one, so a file that was cut there would
    // pass as whole.
    let seed = request.seed;
    let padding_name = entries::padding_name(&members);
    let mut spare_field = None;
    let mut padding = None;
    let mut before_members = 0;
    let is_padding_first = request.settings.flag(&PADDING_FIRST);
    let longest_field = SPARE_FIELD.end() - packing.lock.as_ref().map_or(0, Lock::added_to_entry);
    if (*SPARE_FIELD.start()..=longest_field).contains(&slack) && !members.is_empty() {
        spare_field = Some(filler::noise(seed, (slack - SPARE_FIELD.start()) as usize));
        before_members = slack;
    } else if comment.len() as u64 + slack > longest_field {
        padding = Some(slack - width.entry_bytes(&padding_name, 0));
        if is_padding_first {
            before_members = slack - width.listing_bytes(&padding_name);
        }
    } else {
        comment.extend(filler::letters(seed, slack as usize));
    }

    let content = match &members[..] {
        [] => 0..room,
        [first, ..] => {
            let first_header = width.entry_bytes(&first.name, 0) - width.listing_bytes(&first.name);
            let end = before_members + unpadded - packing.directory_bytes(&members);
            (before_members + first_header).min(end - 1)..end
        }
    };

    let plan = Plan::new(request, move |out| {
        let mut archive = ZipWriter::new(out, width);
        if let Some(content) = &spare_field {
            archive.pad_next_header(content);
        }
        if is_padding_first && let Some(size) = padding {
            add_padding(&mut archive, &padding_name, size, seed)?;
        }
        for (number, (member, deflated)) in (0..).zip(members.iter().zip(&deflated)) {
            packing.add(&mut archive, member, *deflated, seed.wrapping_add(number))?;
        }
        if !is_padding_first && let Some(size) = padding {
            add_padding(&mut archive, &padding_name, size, seed)?;
        }
        archive.finish(&comment)
    });
    Ok(Some(entries.record_in(plan, shared_size).with_content(content)))
}

pub(crate) fn add_padding(archive: &mut ZipWriter, name: &str, size: u64, seed: u64) -> io::Result<()> {
    let filler = Filler::noise(seed, size);
    archive.add(&ZipEntry::stored(name, size, filler.crc32()), |out| filler.write_to(out))
}

//! Zip.

use std::io::{self, Write};

use flate2::Compression;

use super::checksum::Sum;
use super::entries::{
    self, COMPRESSION, DEPTH, DIRECTORY_ENTRIES, ENTRIES, ENTRY_FILL, ENTRY_FORMAT, ENTRY_SIZE, Entries,
    Listing,
};
use super::zip_layout::{Entry, SPARE_FIELD, Width, Writer};
use super::zip_lock::{ENCRYPTION, Lock, PASSWORD};
use crate::formats::filler::{self, Filler, PADDING_FIRST};
use crate::formats::format::{LARGEST, measure};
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
    width: Width,
    compression: Option<Compression>,
    lock: Option<Lock>,
}

impl Packing {
    fn lock_for(&self, name: &str) -> Option<&Lock> {
        self.lock.as_ref().filter(|_| !name.ends_with('/'))
    }

    /// The archive with no padding, given the bytes that are stored for each name.
    fn unpadded<'a>(&self, listing: impl Iterator<Item = (&'a String, u64)>) -> u64 {
        let bytes = |(name, size): (&String, u64)| {
            self.width.entry_bytes(name, size) + self.lock_for(name).map_or(0, Lock::added_to_entry)
        };
        listing.map(bytes).fold(self.width.end_bytes(), u64::saturating_add)
    }

    /// What follows the last member's bytes, without the comment.
    fn directory_bytes(&self, members: &[Member]) -> u64 {
        let bytes = |member: &Member| {
            let lock_field = self.lock_for(&member.name).map_or(0, |lock| lock.extra_field(0).len());
            self.width.listing_bytes(&member.name) + lock_field as u64
        };
        members.iter().map(bytes).sum::<u64>() + self.width.end_bytes()
    }

    fn listed(&self, listing: &Listing) -> u64 {
        self.unpadded(listing.iter().map(|(name, size)| (name, *size)))
    }

    /// Each member's deflated size where that is the smaller, and the archive with no padding.
    fn measure(&self, members: &[Member]) -> Result<(Vec<Option<u64>>, u64), Error> {
        let deflated = |member: &Member| {
            let Some(level) = self.compression else { return Ok(None) };
            let size = measure(|out| entries::deflate(level, |out| member.write_to(out), out))?;
            Ok(Some(size).filter(|size| *size < member.size))
        };
        let sizes: Vec<_> = members
            .iter()
            .map(deflated)
            .collect::<io::Result<_>>()
            .map_err(|error| ZIP.encoder_failed(error))?;
        let stored =
            members.iter().zip(&sizes).map(|(member, size)| (&member.name, size.unwrap_or(member.size)));
        let unpadded = self.unpadded(stored);
        Ok((sizes, unpadded))
    }

    fn add(&self, archive: &mut Writer, member: &Member, deflated: Option<u64>, seed: u64) -> io::Result<()> {
        let mut held = Vec::new();
        let mut sum = Sum::default();
        if member.size <= LARGEST_HELD {
            member.write_to(&mut sum.over(&mut held))?;
        } else {
            member.write_to(&mut sum.over(&mut io::sink()))?;
        }
        let crc32 = sum.checksum.finalize();
        let plain =
            |out: &mut dyn Write| if held.is_empty() { member.write_to(out) } else { out.write_all(&held) };
        let packed = |out: &mut dyn Write| match self.compression.filter(|_| deflated.is_some()) {
            // Written as when it was measured, since deflate's output may depend on how its input is divided.
            Some(level) => entries::deflate(level, |out| member.write_to(out), out),
            None => plain(out),
        };
        let lock = self.lock_for(&member.name);
        archive.add(&Entry { deflated, lock, ..Entry::stored(&member.name, member.size, crc32) }, |out| {
            match lock {
                Some(lock) => lock.encrypt(seed, crc32, packed, out),
                None => packed(out),
            }
        })
    }
}

fn smallest(request: &Request) -> Result<u64, Error> {
    let entries = Entries::of(&ZIP, request)?;
    let listing = entries.smallest();
    let narrow =
        Packing { width: Width::Zip32, compression: entries.compression, lock: Lock::of(&ZIP, request)? };
    let packing = Packing { width: Width::for_archive(narrow.listed(&listing), listing.len()), ..narrow };
    match entries.measurable(request) {
        Some(members) => packing.measure(&members).map(|(_, unpadded)| unpadded),
        None => Ok(packing.listed(&listing)),
    }
}

fn plan(request: &Request) -> Result<Option<Plan>, Error> {
    let entries = Entries::of(&ZIP, request)?;
    let listing = entries.smallest();
    let narrow =
        Packing { width: Width::Zip32, compression: entries.compression, lock: Lock::of(&ZIP, request)? };
    // A compressed member may be larger than its archive.
    let width = Width::for_archive(request.size.max(narrow.listed(&listing)), listing.len());
    let packing = Packing { width, ..narrow };
    let mut comment = request.label.clone().map(|label| label + "\n").unwrap_or_default().into_bytes();
    let Some(room) = request.size.checked_sub(comment.len() as u64) else { return Ok(None) };
    let Some(members) = entries.largest(request, |listing| packing.listed(listing) <= room) else {
        return Ok(None);
    };
    let shared_size = members.last().map(|member| member.size);
    let (deflated, unpadded) = packing.measure(&members)?;
    let Some(slack) = room.checked_sub(unpadded) else { return Ok(None) };
    let seed = request.seed;
    let padding_name = entries::padding_name(&members);
    // The comment is the last resort: readers do not miss the end of one, so a file that was cut
    // there would pass as whole.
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
        let mut archive = Writer::new(out, width);
        if let Some(content) = &spare_field {
            archive.pad_next_header(content);
        }
        if let Some(size) = padding.filter(|_| is_padding_first) {
            add_padding(&mut archive, &padding_name, size, seed)?;
        }
        for (number, (member, deflated)) in (0..).zip(members.iter().zip(&deflated)) {
            packing.add(&mut archive, member, *deflated, seed.wrapping_add(number))?;
        }
        if let Some(size) = padding.filter(|_| !is_padding_first) {
            add_padding(&mut archive, &padding_name, size, seed)?;
        }
        archive.finish(&comment)
    });
    Ok(Some(entries.record_in(plan, shared_size).with_content(content)))
}

pub(crate) fn add_padding(archive: &mut Writer, name: &str, size: u64, seed: u64) -> io::Result<()> {
    let filler = Filler::noise(seed, size);
    archive.add(&Entry::stored(name, size, filler.crc32()), |out| filler.write_to(out))
}

//! The record of one run, with or without a failing call.

use std::collections::{HashMap, HashSet};
use std::io::{self, Read, Write};
use std::ops::Range;
use std::path::PathBuf;

use scathe_damage::{FileSource, Source, copy_range};
use scathe_engine::bookkeeping::holds_no_data;
use scathe_evidence::durability::{Call, Node, Op, Record, Unrecorded};
use scathe_evidence::{Extent, Text};
use scathe_process::{Event, Recorded};

use crate::disk::Disk;
use crate::listing::Listing;
use crate::model::needed_syncs;
use crate::moved::MovedIn;
use crate::start::{Start, Store};
use crate::state::State;

/// Linux writes a file out in pages of this size.
const PAGE: u64 = 4096;
/// How many of the files that differ from the record are named.
const MOST_NAMED: usize = 20;

/// What a program did to its copy.
pub struct Written {
    pub calls: Vec<Call>,
    pub bytes: FileSource,
    pub printed: Extent,
    /// The locks and indexes that it changed through a shared map. Those changes are left out.
    pub mapped: Vec<Text>,
    /// The first thing that the record lacks, as far as the tracer could tell.
    pub unrecorded: Option<Unrecorded>,
    /// How many calls came before each of a server's replies.
    pub replies: Vec<u32>,
    /// How many calls came before the first that was made to fail.
    pub fired_at: Option<usize>,
    /// The path that this call was about.
    pub fired_on: Option<Text>,
    /// What failed writes left out, each with the number of calls before it.
    pub unwritten: Vec<(usize, Op)>,
    /// The files of which a sync or a close failed, each with the number of calls before that.
    failed_syncs: Vec<(usize, Node)>,
    /// Where the copy lies.
    top: PathBuf,
}

impl Written {
    pub fn of(recorded: Recorded, start: &Start, top: PathBuf) -> io::Result<Self> {
        let mut written = Self {
            calls: Vec::new(),
            bytes: FileSource::new(recorded.written.try_clone()?)?,
            printed: recorded.printed.clone(),
            mapped: Vec::new(),
            unrecorded: None,
            replies: Vec::new(),
            fired_at: None,
            fired_on: None,
            unwritten: Vec::new(),
            failed_syncs: Vec::new(),
            top,
        };
        for event in recorded.events() {
            written.add(event?, start);
        }
        Ok(written)
    }

    fn add(&mut self, event: Event, start: &Start) {
        let at = self.calls.len();
        match event {
            Event::Call(Call { path, op: Op::Write { mapped: true, .. } })
                if holds_no_data(&start.tree, path.as_path()) =>
            {
                if !self.mapped.contains(&path) {
                    self.mapped.push(path);
                }
            }
            Event::Call(call) => self.calls.push(call),
            Event::Reply => self.replies.push(at as u32),
            Event::Fired(path) => (self.fired_at, self.fired_on) = (Some(at), Some(path)),
            Event::Unwritten { node, offset, len, from }
                if offset.saturating_add(len) <= Record::LONGEST_FILE =>
            {
                self.unwritten.push((at, Op::Write { node, offset, len, from, flush: None, mapped: false }));
            }
            Event::Unwritten { .. } => {}
            Event::PagesLost(node) => self.failed_syncs.push((at, node)),
            Event::Unrecorded { call, path } => {
                _ = self.unrecorded.get_or_insert(Unrecorded::Call { call, path })
            }
            Event::LeftRunning(name) => _ = self.unrecorded.get_or_insert(Unrecorded::LeftRunning(name)),
        }
    }

    /// Lists the copy, and returns that with what the record lacks. A record is trusted only if it gives the folder
    /// that the program really left, which is `expected` if so.
    pub fn check(&self, expected: &State, store: Store) -> io::Result<(Listing, Option<Unrecorded>)> {
        let left = Listing::on_disk(&self.top, expected, store, &self.mapped)?;
        let recorded = Listing::of(expected, store, &self.mapped)?;
        let differing: Vec<_> = recorded.differing(&left).take(MOST_NAMED).map(Text::from).collect();
        let unexplained = (!differing.is_empty()).then_some(Unrecorded::Unexplained(differing));
        Ok((left, self.unrecorded.clone().or(unexplained)))
    }

    /// Copies the bytes of its writes, with zeros for those that stay outside the folder. No state has these, and a
    /// temporary file may hold a password.
    pub fn copy_bytes(&self, out: &mut dyn Write) -> io::Result<()> {
        let moved_in = MovedIn::of(&self.calls);
        let mut copied = 0;
        for call in &self.calls {
            if let Op::Write { node, from, len, .. } = call.op
                && moved_in.leaves_out(node)
                && from >= copied
            {
                copy_range(&self.bytes, copied..from, out)?;
                io::copy(&mut io::repeat(0).take(len), out)?;
                copied = from + len;
            }
        }
        copy_range(&self.bytes, copied..self.bytes.len(), out)
    }

    pub fn has_lost_pages(&self) -> bool {
        !self.whole().lost_writes().is_empty()
    }

    /// The disk once memory has forgotten the pages that a failed sync did not write. Until then, the program still
    /// reads them. A lost end is cut off and not zeros: a power cut tries those, and they say nothing of how the
    /// failure was handled.
    pub fn disk(&self, start: &Disk) -> Disk {
        self.disk_without(start, &[])
    }

    /// The same, without the `dropped` calls.
    pub fn disk_without(&self, start: &Disk, dropped: &[usize]) -> Disk {
        self.whole().disk_without(start, dropped)
    }

    /// The same, after only the first `count` calls.
    pub fn disk_after(&self, start: &Disk, count: usize) -> Disk {
        let failed_syncs = &self.failed_syncs[..self.failed_syncs.partition_point(|&(at, _)| at < count)];
        Stretch { calls: &self.calls[..count], failed_syncs }.disk_without(start, &[])
    }

    fn whole(&self) -> Stretch<'_> {
        Stretch { calls: &self.calls, failed_syncs: &self.failed_syncs }
    }
}

/// A run's calls from its start to some point, and the syncs that failed among them.
struct Stretch<'a> {
    calls: &'a [Call],
    failed_syncs: &'a [(usize, Node)],
}

impl Stretch<'_> {
    fn disk_without(&self, start: &Disk, dropped: &[usize]) -> Disk {
        let mut lost = self.lost_writes();
        lost.extend(self.lost_names().iter().chain(dropped).map(|&index| (index, Vec::new())));
        let mut disk = start.clone();
        for (index, call) in self.calls.iter().enumerate() {
            match lost.get(&index) {
                Some(kept) => disk.apply_in_part(&call.op, kept, false),
                None => disk.apply(&call.op),
            }
        }
        disk
    }

    /// Returns the changes to a folder whose sync has failed, if nothing came after that which could have saved them.
    /// A second sync of that folder does not: without a journal, Linux has marked its blocks clean, as it does pages.
    fn lost_names(&self) -> Vec<usize> {
        let Some(&(failed, folder)) = self.failed_syncs.last() else { return Vec::new() };
        let syncs_other =
            |op: &Op| *op == Op::SyncAll || matches!(*op, Op::Sync { node, .. } if node != folder);
        if self.calls[failed..].iter().any(|call| syncs_other(&call.op) || call.op.changes_names()) {
            return Vec::new();
        }
        let op = |index: &usize| &self.calls[*index].op;
        let saves = |op: &Op| *op == Op::SyncAll || matches!(*op, Op::Sync { node, .. } if node == folder);
        let unsynced = (0..failed).rev().take_while(|index| !saves(op(index)));
        unsynced
            .filter(|index| op(index).changes_names() && needed_syncs(op(index)).contains(&folder))
            .collect()
    }

    /// Returns each write that a failed sync came after, with its parts that arrive all the same. Those lie in pages
    /// that a later write has made dirty again.
    fn lost_writes(&self) -> HashMap<usize, Vec<Range<u64>>> {
        let mut failed_syncs = self.failed_syncs.iter().rev().peekable();
        let mut saved_pages: HashMap<Node, HashSet<u64>> =
            self.failed_syncs.iter().map(|&(_, node)| (node, HashSet::new())).collect();
        // For each file whose next sync is one that fails: the ranges that have been synced before that one.
        let mut losing = HashMap::<Node, Vec<&Range<u64>>>::new();
        let mut lost = HashMap::new();
        for (index, call) in self.calls.iter().enumerate().rev() {
            while let Some(&(_, node)) = failed_syncs.next_if(|(at, _)| *at > index) {
                losing.insert(node, Vec::new());
            }
            match call.op {
                Op::Sync { node, range: None, .. } => _ = losing.remove(&node),
                Op::Sync { node, range: Some(ref range), .. } => {
                    losing.get_mut(&node).into_iter().for_each(|synced| synced.push(range))
                }
                Op::SyncAll => losing.clear(),
                Op::Write { node, offset, len, flush, .. } => {
                    let Some(saved) = saved_pages.get_mut(&node) else { continue };
                    let pages = offset / PAGE..(offset + len).div_ceil(PAGE);
                    let covers = |range: &&Range<u64>| range.start <= offset && offset + len <= range.end;
                    if flush.is_none() && losing.get(&node).is_some_and(|synced| !synced.iter().any(covers)) {
                        let kept = pages
                            .filter(|page| saved.contains(page))
                            .map(|page| page * PAGE..(page + 1) * PAGE);
                        lost.insert(index, kept.collect());
                    } else {
                        saved.extend(pages);
                    }
                }
                _ => {}
            }
        }
        lost
    }
}

/// Returns the writes that no sync of their file follows, in order.
pub fn unsynced_writes(calls: &[Call]) -> Vec<usize> {
    let mut synced = HashSet::new();
    let mut writes = Vec::new();
    for (index, call) in calls.iter().enumerate().rev() {
        match call.op {
            Op::SyncAll => break,
            Op::Sync { node, .. } => _ = synced.insert(node),
            Op::Write { node, flush: None, .. } if !synced.contains(&node) => writes.push(index),
            _ => {}
        }
    }
    writes.reverse();
    writes
}

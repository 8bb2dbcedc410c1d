//! Holds the models to real file systems. Seeded calls are made on a mounted image, which is then copied as a power
//! cut would leave it. What the copy holds must be a state that the model allows.
//!
//! `SCATHE_DISK_CUTS` sets the number of cuts for each file system, and `SCATHE_DISK_SEED` the first seed.

mod image;
mod sequence;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use scathe_damage::Source;
use scathe_evidence::durability::{Case, Fault, Model, Op, Torn};

use self::image::{Image, RealItem, RealState};
use self::sequence::Sequence;
use super::PowerCuts;
use crate::start::Store;
use crate::state::Kind;

const SECTOR: usize = 512;

/// What a model lets one file hold, when its names and modes are settled.
#[derive(Default)]
struct Possible {
    lengths: BTreeSet<usize>,
    contents: Vec<Vec<u8>>,
}

/// Whether a model allows a state. Each sector of a file may be that of another choice of writes.
fn allows(sequence: &Sequence, model: Model, real: &RealState) -> bool {
    let cuts = PowerCuts::new(&sequence.calls, &sequence.start.disk, model);
    let at = sequence.calls.len() as u32;
    let is_data = |call: &u32| matches!(cuts.op(*call), Op::Write { .. } | Op::Zero { .. });
    let (writes, others): (Vec<_>, Vec<_>) = cuts.pending(at).partition(is_data);

    let halves = cuts.half_renames(at).into_iter().map(|call| Some(Torn { call, ..Torn::default() }));
    let mut ways = [None]
        .into_iter()
        .chain(halves)
        .flat_map(|half| subsets(&others).map(move |lost| (half.clone(), lost)));
    ways.any(|(half, lost_others)| {
        let mut files = BTreeMap::<PathBuf, Possible>::new();
        let mut is_allowed = false;
        for lost_writes in subsets(&writes) {
            let mut lost = [&lost_others[..], &lost_writes].concat();
            lost.sort_unstable();
            if cuts.allows(at, &lost) {
                is_allowed = true;
                if !add_states(sequence, &lost, half.as_ref(), real, &mut files) {
                    return false;
                }
            }
        }
        is_allowed && files.iter().all(|(path, possible)| possible.holds(&real[path].content, sequence))
    })
}

fn subsets(calls: &[u32]) -> impl Iterator<Item = Vec<u32>> {
    (0..1_u32 << calls.len())
        .map(|bits| (0..calls.len()).filter(|bit| bits >> bit & 1 == 1).map(|bit| calls[bit]).collect())
}

/// Adds what the files hold when some calls are lost. Returns false if the names or modes are not the real ones.
fn add_states(
    sequence: &Sequence,
    lost: &[u32],
    half: Option<&Torn>,
    real: &RealState,
    files: &mut BTreeMap<PathBuf, Possible>,
) -> bool {
    let store = Store { start: &sequence.start, written: &sequence.written };
    for zeros in [false, true] {
        let dropped = lost.iter().map(|&call| call..call + 1).collect();
        let case = Case {
            dropped,
            zeros,
            torn: half.cloned(),
            ..Case::after(Fault::Power, sequence.calls.len() as u32)
        };
        let state = sequence.start.disk.after_case(&sequence.calls, &case).state();
        let listed = state.0.iter().map(|(path, item)| (path, item.kind == Kind::Folder, item.mode));
        if !listed.eq(real.iter().map(|(path, item)| (path, item.is_folder, item.mode))) {
            return false;
        }
        for (path, content) in state.files() {
            let mut bytes = vec![0; content.len as usize];
            store.readable(content).read_at(0, &mut bytes).unwrap();
            let possible = files.entry(path.clone()).or_default();
            possible.lengths.insert(bytes.len());
            possible.contents.push(bytes);
        }
    }
    true
}

impl Possible {
    fn holds(&self, real: &[u8], sequence: &Sequence) -> bool {
        // A write that makes a file longer may be torn between two sectors, or where a range that was zeroed ends.
        let ends_zeros =
            |op: &Op| matches!(op, Op::Zero { offset, len, .. } if offset + len == real.len() as u64);
        let is_torn = (real.len().is_multiple_of(SECTOR)
            || sequence.calls.iter().any(|call| ends_zeros(&call.op)))
            && self.lengths.first() < Some(&real.len())
            && self.lengths.last() > Some(&real.len());
        let has_sector = |(index, sector): (usize, &[u8])| {
            let has_it = |content: &Vec<u8>| {
                (index * SECTOR..).zip(sector).all(|(at, byte)| content.get(at).unwrap_or(&0) == byte)
            };
            self.contents.iter().any(has_it)
        };
        (self.lengths.contains(&real.len()) || is_torn) && real.chunks(SECTOR).enumerate().all(has_sector)
    }
}

fn setting(name: &str, usual: u64) -> u64 {
    std::env::var(name).map_or(usual, |value| value.parse().unwrap())
}

fn cut_many(file_system: &str, models: &[Model]) {
    let image = Image::make(file_system);
    let first = setting("SCATHE_DISK_SEED", 0);
    let cuts = setting("SCATHE_DISK_CUTS", 40);
    let mut losses = 0;
    let mut flaws = Vec::new();
    for seed in first..first + cuts {
        let (sequence, in_memory, real) = image.cut(|top| Sequence::run(top, seed));
        losses += u64::from(real != in_memory);
        for &model in models.iter().filter(|&&model| !allows(&sequence, model, &real)) {
            let left: Vec<_> =
                real.iter().map(|(path, item)| format!("{path:?} {}", item.summary())).collect();
            flaws.push(format!(
                "seed {seed}, under {}:\n{}\nleft\n{}",
                model.name(),
                sequence.story(),
                left.join("\n")
            ));
        }
    }
    println!("{file_system}: {cuts} cuts, {losses} of which lost something");
    assert!(flaws.is_empty(), "{} states are not allowed:\n\n{}", flaws.len(), flaws.join("\n\n"));
    assert!(losses * 4 > cuts, "only {losses} cuts lost anything, so they show too little");
}

#[test]
#[ignore = "mounts images"]
fn what_ext4_leaves_is_allowed_by_both_models() {
    cut_many("ext4", &[Model::Ext4, Model::Posix]);
}

#[test]
#[ignore = "mounts images"]
fn what_xfs_leaves_is_allowed_by_posix() {
    cut_many("xfs", &[Model::Posix]);
}

#[test]
#[ignore = "mounts images"]
fn what_btrfs_leaves_is_allowed_by_posix() {
    cut_many("btrfs", &[Model::Posix]);
}

/// The control of the tests above.
#[test]
fn a_state_with_a_stray_byte_or_without_a_synced_change_is_not_allowed() {
    let mut refused_starts = 0;
    for seed in 0..20 {
        let folder = tempfile::tempdir().unwrap();
        let top = folder.path().join("top");
        let sequence = Sequence::run(&top, seed);
        let mut state = image::read(&top);
        assert!(allows(&sequence, Model::Ext4, &state), "seed {seed}");

        let mut files = state.values_mut().filter_map(|RealItem { content, .. }| content.last_mut());
        if let Some(byte) = files.next() {
            *byte = u8::MAX;
            assert!(!allows(&sequence, Model::Posix, &state), "seed {seed}");
        }
        refused_starts += u32::from(!allows(&sequence, Model::Posix, &sequence.real_start));
    }
    assert!((1..20).contains(&refused_starts), "{refused_starts}");
}

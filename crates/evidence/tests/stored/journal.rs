use std::fs;
use std::path::PathBuf;

use scathe_evidence::{Blob, Folder, Journal, Pack, Receipt, Shard};

use crate::{planned, refused};

const CASES: u64 = 6;

/// The case, and the offset of its blob.
type Row = (u64, u64);

fn output(case: u64) -> Vec<u8> {
    format!("output {}", case % 4).into()
}

fn path(folder: &Folder, name: &str) -> PathBuf {
    folder.path().join(Shard::WHOLE.file(name))
}

/// Records the cases before `end`, two rows each, with a checkpoint after every second case.
fn record(journal: &mut Journal, end: u64) {
    for case in journal.remaining().start..end {
        let blob = journal.store(&Blob::of(&output(case)).unwrap().unwrap()).unwrap();
        journal.append_case([(case, blob); 2]).unwrap();
        if case % 2 == 1 {
            journal.flush().unwrap();
        }
    }
}

fn rows(folder: &Folder) -> Vec<Row> {
    folder.observations::<Row>().unwrap().map(|row| row.unwrap().1).collect()
}

/// Damages one file of a complete but unfinished shard in each of some ways, and resumes.
/// Returns the case at which each run went on.
fn resumed_after(name: &str, damages: impl Fn(&[u8]) -> Vec<Vec<u8>>) -> Vec<u64> {
    let (_home, folder) = planned(CASES);
    record(&mut Journal::open(&folder, Shard::WHOLE).unwrap(), CASES);
    let whole = Shard::FILES.map(|name| (name, fs::read(path(&folder, name)).unwrap()));
    let expected = rows(&folder);
    assert_eq!(expected.len(), 12);
    let resume = |damaged: Vec<u8>| {
        whole.iter().for_each(|(name, bytes)| fs::write(path(&folder, name), bytes).unwrap());
        fs::write(path(&folder, name), &damaged).unwrap();
        let mut journal = Journal::open(&folder, Shard::WHOLE).unwrap();
        let start = journal.remaining().start;
        record(&mut journal, CASES);
        assert_eq!(rows(&folder), expected, "{damaged:?}");
        let pack = Pack::open(&folder, Shard::WHOLE).unwrap();
        expected.iter().for_each(|&(case, blob)| assert_eq!(pack.read(blob).unwrap(), output(case)));
        assert_eq!(fs::read(path(&folder, "blobs.pack")).unwrap(), whole[0].1, "no blob is stored twice");
        start
    };
    damages(&fs::read(path(&folder, name)).unwrap()).into_iter().map(resume).collect()
}

fn every_cut(bytes: &[u8]) -> Vec<Vec<u8>> {
    (0..=bytes.len()).map(|len| bytes[..len].to_vec()).collect()
}

#[test]
fn a_journal_cut_anywhere_goes_on_from_its_last_checkpoint() {
    let starts = resumed_after("observations.jsonl.zst", every_cut);
    assert!(starts.is_sorted() && [0, 2, 4, 6].iter().all(|start| starts.contains(start)), "{starts:?}");
}

#[test]
fn a_pack_cut_anywhere_loses_only_the_rows_that_point_past_the_cut() {
    let starts = resumed_after("blobs.pack", every_cut);
    assert!(starts.is_sorted() && [0, 2, 6].iter().all(|start| starts.contains(start)), "{starts:?}");
}

#[test]
fn whatever_follows_the_last_checkpoint_is_dropped() {
    for name in ["observations.jsonl.zst", "blobs.pack"] {
        let tails =
            |bytes: &[u8]| [&[0; 99][..], b"junk", &bytes[..30]].map(|tail| [bytes, tail].concat()).into();
        assert_eq!(resumed_after(name, tails), [CASES; 3]);
    }
}

/// What a crash of the machine leaves: the length was written, and the last blocks were not.
#[test]
fn a_zeroed_tail_is_run_again() {
    let zeroed = |bytes: &[u8]| {
        every_cut(bytes)
            .into_iter()
            .map(|kept| [&kept[..], &vec![0; bytes.len() - kept.len()]].concat())
            .collect()
    };
    for name in ["observations.jsonl.zst", "blobs.pack"] {
        assert!(resumed_after(name, zeroed).contains(&2));
    }
}

#[test]
fn controls_cut_anywhere_keep_their_whole_lines() {
    let (_home, folder) = planned(CASES);
    let control = |text: &str| Journal::open(&folder, Shard::WHOLE).unwrap().append_control(&text).unwrap();
    control("first");
    let whole = fs::read(path(&folder, "controls.jsonl")).unwrap();
    for left in every_cut(&whole).into_iter().chain([[&whole[..], &[b'x'; 200_000]].concat()]) {
        fs::write(path(&folder, "controls.jsonl"), &left).unwrap();
        control("second");
        let controls: Vec<String> =
            folder.shard_controls(Shard::WHOLE).unwrap().map(Result::unwrap).collect();
        assert_eq!(controls, ["first", "second"][usize::from(left.len() < whole.len())..]);
    }
}

#[test]
fn rolling_back_forgets_rows_and_their_blobs() {
    let (_home, folder) = planned(CASES);
    let mut journal = Journal::open(&folder, Shard::WHOLE).unwrap();
    record(&mut journal, 1);
    let mark = journal.flush().unwrap();
    let pack = fs::read(path(&folder, "blobs.pack")).unwrap();
    record(&mut journal, 5);
    let mut journal = journal.roll_back(mark).unwrap();
    assert_eq!(journal.remaining(), 1..CASES);
    assert_eq!(fs::read(path(&folder, "blobs.pack")).unwrap(), pack);
    record(&mut journal, CASES);
    let pack = Pack::open(&folder, Shard::WHOLE).unwrap();
    let outputs: Vec<_> =
        rows(&folder).iter().step_by(2).map(|&(_, blob)| pack.read(blob).unwrap()).collect();
    assert_eq!(outputs, (0..CASES).map(output).collect::<Vec<_>>());
}

#[test]
fn one_run_at_a_time_holds_a_shard() {
    let (_home, folder) = planned(CASES);
    let [one, two] = [1, 2].map(|number| Shard::new(number, 2).unwrap());
    let mut first = Journal::open(&folder, one).unwrap();
    let blob = first.store(&Blob::of(b"not yet behind a checkpoint").unwrap().unwrap()).unwrap();
    refused(Journal::open(&folder, one), "another scathe is working on");
    assert!(Pack::open(&folder, one).unwrap().read(blob).is_ok(), "the refused run cut nothing");
    assert_eq!(Journal::open(&folder, two).unwrap().remaining(), 3..6);
    drop(first);
    assert_eq!(Journal::open(&folder, one).unwrap().remaining(), 0..3);
}

#[test]
fn only_a_complete_shard_gets_a_receipt_and_it_notices_changes() {
    let (_home, folder) = planned(CASES);
    let finish = |end| {
        let mut journal = Journal::open(&folder, Shard::WHOLE).unwrap();
        record(&mut journal, end);
        journal.finish()
    };
    refused(finish(CASES - 1), "fewer cases than the plan");
    assert!(!folder.is_done(Shard::WHOLE));
    finish(CASES).unwrap();
    Receipt::check(&folder, Shard::WHOLE).unwrap();

    let (_other_home, other) = planned(CASES + 1);
    fs::rename(folder.path().join("shards"), other.path().join("shards")).unwrap();
    refused(Receipt::check(&other, Shard::WHOLE), "of another plan");
    fs::rename(other.path().join("shards"), folder.path().join("shards")).unwrap();
    fs::write(path(&folder, "blobs.pack"), "").unwrap();
    refused(Receipt::check(&folder, Shard::WHOLE), "changed after its shard was finished");
}

#[test]
fn shards_tile_any_plan() {
    for (cases, of) in [(0, 3), (2, 5), (100, 7), (u64::MAX, 10_000)] {
        let ends = Shard::new(1, of).unwrap().siblings().try_fold(0, |end, shard| {
            let range = shard.cases(cases);
            (range.start == end && range.end - end <= cases.div_ceil(of)).then_some(range.end)
        });
        assert_eq!(ends, Some(cases));
    }
    for text in ["0/2", "3/2", "1/10001", "1", "a/b"] {
        assert!(text.parse::<Shard>().is_err(), "{text}");
    }
}

//! Each damage on written-out examples, and the view against plain splicing of a buffer.
#![cfg(test)]

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use scathe_damage::{DAMAGES, DamageError, Edit, Edited, Insert, LineEnd, Noise, Source, Spec, Step};

const DONOR: &[u8] = b"ABCDEFGH";

fn damaged(file: &[u8], chain: &str, seed: u64) -> Result<(Vec<u8>, Vec<Step>), DamageError> {
    let file = file.to_vec();
    let donor = DONOR.to_vec();
    let specs: Vec<Spec> = chain.split(' ').map(str::parse).collect::<Result<_, _>>()?;
    let mut edited = Edited::new(&file, Some(&donor));
    let steps = edited.damage(&specs, &mut scathe_damage::Rng::new(seed))?;
    let mut bytes = Vec::new();
    edited.write_to(&mut bytes)?;
    Ok((bytes, steps))
}

fn noise(seed: u64, len: u64) -> Vec<u8> {
    let mut bytes = vec![0; len as usize];
    Noise { seed, len }.read_at(0, &mut bytes).unwrap();
    bytes
}

/// The plain meaning of edits, on a buffer.
fn spliced(file: &[u8], edits: &[Edit]) -> Vec<u8> {
    let mut result = file.to_vec();
    for edit in edits.iter().rev() {
        let span = edit.offset as usize..(edit.offset + edit.remove) as usize;
        let removed = &file[span.clone()];
        let inserted: Vec<u8> = match edit.insert {
            Insert::Nothing => vec![],
            Insert::Bytes(ref bytes) => bytes.clone(),
            Insert::Xor(mask) => removed.iter().map(|byte| byte ^ mask).collect(),
            Insert::Fill { byte, len } => vec![byte; len as usize],
            Insert::Noise { seed, len } => noise(seed, len),
            Insert::Copy { from, len } => file[from as usize..][..len as usize].to_vec(),
            Insert::Donor { from, len } => DONOR[from as usize..][..len as usize].to_vec(),
            Insert::LineEnds(LineEnd::Crlf) => {
                removed.split(|&byte| byte == b'\n').collect::<Vec<_>>().join(&b"\r\n"[..])
            }
            Insert::LineEnds(LineEnd::Lf) => (0..removed.len())
                .filter(|&at| !removed[at..].starts_with(b"\r\n"))
                .map(|at| removed[at])
                .collect(),
        };
        result.splice(span, inserted);
    }
    result
}

#[test]
fn each_damage_does_what_it_says() {
    for (chain, expected) in [
        ("bit:at=1,bit=1", &b"0323456789"[..]),
        ("byte:at=9,mask=0x01", b"0123456788"),
        ("truncate:keep=3", b"012"),
        ("truncate:keep=0", b""),
        ("truncate", b"01234"),
        ("truncate:missing=1", b"012345"),
        ("swap:at=6,with=0,bytes=2", b"6723450189"),
        ("swap:at=0,with=5,bytes=1,with-bytes=3", b"5671234089"),
        ("substitute:at=2,from=4,bytes=3", b"01EFG56789"),
        ("zero-head:bytes=4", b"\0\0\0\x00456789"),
        ("zero-head:bytes=16", &[0; 10]),
        ("zero-sector:at=8,bytes=4", b"01234567\0\0"),
        ("zero-tail:bytes=1", b"012345678\0"),
        ("fill:at=1,bytes=2,value=120", b"0xx3456789"),
        ("drop-block:at=2,bytes=3", b"0156789"),
        ("repeat-block:at=2,bytes=3", b"0123423456789"),
        ("drop-block:at=0,bytes=5 bit:at=0,bit=0", b"46789"),
        ("Zero_Head:BYTES=4", b"\0\0\0\x00456789"),
    ] {
        assert_eq!(damaged(b"0123456789", chain, 0).unwrap().0, expected, "{chain}");
    }
    assert_eq!(damaged(b"a\nb\r\n", "line-ends", 0).unwrap().0, b"a\r\nb\r\r\n");
    assert_eq!(damaged(b"a\nb\r\n\r", "line-ends:to=lf", 0).unwrap().0, b"a\nb\n\r");
    assert_eq!(damaged(b"", "append-junk", 0).unwrap().0, noise(64, 64));
    assert_eq!(
        damaged(b"ab", "insert-block:at=1,bytes=9", 0).unwrap().0,
        [b"a", &noise(1, 9)[..], b"b"].concat()
    );
}

#[test]
fn a_refusal_names_the_cause() {
    for (chain, cause) in [
        ("trunkate", "did you mean `truncate`"),
        ("shred", "choose from bit, byte"),
        ("bit:position=3", "no parameter `position`"),
        ("bit:bit=8", "must be 0..7, not `8`"),
        ("bit:at=-1", "not `-1`"),
        ("bit:at", "has no value"),
        ("bit:at=1,at=2", "twice"),
        ("bit:at=10", "`at` can be at most 9"),
        ("truncate:keep=10", "`keep` can be at most 9"),
        ("truncate:keep=1,missing=5", "not both"),
        ("line-ends:to=cr", "crlf or lf"),
        ("swap:at=0,with=1,bytes=2", "overlap"),
        ("zero-head:bytes=4", "changes nothing"),
        ("line-ends", "changes nothing"),
        ("bit:at=5,bit=0 byte:at=5,mask=1", "cancel out"),
        ("append-junk truncate:keep=10", "cancel out"),
        ("truncate:keep=0 bit", "no byte to damage"),
    ] {
        let error = damaged(b"\0\0\0\0abcdef", chain, 0).unwrap_err().to_string();
        assert!(error.contains(cause), "{chain}: {error}");
    }
}

#[test]
fn an_idle_draw_is_drawn_again() {
    let mut file = vec![0; 50 * 512];
    file[7 * 512] = 1;
    for seed in 0..20 {
        let (bytes, steps) = damaged(&file, "zero-sector", seed).unwrap();
        assert_eq!(steps[0].spec.to_string(), "zero-sector:at=3584,bytes=512");
        assert_eq!(bytes, vec![0; file.len()]);
    }
}

#[test]
fn line_ends_that_straddle_a_chunk_are_converted() {
    for shift in 0..3 {
        let file = [&b"\r\n"[..], &vec![b'x'; (128 << 10) - 4 + shift], b"\r\n\r\n"].concat();
        for chain in ["line-ends:to=lf", "line-ends:to=crlf"] {
            let (bytes, steps) = damaged(&file, chain, 0).unwrap();
            assert!(bytes == spliced(&file, &steps[0].edits), "{chain} at shift {shift}");
        }
    }
}

#[test]
fn edits_that_do_not_fit_are_refused() {
    let file = b"0123".to_vec();
    let edit = |offset, remove, insert| Edit { offset, remove, insert };
    assert!(Edited::new(&file, None).push(&[edit(3, 1, Insert::Nothing)]).is_ok());
    for edits in [
        vec![edit(4, 1, Insert::Nothing)],
        vec![edit(u64::MAX, 2, Insert::Nothing)],
        vec![edit(0, 2, Insert::Nothing), edit(1, 1, Insert::Nothing)],
        vec![edit(0, 0, Insert::Copy { from: 2, len: 3 })],
        vec![edit(0, 0, Insert::Donor { from: 0, len: 1 })],
        vec![edit(0, 0, Insert::Fill { byte: 0, len: u64::MAX })],
    ] {
        assert!(Edited::new(&file, None).push(&edits).is_err(), "{edits:?}");
    }
}

#[test]
fn length_before_gives_the_asked_length_after() {
    for chain in ["bit", "truncate", "truncate:missing=90", "append-junk", "drop-block", "repeat-block"] {
        for after in [2000, 20_481] {
            let before = chain.parse::<Spec>().unwrap().length_before(after).unwrap();
            assert_eq!(damaged(&noise(1, before), chain, 3).unwrap().0.len() as u64, after, "{chain}");
        }
    }
    assert_eq!("append-junk".parse::<Spec>().unwrap().length_before(63), None);
    assert_eq!("line-ends".parse::<Spec>().unwrap().length_before(2000), None);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 400, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn edits_applied_to_a_stream_equal_edits_applied_to_a_buffer(
        file in prop::collection::vec(prop_oneof![Just(b'\n'), Just(b'\r'), any::<u8>()], 1..1500),
        chain in prop::collection::vec(prop::sample::select(DAMAGES), 1..4),
        seed: u64,
        piece in 1..100usize,
    ) {
        let chain = chain.iter().map(|damage| damage.name).collect::<Vec<_>>().join(" ");
        let result = damaged(&file, &chain, seed);
        prop_assume!(result.is_ok());
        let (streamed, steps) = result.unwrap();
        let buffered = steps.iter().fold(file.clone(), |file, step| spliced(&file, &step.edits));
        prop_assert_eq!(&streamed, &buffered);
        prop_assert_ne!(&streamed, &file);

        let settled = steps.iter().map(|step| step.spec.to_string()).collect::<Vec<_>>().join(" ");
        prop_assert_eq!(&damaged(&file, &settled, !seed).unwrap().0, &buffered);

        let donor = DONOR.to_vec();
        let mut edited = Edited::new(&file, Some(&donor));
        steps.iter().for_each(|step| edited.push(&step.edits).unwrap());
        let mut in_pieces = vec![0; buffered.len()];
        for (index, part) in in_pieces.chunks_mut(piece).enumerate() {
            edited.read_at((index * piece) as u64, part).unwrap();
        }
        prop_assert_eq!(&in_pieces, &buffered);

        for at in 0..file.len().max(buffered.len()) {
            let inside = edited.footprint().any(|range| range.contains(&(at as u64)));
            prop_assert!(inside || file.get(at) == buffered.get(at), "byte {} is outside the footprint", at);
        }
    }
}

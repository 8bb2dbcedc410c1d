//! Guesses where the parts of an unmapped file begin, from its bytes alone. A wrong guess costs only a few cases.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::io;
use std::ops::Range;

use memchr::memmem;
use scathe_damage::Source;

/// A mark has at least this many bytes.
const MARK: usize = 4;
/// Marks are taken from this many bytes at the file's start and at its end.
const HEAD: u64 = 1024;
const TAIL: u64 = 64;
/// How much of the file is searched for the mark that it starts with, and how much for any other.
const SEARCHED_FOR_FIRST: u64 = 256 << 20;
const SEARCHED: u64 = 16 << 20;
const CHUNK: u64 = 1 << 20;
const MOST_MARKS: usize = 4;
const MOST_PLACES: usize = 4096;
/// What comes back more often than this is content.
const SHORTEST_PART: u64 = 16;
/// The first of a chain of lengths lies within this many bytes, and each part has this many that it does not count.
const FIRST_LENGTH_WITHIN: u64 = 64;
const MOST_UNCOUNTED: u64 = 48;
const MOST_LINKS: u64 = 200_000;

/// What repeats in a file.
#[derive(Default)]
pub struct Marks {
    /// Its members or records, if it starts each with the same bytes or with its length.
    pub parts: Vec<Range<u64>>,
    /// Where each of the other likely marks stands, the likeliest first.
    pub others: Vec<Mark>,
}

/// Bytes that stand in several places.
pub struct Mark {
    pub len: u64,
    /// At least two, in order.
    pub places: Vec<u64>,
}

impl Marks {
    pub fn find(file: &dyn Source) -> io::Result<Self> {
        Ok(Self { parts: parts(file)?, others: other_marks(file)? })
    }

    /// The offsets at which the file may be complete, the likeliest first.
    pub fn cuts(&self, file_len: u64) -> Vec<u64> {
        let mut cuts = Vec::new();
        for Mark { len, places } in &self.others {
            let first = places[0];
            let last = places[places.len() - 1];
            for place in [places[1], last] {
                // The mark begins a part, or ends one, or lies as far into each as into the first.
                cuts.extend([place, place + len, place - first]);
            }
            // Or it lies as far from the end of each as from that of the last.
            cuts.push(first + file_len - last);
        }
        // A file's own header hides how far into its part the first mark lies.
        for mark in self.others.iter().take(2) {
            cuts.extend((1..=12).filter_map(|back| mark.places[1].checked_sub(back)));
        }
        // Logs and stores grow by whole blocks.
        cuts.extend((9..=20).map(|power| 1 << power));
        cuts.retain(|&cut| cut < file_len);
        cuts
    }
}

/// Divides a file by a chain of lengths, by the bytes that it starts with, or into lines. Empty if none of that fits.
pub fn parts(file: &dyn Source) -> io::Result<Vec<Range<u64>>> {
    let head = read(file, 0..HEAD)?;
    let mut starts = chain_of_lengths(file, &head)?;
    if starts.is_empty()
        && let Some(mark) = head.get(..MARK).filter(|mark| is_telling(mark))
    {
        starts = places_of(file, mark)?;
    }
    if starts.len() < 2 && !head.contains(&0) && head.contains(&b'\n') {
        starts = [0].into_iter().chain(places_of(file, b"\n")?.into_iter().map(|at| at + 1)).collect();
    }
    starts.push(file.len());
    starts.dedup();
    Ok(if starts.len() > 2 { starts.windows(2).map(|pair| pair[0]..pair[1]).collect() } else { Vec::new() })
}

fn places_of(file: &dyn Source, mark: &[u8]) -> io::Result<Vec<u64>> {
    let mut places = Vec::new();
    for at in (0..file.len().min(SEARCHED_FOR_FIRST)).step_by(CHUNK as usize) {
        let bytes = read(file, at..at + CHUNK + mark.len() as u64 - 1)?;
        places.extend(memmem::find_iter(&bytes, mark).map(|index| at + index as u64).take(MOST_PLACES));
        if places.len() >= MOST_PLACES {
            break;
        }
    }
    Ok(places)
}

/// Finds 32-bit lengths that lead from one to the next, and from the last exactly to the end of the file. Returns
/// where their parts begin.
fn chain_of_lengths(file: &dyn Source, head: &[u8]) -> io::Result<Vec<u64>> {
    let mut best = Vec::new();
    let mut links_left = MOST_LINKS;
    for (first, &field) in (0..FIRST_LENGTH_WITHIN).zip(head.array_windows()) {
        for number in [u32::from_le_bytes, u32::from_be_bytes] {
            if !(1..file.len()).contains(&number(field).into()) {
                continue;
            }
            for uncounted in 0..=MOST_UNCOUNTED {
                let mut fields = Vec::new();
                let mut at = first;
                while at + 4 <= file.len() && links_left > 0 {
                    let mut field = [0; 4];
                    file.read_at(at, &mut field)?;
                    if number(field) == 0 {
                        break;
                    }
                    fields.push(at);
                    at += u64::from(number(field)) + uncounted;
                    links_left -= 1;
                }
                // One more part would have its length this far past the end, and so each has it this far in.
                if let Some(inset) = at.checked_sub(file.len())
                    && inset <= first
                    && fields.len() > best.len().max(2)
                {
                    best = fields.into_iter().map(|field| field - inset).collect();
                }
            }
        }
    }
    Ok(best)
}

/// Finds the bytes near the file's ends that stand elsewhere in it too.
fn other_marks(file: &dyn Source) -> io::Result<Vec<Mark>> {
    let bytes = read(file, 0..SEARCHED)?;
    let tail = bytes.len().saturating_sub(TAIL as usize);
    let near_ends = bytes[..tail.min(HEAD as usize)].array_windows().chain(bytes[tail..].array_windows());
    let words: BTreeSet<[u8; MARK]> =
        near_ends.copied().filter(|word: &[u8; MARK]| is_telling(word)).collect();
    let words = Vec::from_iter(words);

    // Most offsets are ruled out by one look at this table.
    let slot = |word: &[u8; MARK]| (u32::from_le_bytes(*word).wrapping_mul(0x9e37_79b1) >> 14) as usize;
    let mut may_match = vec![false; 1 << 18];
    words.iter().for_each(|word| may_match[slot(word)] = true);
    let mut found = vec![Vec::new(); words.len()];
    for (at, word) in bytes.array_windows().enumerate() {
        if may_match[slot(word)]
            && let Ok(index) = words.binary_search(word)
            && found[index].len() < MOST_PLACES
        {
            found[index].push(at as u64);
        }
    }
    found.retain(|places| {
        places.len() > 1 && places.windows(2).all(|pair| pair[1] - pair[0] >= SHORTEST_PART)
    });
    found.sort_unstable();

    // The words of one longer mark stand one byte apart wherever they stand.
    let mut marks: Vec<Mark> = Vec::new();
    for places in found {
        match marks.last_mut() {
            Some(mark)
                if mark
                    .places
                    .iter()
                    .map(|at| at + mark.len + 1 - MARK as u64)
                    .eq(places.iter().copied()) =>
            {
                mark.len += 1
            }
            _ => marks.push(Mark { len: MARK as u64, places }),
        }
    }
    marks.sort_by_key(|mark| Reverse(mark.len.min(8) * mark.places.len() as u64));
    marks.truncate(MOST_MARKS);
    Ok(marks)
}

/// Zeros and small numbers stand everywhere.
fn is_telling(word: &[u8]) -> bool {
    word.iter().filter(|&&byte| byte == 0).count() < 2 && word.iter().any(|&byte| byte != word[0])
}

/// Reads as much of a range as the file has.
fn read(file: &dyn Source, range: Range<u64>) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; range.end.min(file.len()).saturating_sub(range.start) as usize];
    file.read_at(range.start, &mut bytes)?;
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use scathe_damage::Noise;

    use super::*;

    /// A header and four records of noise, with the offset at which each record begins.
    fn records(header: &[u8], record: impl Fn(&[u8]) -> Vec<u8>) -> (Vec<u8>, Vec<u64>) {
        let mut file = header.to_vec();
        let mut starts = Vec::new();
        for len in [3000, 700, 5100, 1900] {
            starts.push(Source::len(&file));
            file.extend(record(&read(&Noise { seed: len, len }, 0..len).unwrap()));
        }
        (file, starts)
    }

    #[test]
    fn parts_are_found_by_their_first_bytes_or_their_lengths() {
        let found =
            |file: &Vec<u8>| parts(file).unwrap().into_iter().map(|part| part.start).collect::<Vec<_>>();
        let (marked, starts) = records(b"", |data| [b"PART", data].concat());
        assert_eq!(found(&marked), starts);
        let (counted, starts) =
            records(b"header", |data| [b"\x07", &(data.len() as u32).to_be_bytes()[..], data, b"s"].concat());
        assert_eq!(found(&counted), starts);
        assert_eq!(found(&records(b"\0", <[u8]>::to_vec).0), [0; 0]);
    }

    #[test]
    fn a_mark_within_or_after_each_record_leads_to_a_cut_between_two() {
        for (file, starts) in [
            records(b"a header of its own", |data| [&data[..6], b"SYNC", &data[6..]].concat()),
            records(b"", |data| [&data[9..], b"DONE", &data[..9]].concat()),
        ] {
            let cuts = Marks::find(&file).unwrap().cuts(Source::len(&file));
            assert!(starts[1..].iter().any(|start| cuts.contains(start)), "{cuts:?}");
        }
    }
}

//! Decodes compressed data, only to learn whether it is valid.

use std::collections::VecDeque;
use std::hash::Hasher;
use std::io::{self, BufRead, BufReader, Read};
use std::ops::Range;

use flate2::Crc;
use liblzma::stream::{CONCATENATED, IGNORE_CHECK, Stream};
use twox_hash::XxHash64;

use super::check::Checked;
use crate::cursor::{CHUNK, Cursor, Step, Stop, within_limit};
use crate::inflate::budget_for;

/// The most memory that a decoder is given. `xz -9` needs 65 MiB.
const MOST_MEMORY: u64 = 128 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Codec {
    Deflate,
    Zlib,
    Gzip,
    Zstd,
    Lz4,
    Xz,
    Bzip2,
    Snappy,
}

/// What the file states about the decoded bytes, outside the compressed data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Content {
    pub size: Option<u64>,
    pub crc32: Option<u32>,
    /// The low half of their XXH64.
    pub xxh64: Option<u32>,
}

impl Content {
    pub const ANY: Self = Self { size: None, crc32: None, xxh64: None };
}

/// Decodes the data that `pieces` of the file make up.
pub fn check(file: &mut Cursor, pieces: Vec<Range<u64>>, codec: Codec, stated: Content) -> Step<Checked> {
    let mut output = Output::new(stated, file);
    let Err(error) = decode(file, &pieces, codec, 0, &mut output)? else { return Ok(output.compare()) };

    // The libraries tell these apart by their words alone.
    let words = format!("{error} {error:?}").to_ascii_lowercase();
    let says = |any: &[&str]| any.iter().any(|word| words.contains(word));
    if output.is_spent() || says(&["memory", "dictionary", "unsupported check"]) {
        return Ok(Checked::Unknown);
    }
    let is_wrong_sum = match codec {
        // liblzma has one error for both, but can be told to skip the sums.
        Codec::Xz => decode(file, &pieces, codec, IGNORE_CHECK, &mut Output::new(stated, file))?.is_ok(),
        // So has libbz2. Nearly any bits decode there, and are then caught by the block's CRC.
        Codec::Bzip2 => error.kind() != io::ErrorKind::UnexpectedEof,
        _ => says(&["checksum", "data check"]),
    };
    Ok(if is_wrong_sum { Checked::WrongSum } else { Checked::Undecodable })
}

/// The outer error is ours, in reading the file. The inner one is the decoder's.
fn decode(
    file: &mut Cursor,
    pieces: &[Range<u64>],
    codec: Codec,
    xz_flags: u32,
    output: &mut Output,
) -> Step<io::Result<()>> {
    if codec == Codec::Snappy {
        return decode_snappy(file, pieces, output);
    }
    let pieces = Pieces { file, left: pieces.iter().cloned().collect(), stop: None };
    let mut input = BufReader::with_capacity(CHUNK as usize, pieces);
    let decoded = decode_stream(&mut input, codec, xz_flags, output);
    input.into_inner().stop.map_or(Ok(decoded), Err)
}

fn decode_stream(
    input: &mut impl BufRead,
    codec: Codec,
    xz_flags: u32,
    output: &mut Output,
) -> io::Result<()> {
    match codec {
        Codec::Deflate => output.drain(flate2::bufread::DeflateDecoder::new(input)),
        Codec::Zlib => output.drain(flate2::bufread::ZlibDecoder::new(input)),
        Codec::Gzip => output.drain(flate2::bufread::MultiGzDecoder::new(input)),
        Codec::Zstd => output.drain(zstd::Decoder::with_buffer(input)?),
        Codec::Bzip2 => output.drain(bzip2::bufread::MultiBzDecoder::new(input)),
        Codec::Lz4 => output.drain(lz4_flex::frame::FrameDecoder::new(input)),
        Codec::Xz => {
            let stream = Stream::new_stream_decoder(MOST_MEMORY, CONCATENATED | xz_flags)?;
            output.drain(liblzma::bufread::XzDecoder::new_stream(input, stream))
        }
        Codec::Snappy => Err(io::ErrorKind::Unsupported.into()),
    }
}

/// Raw snappy cannot be decoded piece by piece.
fn decode_snappy(file: &mut Cursor, pieces: &[Range<u64>], output: &mut Output) -> Step<io::Result<()>> {
    const TOO_LARGE: &str = "a block is too large to decode";
    let mut stored = Vec::new();
    for piece in pieces {
        within_limit(piece.end - piece.start <= MOST_MEMORY / 4, TOO_LARGE)?;
        file.scan(piece.clone(), |bytes| stored.extend_from_slice(bytes))?;
    }
    within_limit(snap::raw::decompress_len(&stored).unwrap_or(0) as u64 <= MOST_MEMORY / 2, TOO_LARGE)?;
    Ok(match snap::raw::Decoder::new().decompress_vec(&stored) {
        Ok(decoded) => output.drain(&decoded[..]),
        Err(error) => Err(error.into()),
    })
}

/// Reads some ranges of a file, one after another.
struct Pieces<'c, 'a> {
    file: &'c mut Cursor<'a>,
    left: VecDeque<Range<u64>>,
    /// Why the file could not be read. To the decoder, it has simply ended.
    stop: Option<Stop>,
}

impl Read for Pieces<'_, '_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.left.front().is_some_and(Range::is_empty) {
            self.left.pop_front();
        }
        let Some(piece) = self.left.front_mut() else { return Ok(0) };
        let count = (piece.end - piece.start).min(buffer.len() as u64);
        match self.file.bytes(piece.start, count) {
            Ok(bytes) => {
                buffer[..bytes.len()].copy_from_slice(bytes);
                piece.start += count;
                Ok(bytes.len())
            }
            Err(stop) => {
                self.stop = Some(stop);
                Ok(0)
            }
        }
    }
}

/// Measures the decoded bytes, and keeps none.
struct Output {
    stated: Content,
    size: u64,
    budget: u64,
    crc32: Crc,
    xxh64: XxHash64,
}

impl Output {
    fn new(stated: Content, file: &Cursor) -> Self {
        Self { stated, size: 0, budget: budget_for(file), crc32: Crc::new(), xxh64: XxHash64::with_seed(0) }
    }

    fn is_spent(&self) -> bool {
        self.size > self.budget
    }

    fn drain(&mut self, mut decoder: impl Read) -> io::Result<()> {
        let mut buffer = vec![0; CHUNK as usize];
        while !self.is_spent() {
            let count = decoder.read(&mut buffer)?;
            if count == 0 {
                return Ok(());
            }
            self.size += count as u64;
            if self.stated.crc32.is_some() {
                self.crc32.update(&buffer[..count]);
            }
            if self.stated.xxh64.is_some() {
                self.xxh64.write(&buffer[..count]);
            }
        }
        Err(io::ErrorKind::FileTooLarge.into())
    }

    fn compare(&self) -> Checked {
        let Content { size, crc32, xxh64 } = self.stated;
        if crc32.is_some_and(|sum| sum != self.crc32.sum())
            || xxh64.is_some_and(|sum| sum != self.xxh64.finish() as u32)
        {
            Checked::WrongSum
        } else if size.is_some_and(|size| size != self.size) {
            Checked::WrongSize
        } else {
            Checked::Holds
        }
    }
}

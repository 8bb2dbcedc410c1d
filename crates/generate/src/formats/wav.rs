//! PCM audio.

use std::io::{self, Write};

use scathe_damage::Rng;

use super::filler::{self, Filler};
use super::format::LARGEST_32;
use super::{Error, Format, Plan, Request, Setting, Value};

const SAMPLE_RATE: Setting = Setting::number("sample_rate", 1000, 384_000, "samples a second").or(44_100);
const BIT_DEPTH: Setting = Setting {
    default: Some(Value::Word("16")),
    ..Setting::choice("bit_depth", &["8", "16", "24", "32"], "bits in a sample")
};
const CHANNELS: Setting = Setting::number("channels", 1, 8, "audio channels").or(2);
const CONTENT: Setting =
    Setting::choice("content", &["tone", "noise", "silence", "sweep"], "what can be heard");

pub(crate) static WAV: Format = Format {
    name: "wav",
    aliases: &["wave"],
    extension: "wav",
    mime: "audio/wav",
    description: "PCM sound, as long as the size allows",
    padding: "a JUNK chunk takes what is left after whole samples",
    version: 1,
    settings: &[SAMPLE_RATE, BIT_DEPTH, CHANNELS, CONTENT],
    is_archive: false,
    largest: LARGEST_32,
    smallest: |request| Ok(HEADERS + Sound::of(request).step() + CHUNK_HEADER),
    plan,
};

/// The RIFF header, the `fmt ` chunk and the header of the `data` chunk.
const HEADERS: u64 = 44;
/// A chunk's id and size.
pub(super) const CHUNK_HEADER: u64 = 8;

#[derive(Clone, Copy)]
struct Sound {
    rate: u64,
    sample_bytes: u64,
    channels: u64,
    content: &'static str,
    seed: u64,
}

fn plan(request: &Request) -> Result<Option<Plan>, Error> {
    let sound = Sound::of(request);
    let size = request.size;
    let title = request.label.as_deref().map(title_chunk).unwrap_or_default();
    let room = size.saturating_sub(HEADERS + title.len() as u64);
    if room < sound.step() + CHUNK_HEADER {
        return Ok(None);
    }

    // What whole frames cannot fill goes into a JUNK chunk, which needs room for its header.
    let data = if room.is_multiple_of(sound.step()) {
        room
    } else {
        (room - CHUNK_HEADER) / sound.step() * sound.step()
    };
    let samples = size - room..size - room + data;
    let plan = Plan::new(request, move |out| {
        out.write_all(&chunk_header(b"RIFF", size - CHUNK_HEADER))?;
        out.write_all(b"WAVE")?;
        sound.write_format(out)?;
        out.write_all(&title)?;
        out.write_all(&chunk_header(b"data", data))?;
        filler::write_repeated(&sound.first_second(data), data, out)?;
        // JUNK comes last because a file of odd size cannot give it the byte that aligns a next chunk.
        if let Some(junk) = (room - data).checked_sub(CHUNK_HEADER) {
            out.write_all(&chunk_header(b"JUNK", junk))?;
            Filler::noise(sound.seed, junk).write_to(out)?;
        }
        Ok(())
    });
    Ok(Some(plan.with_content(samples)))
}

/// The start of a RIFF chunk. WebP is a RIFF file too.
pub(super) fn chunk_header(name: &[u8; 4], length: u64) -> Vec<u8> {
    [*name, (length as u32).to_le_bytes()].concat()
}

fn title_chunk(label: &str) -> Vec<u8> {
    // The text ends with a NUL, and a chunk has an even size.
    let mut text = label.as_bytes().to_vec();
    text.resize((text.len() + 1).next_multiple_of(2), 0);
    let length = text.len() as u64;
    let list = [b"INFO".into(), chunk_header(b"INAM", length), text].concat();
    [chunk_header(b"LIST", list.len() as u64), list].concat()
}

impl Sound {
    fn of(request: &Request) -> Self {
        let settings = &request.settings;
        Self {
            rate: settings.number(&SAMPLE_RATE),
            sample_bytes: settings.word(&BIT_DEPTH).parse().unwrap_or(16) / 8,
            channels: settings.number(&CHANNELS),
            content: settings.word(&CONTENT),
            seed: request.seed,
        }
    }

    fn frame_bytes(self) -> u64 {
        self.sample_bytes * self.channels
    }

    /// The data grows by whole frames, and stays even so that the next chunk is aligned.
    fn step(self) -> u64 {
        self.frame_bytes() * (1 + self.frame_bytes() % 2)
    }

    fn write_format(self, out: &mut dyn Write) -> io::Result<()> {
        const PCM: u64 = 1;
        out.write_all(&chunk_header(b"fmt ", 16))?;
        let frame = self.frame_bytes();
        let fields = [
            (PCM, 2),                   // wFormatTag
            (self.channels, 2),         // nChannels
            (self.rate, 4),             // nSamplesPerSec
            (self.rate * frame, 4),     // nAvgBytesPerSec
            (frame, 2),                 // nBlockAlign
            (self.sample_bytes * 8, 2), // wBitsPerSample
        ];
        for (value, width) in fields {
            out.write_all(&value.to_le_bytes()[..width])?;
        }
        Ok(())
    }

    /// One second, or `limit` bytes if that is less. It holds whole waves, so it loops without a click.
    fn first_second(self, limit: u64) -> Vec<u8> {
        let mut random = Rng::new(self.seed);
        let pitch = 220 + random.below(220);
        let start = random.next_u64() as u32;

        let mut bytes = Vec::new();
        for frame in 0..self.rate.min(limit / self.frame_bytes()) {
            let tone = phase_after(pitch * frame, self.rate).wrapping_add(start);
            let level = match self.content {
                "tone" => wave(tone),
                // The pitch rises by an eighth of the sample rate.
                "sweep" => {
                    let cycle = self.rate.pow(2);
                    wave(tone.wrapping_add(phase_after(self.rate / 16 * frame % cycle * frame, cycle)))
                }
                "noise" => random.next_u64() as i32 / 4,
                _ => 0,
            };
            let mut sample = level.to_le_bytes();
            if self.sample_bytes == 1 {
                // Samples of eight bits alone are unsigned.
                sample[3] ^= 0x80;
            }
            for _ in 0..self.channels {
                bytes.extend_from_slice(&sample[4 - self.sample_bytes as usize..]);
            }
        }
        bytes
    }
}

/// The phase after `numerator / denominator` turns. A whole turn is 2^32.
fn phase_after(numerator: u64, denominator: u64) -> u32 {
    ((((numerator % denominator) << 24) / denominator) << 8) as u32
}

/// A sine at a quarter of full scale, by Bhaskara's formula: integers give the same samples everywhere.
fn wave(phase: u32) -> i32 {
    const HALF_TURN: i64 = 1 << 15;
    let angle = i64::from(phase >> 16) % HALF_TURN;
    let arch = angle * (HALF_TURN - angle);
    let level = ((16 * arch) << 29) / (5 * HALF_TURN * HALF_TURN - 4 * arch);
    (if phase >> 31 == 0 { level } else { -level }) as i32
}

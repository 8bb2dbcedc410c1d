//! MP4, with its index first, as for streaming.

use std::borrow::Cow;

use super::film::{CHANGE_INTERVAL, DURATION, FRAME_RATE, Film, HEIGHT, KEYFRAME_INTERVAL, WIDTH};
use super::h264::{self, RAW_BLOCK};
use crate::formats::boxes::{BOX_HEADER, box_header, write_free_box};
use crate::formats::format::LARGEST_32;
use crate::formats::image::canvas::ROUNDING;
use crate::formats::image::picture::Picture;
use crate::formats::{Error, Format, Plan, Request};

pub(crate) static MP4: Format = Format {
    name: "mp4",
    aliases: &[],
    extension: "mp4",
    mime: "video/mp4",
    description: "an H.264 film with as many raw keyframes as fit",
    padding: "a `free` box before the frames",
    version: 1,
    settings: &[WIDTH, HEIGHT, DURATION, FRAME_RATE, CHANGE_INTERVAL, KEYFRAME_INTERVAL, ROUNDING],
    is_archive: false,
    largest: LARGEST_32,
    smallest: |request| Ok(Movie::new(smallest(request)?, None, request).unpadded()),
    plan,
};

const FILE_TYPE: &[u8] = b"\0\0\0\x18ftypisom\0\0\x02\0isomavc1";
/// Each frame is one NAL unit, after a length of this many bytes.
const LENGTH: u64 = 4;
/// The matrix that leaves the picture as it is.
const IDENTITY: [u64; 9] = [1 << 16, 0, 0, 0, 1 << 16, 0, 0, 0, 1 << 30];

fn smallest(request: &Request) -> Result<Film, Error> {
    let film = Film::smallest(&MP4, request)?;
    if film.canvas.width % 2 + film.canvas.height % 2 > 0 {
        return Err(MP4.impossible("its width and height must be even"));
    }
    Ok(film)
}

fn plan(request: &Request) -> Result<Option<Plan>, Error> {
    smallest(request)?;
    let Some(mut movie) = largest_movie(request)? else { return Ok(None) };
    movie.fill(request.size);
    let padding = request.size - movie.unpadded() + BOX_HEADER;
    let frames = movie.frame_bytes();
    let content = request.size - frames..request.size;
    let index = movie.index(content.start);
    let canvas = movie.film.canvas;
    let seed = request.seed;
    let plan = Plan::new(request, move |out| {
        out.write_all(&[FILE_TYPE, &index].concat())?;
        write_free_box(padding, seed, out)?;
        out.write_all(&box_header(b"mdat", frames))?;
        movie.frames().try_for_each(|frame| {
            out.write_all(&(frame.len() as u32).to_be_bytes())?;
            out.write_all(&frame)
        })
    });
    Ok(Some(canvas.record_in(plan).with_content(content)))
}

/// The first candidate that fits the size. Flat grey is the last resort, and cannot show a label.
fn largest_movie(request: &Request) -> Result<Option<Movie>, Error> {
    let films = Film::candidates(&MP4, request)?;
    for &film in &films {
        if film.blocks() * RAW_BLOCK as u64 <= request.size
            && let Some(picture) = Picture::new(film.canvas, request)
        {
            let movie = Movie::new(film, Some(&picture), request);
            if movie.unpadded() <= request.size {
                return Ok(Some(movie));
            }
        }
    }
    if request.label.is_some() {
        return Ok(None);
    }
    let mut flat = films.into_iter().map(|film| Movie::new(film, None, request));
    Ok(flat.find(|movie| movie.unpadded() <= request.size))
}

struct Movie {
    film: Film,
    /// The same picture twice, to be taken in turn.
    keyframes: [Vec<u8>; 2],
    frames_per_keyframe: u64,
}

impl Movie {
    fn new(film: Film, picture: Option<&Picture>, request: &Request) -> Self {
        let quality = request.settings.number(&ROUNDING);
        let keyframes = [0, 1].map(|id| h264::keyframe(film, picture, quality, id));
        Self { film, keyframes, frames_per_keyframe: film.frames_per_keyframe.unwrap_or(film.frames) }
    }

    /// Spends spare room on keyframes, unless their interval was given.
    fn fill(&mut self, size: u64) {
        if self.film.frames_per_keyframe.is_none() {
            // A keyframe also takes an entry in a table and a painted block, and renumbers the frames after it.
            let each = (self.keyframes[1].len() + RAW_BLOCK) as u64 + 8 * LENGTH;
            let spare = (size - self.unpadded()).saturating_sub(2 * self.film.frames);
            // Never every frame, since only the others show the change.
            self.frames_per_keyframe = self.film.frames.div_ceil(1 + spare / each).max(2);
        }
    }

    fn frames(&self) -> impl Iterator<Item = Cow<'_, [u8]>> {
        let Film { frames, frames_per_change, .. } = self.film;
        (0..frames).map(move |frame| match frame % self.frames_per_keyframe {
            0 => Cow::from(&self.keyframes[(frame / self.frames_per_keyframe % 2) as usize]),
            number => {
                // A keyframe shows no change, so the frame after it paints the latest one again.
                let is_due = number == 1 || frame.is_multiple_of(frames_per_change);
                let change = if is_due { (frame / frames_per_change).checked_sub(1) } else { None };
                h264::predicted(self.film, number, change).into()
            }
        })
    }

    fn frame_bytes(&self) -> u64 {
        self.frames().map(|frame| LENGTH + frame.len() as u64).sum()
    }

    /// The size of the file with an empty `free` box.
    fn unpadded(&self) -> u64 {
        (FILE_TYPE.len() + self.index(0).len()) as u64 + 2 * BOX_HEADER + self.frame_bytes()
    }

    /// The `moov` box. A box's first word holds its version and flags.
    fn index(&self, first_frame: u64) -> Vec<u8> {
        let Film { rate, frames, canvas, .. } = self.film;
        // Both headers start with two dates, which stay zero. Time is counted in frames. The movie plays at normal
        // speed and volume, and its next track would be number 2. The track is enabled, and is number 1.
        let movie = [&[0, 0, 0, rate, frames, 1 << 16, 1 << 24, 0, 0][..], &IDENTITY, &[0; 6], &[2]].concat();
        let track =
            [&[3, 0, 0, 1, 0, frames, 0, 0, 0, 0][..], &IDENTITY, &[canvas.width << 16, canvas.height << 16]]
                .concat();

        let undetermined_language = 0x55c4 << 16;
        let in_this_file = boxed(b"dref", &[words(&[0, 1]), boxed(b"url ", &[words(&[1])])]);
        let information =
            [boxed(b"vmhd", &[words(&[1, 0, 0])]), boxed(b"dinf", &[in_this_file]), self.tables(first_frame)];
        let media = [
            boxed(b"mdhd", &[words(&[0, 0, 0, rate, frames, undetermined_language])]),
            boxed(b"hdlr", &[words(&[0, 0]), b"vide".into(), vec![0; 13]]),
            boxed(b"minf", &information),
        ];
        let track = boxed(b"trak", &[boxed(b"tkhd", &[words(&track)]), boxed(b"mdia", &media)]);
        boxed(b"moov", &[boxed(b"mvhd", &[words(&movie)]), track])
    }

    /// The `stbl` box, in which all frames are one chunk. Its tables are the codec, the frames' durations, the keyframes,
    /// the frames in each chunk, the frames' sizes, and the chunks' offsets.
    fn tables(&self, first_frame: u64) -> Vec<u8> {
        let frames = self.film.frames;
        let keyframes: Vec<_> = (1..=frames).step_by(self.frames_per_keyframe as usize).collect();
        let sizes: Vec<_> = self.frames().map(|frame| LENGTH + frame.len() as u64).collect();
        let tables = [
            boxed(b"stsd", &[words(&[0, 1]), self.description()]),
            boxed(b"stts", &[words(&[0, 1, frames, 1])]),
            boxed(b"stss", &[words(&[0, keyframes.len() as u64]), words(&keyframes)]),
            boxed(b"stsc", &[words(&[0, 1, 1, frames, 1])]),
            boxed(b"stsz", &[words(&[0, 0, frames]), words(&sizes)]),
            boxed(b"stco", &[words(&[0, 1, first_frame])]),
        ];
        boxed(b"stbl", &tables)
    }

    /// The `avc1` sample entry.
    fn description(&self) -> Vec<u8> {
        const DOTS_PER_INCH: u64 = 72 << 16;
        let [sequence, picture] = h264::parameter_sets(self.film);
        let counted = |unit: &[u8]| [&(unit.len() as u16).to_be_bytes(), unit].concat();
        // Version 1, the profile and level, lengths of four bytes, and one parameter set of each kind.
        let configuration =
            [&[1], &sequence[1..4], &[0xff, 0xe1], &counted(&sequence), &[1], &counted(&picture)].concat();
        let sides = self.film.canvas.width << 16 | self.film.canvas.height;
        let fields = words(&[0, 1, 0, 0, 0, 0, sides, DOTS_PER_INCH, DOTS_PER_INCH, 0]);
        // One frame a sample, no compressor's name, and 24 bits of colour with no table.
        let rest = [&[0, 1][..], &[0; 32], &[0, 24, 0xff, 0xff]].concat();
        boxed(b"avc1", &[fields, rest, boxed(b"avcC", &[configuration])])
    }
}

fn words(values: &[u64]) -> Vec<u8> {
    values.iter().flat_map(|value| (*value as u32).to_be_bytes()).collect()
}

fn boxed(name: &[u8; 4], parts: &[Vec<u8>]) -> Vec<u8> {
    let content = parts.concat();
    [box_header(name, content.len() as u64), content].concat()
}

//! Damage lands in the content of every format, and not in its padding.

use super::{Content, FileSpec, SizeGoal};
use crate::blueprint::Blueprint;
use crate::formats::{FORMATS, Format};
use crate::spool::Scratch;

const SIZE: u64 = 70_001;

/// With so little content that the file is nearly all padding, where the format has any.
fn padded(format: &'static Format, chain: &str, seed: u64) -> Content {
    let mut blueprint = Blueprint::plain(format, false);
    blueprint.chain = chain.split(' ').map(|spec| spec.parse().unwrap()).collect();
    let little = "width=32 height=32 duration=100ms pages=1 paragraphs=9 rows=9 slides=2 entry_size=2kb";
    for (key, value) in little.split(' ').filter_map(|pair| pair.split_once('=')) {
        let _ = format.set(&mut blueprint.settings, key, value);
    }
    let file = FileSpec { blueprint: &blueprint, name: "a", seed, index: 1, scratch: &Scratch::default() };
    file.prepare(SizeGoal::Exactly(SIZE)).unwrap_or_else(|error| panic!("{} {chain}: {error}", format.name))
}

#[test]
fn every_cut_ends_inside_the_content_of_every_format() {
    let cuts = ["truncate", "truncate:missing=1", "truncate:missing=90", "truncate:keep=70001"];
    let chains = [
        ("drop-block:bytes=8 truncate", SIZE + 8),
        ("append-junk:bytes=5000 truncate", SIZE),
        ("append-junk drop-block:bytes=8 truncate", SIZE + 8),
    ];
    for format in FORMATS {
        for (cut, offset) in cuts.map(|cut| (cut, SIZE)).into_iter().chain(chains) {
            let content = padded(format, cut, 1).plan.content();
            assert!(content.start < offset && offset < content.end, "{} {cut}: {content:?}", format.name);
        }
    }
}

#[test]
fn drawn_damage_hits_the_content_of_every_format() {
    for format in FORMATS {
        let placed = scathe_damage::DAMAGES.iter().filter(|damage| damage.planning.position == Some("at"));
        for (seed, damage) in (0..).zip(placed) {
            let file = padded(format, damage.name, seed);
            let content = file.plan.content();
            let spec = file.damage(format).remove(0).spec;
            let at = spec.value("at").unwrap();
            let length = if damage.name == "insert-block" { 1 } else { spec.value("bytes").unwrap_or(1) };
            assert!(at < content.end && content.start < at + length, "{} {spec}: {content:?}", format.name);
        }
    }
}

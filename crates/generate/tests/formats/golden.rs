//! A generator's version pins its bytes.

use ring::digest::{Context, SHA256};
use scathe_generate::formats::{FORMATS, Format, Kind, Request};

use super::sample::{self, KB, request};

/// One hash over the smallest file, a small and a large one, and one for each setting.
fn fingerprint(format: &Format) -> String {
    let mut cases = vec![
        (sample::smallest(format.name, ""), String::new()),
        (20 * KB, String::new()),
        (700 * KB + 1, String::new()),
    ];
    for setting in format.settings {
        let values = match setting.kind {
            Kind::Number { min, max } => vec![max.min(min + 11).to_string()],
            Kind::Choice(words) => words.iter().map(ToString::to_string).collect(),
            Kind::Flag => vec!["true".into(), "false".into()],
            Kind::Size => vec!["1kb".into()],
            Kind::Format => vec!["log".into()],
        };
        for settings in values.iter().map(|value| format!("{}={value}", setting.name)) {
            // Some values need another setting beside them, and some need more room.
            if let Ok(sizes) = format.sizes(&request(format.name, 0, &settings)) {
                cases.push(((30 * KB).max(*sizes.start()), settings));
            }
        }
    }
    let mut hash = Context::new(&SHA256);
    for (size, settings) in cases {
        hash.update(&sample::bytes(format.name, &request(format.name, size, &settings)));
    }
    hex::encode(&hash.finish().as_ref()[..16])
}

#[test]
fn each_generator_gives_the_bytes_of_its_version() {
    let now: String = FORMATS
        .iter()
        .map(|format| format!("{} {} {}\n", format.name, format.version, fingerprint(format)))
        .collect();
    assert!(
        now == include_str!("golden.txt"),
        "where a hash differs from golden.txt, raise that format's version; then store these lines:\n{now}"
    );
}

#[test]
fn the_same_seed_gives_the_same_bytes_and_another_seed_others() {
    for format in FORMATS {
        let request = request(format.name, 20 * KB, "");
        let plan = sample::plan(format.name, &request);
        let mut first = Vec::new();
        let mut second = Vec::new();
        plan.write_to(&mut first).unwrap();
        plan.write_to(&mut second).unwrap();
        assert!(first == second, "{}", format.name);
        assert!(first != sample::bytes(format.name, &Request { seed: 8, ..request }), "{}", format.name);
    }
}

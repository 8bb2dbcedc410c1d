//! The FASTA scan, on text as people save it.
#![cfg(test)]

use std::io::BufReader;
use std::path::Path;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use scathe_genome::archive::{Library, NativeReader, fasta, sample_name};

fn scan(text: &[u8], buffer: usize) -> Result<(Vec<fasta::Contig>, String), String> {
    let mut bases = Vec::new();
    let contigs = fasta::scan(BufReader::with_capacity(buffer, text), &mut bases);
    Ok((contigs.map_err(|error| error.to_string())?, String::from_utf8(bases).unwrap()))
}

#[test]
fn bad_text_is_refused_with_its_line() {
    let long_name = format!(">{}\nA\n", "n".repeat(1025));
    for (text, cause) in [
        (&b" \r\n\n"[..], "is empty"),
        (b"\xef\xbb\xbf", "is empty"),
        (b">a\n>b", "no bases"),
        (b"\n@read\nACGT\n+\nIIII\n", "FASTQ (line 2"),
        (b"ACGT\n>a\nA\n", "line 1 should be a header"),
        (b">a\r\nA\r\n\r\n>a again\r\nC", "duplicate contig name a on lines 1 and 4"),
        (b">a\rA\r> \rC", "no name on line 3"),
        (b">a\nAC>b\nGT\n", "> in the middle of line 2"),
        (b">a\n1 ACGT\n", "'1' on line 2"),
        (b">a\nAC\n\xefGT\n", r"'\xef' on line 3"),
        (b">a\x1b\nA\n", "name on line 1"),
        (long_name.as_bytes(), "at most 1024 bytes"),
        (b"\xff\xfe>\0a\0", "UTF-16"),
    ] {
        let message = scan(text, 64).unwrap_err();
        assert!(message.contains(cause), "{}: {message}", text.escape_ascii());
    }
}

#[test]
fn a_contig_without_bases_is_passed_over() {
    let (contigs, bases) = scan(b">none\n>some\nac\n>last", 64).unwrap();
    assert_eq!(contigs, [fasta::Contig { name: "some".into(), bases: 2, span: 12..15 }]);
    assert_eq!(bases, "AC");
}

#[test]
fn samples_are_named_as_agc_create_names_them() {
    for (file, sample) in [("d/G27.fasta.gz", "G27"), ("GCF_1.2.fna", "GCF_1.2"), ("a.fas.gz", "a.fas")] {
        assert_eq!(sample_name(Path::new(file)), sample);
    }
}

#[test]
fn the_recorded_ragc_version_is_the_one_that_is_built() {
    let version = &Library::load(NativeReader::Ragc, None).unwrap().identity().versions["ragc-core"];
    assert!(include_str!("../Cargo.toml").contains(&format!("ragc-core = \"={version}\"")));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Default::default() })]

    #[test]
    fn layout_and_buffer_size_change_nothing(
        contigs in prop::collection::vec(prop::collection::vec("[ACGTNRYacgtn*-]{1,9}", 1..5), 1..4),
        line_end in "\n|\r\n|\r|\n\n| \t\r\n",
        before in "(\u{feff})?> ?",
        after in "([ \t][ -~é]{0,9})?",
        final_newline: bool,
        buffer in 1..40_usize,
    ) {
        let record = |(number, lines): (usize, &Vec<String>)| {
            format!("{before}c{number}{after}{line_end}{}{line_end}", lines.join(&line_end))
        };
        let text: String = contigs.iter().enumerate().map(record).collect();
        let text = if final_newline { &text } else { text.trim_end() };

        let (found, bases) = scan(text.as_bytes(), buffer).unwrap();
        prop_assert_eq!(bases, contigs.concat().concat().to_uppercase());
        prop_assert_eq!(found.len(), contigs.len());
        for (number, (contig, lines)) in found.iter().zip(&contigs).enumerate() {
            let spanned = &text[contig.span.start as usize..contig.span.end as usize];
            prop_assert_eq!(&contig.name, &format!("c{number}"));
            prop_assert_eq!(contig.bases as usize, lines.concat().len());
            prop_assert_eq!(spanned.split_whitespace().collect::<String>(), lines.concat());
        }
    }
}

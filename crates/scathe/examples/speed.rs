//! Times one decoder as a function and as a command, for the benchmark.
//!
//! `speed FILE.gz CASES function|command` prints the seconds of the audit and the number of its cases.

use std::error::Error;
use std::io::{self, Read, Write};
use std::time::Instant;

use scathe::{Audit, Outcome};

fn decode(bytes: &[u8]) -> io::Result<Vec<u8>> {
    let mut decoded = Vec::new();
    flate2::read::GzDecoder::new(bytes).read_to_end(&mut decoded)?;
    Ok(decoded)
}

fn main() -> Result<(), Box<dyn Error>> {
    let words: Vec<_> = std::env::args().skip(1).collect();
    let (file, cases, way) = match &words[..] {
        [file] => return Ok(io::stdout().write_all(&decode(&std::fs::read(file)?)?)?),
        [file, cases, way] => (file, cases.parse()?, way),
        _ => return Err("usage: speed FILE.gz CASES function|command".into()),
    };
    let audit = Audit::new(file).cases(cases);
    let started = Instant::now();
    let report = if way == "function" {
        audit.run_fn(decode)?
    } else {
        audit.run_command([std::env::current_exe()?, "{}".into()])?
    };
    let seconds = started.elapsed().as_secs_f64();
    let ran: u64 = Outcome::ALL.into_iter().map(|outcome| report.count(outcome)).sum();
    println!("{seconds} {ran}");
    Ok(())
}

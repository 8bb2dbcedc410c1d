//! Audits two ways to decode gzip with flate2: one reads to the end, and one stops when it has its bytes.
//!
//! `cargo run --release --no-default-features --example gzip -- FILE.gz`

use std::error::Error;
use std::io::{self, Read};

use flate2::read::GzDecoder;
use scathe::Audit;

fn to_the_end(bytes: &[u8]) -> io::Result<Vec<u8>> {
    let mut decoded = Vec::new();
    GzDecoder::new(bytes).read_to_end(&mut decoded)?;
    Ok(decoded)
}

/// The checksum follows the data, so this never reaches it.
fn exactly(bytes: &[u8], len: usize) -> io::Result<Vec<u8>> {
    let mut decoded = vec![0; len];
    GzDecoder::new(bytes).read_exact(&mut decoded)?;
    Ok(decoded)
}

fn main() -> Result<(), Box<dyn Error>> {
    let file = std::env::args_os().nth(1).ok_or("name a gzip file")?;
    let len = to_the_end(&std::fs::read(&file)?)?.len();
    let audit = Audit::new(file).cases(2000);
    println!("{}", audit.run_fn(to_the_end)?);
    println!("{}", audit.run_fn(|bytes| exactly(bytes, len))?);
    Ok(())
}

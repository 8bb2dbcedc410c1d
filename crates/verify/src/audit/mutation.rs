//! The 100 mutations of the archive-corruption protocol, made on whole buffers as its text describes them.

use scathe_evidence::Sha256;

pub(super) const NAME: &str = "axis5-v1";
pub(super) const SEED: u64 = 20_261_003;
pub(super) const KINDS: [&str; 5] = ["bit", "byte", "truncate", "swap", "substitute"];
pub(super) const CASES_A_KIND: u64 = 20;
/// The size of a swapped or substituted block, unless the inputs are too small for it.
const BLOCK: usize = 256;

/// An archive after one of the protocol's mutations.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mutation {
    /// The changed byte, the kept length, the lower of the swapped blocks, or the substituted block.
    pub offset: u64,
    /// The whole archive.
    pub bytes: Vec<u8>,
}

/// Case `index` of a kind: `bit`, `byte`, `truncate`, `swap` or `substitute`. None where the protocol has no
/// such case: for another kind, for inputs below its bounds, or if no block would change the archive.
pub fn protocol_mutation(kind: &str, index: u64, target: &[u8], donor: &[u8]) -> Option<Mutation> {
    let len = target.len();
    let width = BLOCK.min(target.len() / 2).min(donor.len());
    if width == 0 {
        return None;
    }

    // The first eight bytes of the digest give the position, the ninth the mask, and the tenth the other block.
    let Sha256(digest) = Sha256::of(format!("{NAME}:{SEED}:{kind}:{index}").as_bytes());
    let fraction = u64::from_be_bytes(*digest.first_chunk()?);
    let position = ((u128::from(fraction) * len as u128) >> 64) as usize;
    let blocks = len / width;
    let pick = usize::from(digest[9]);
    let a = position % blocks;
    let block = |index: usize| index * width..(index + 1) * width;
    // The first block of `from`, going round from `start`, that differs from block `a`.
    let other_block = |from: &[u8], start: usize| {
        let count = from.len() / width;
        (start..start + count).map(|b| b % count).find(|&b| from[block(b)] != target[block(a)])
    };

    let mut bytes = target.to_vec();
    let offset = match kind {
        "bit" => {
            bytes[position] ^= 1 << (digest[8] % 8);
            position
        }
        "byte" => {
            bytes[position] ^= 1 + digest[8] % 255;
            position
        }
        "truncate" => {
            bytes.truncate(1 + position % (len - 1));
            bytes.len()
        }
        "swap" => {
            let b = other_block(target, a + 1 + pick % (blocks - 1))?;
            bytes[block(a)].copy_from_slice(&target[block(b)]);
            bytes[block(b)].copy_from_slice(&target[block(a)]);
            a.min(b) * width
        }
        "substitute" => {
            bytes[block(a)].copy_from_slice(&donor[block(other_block(donor, pick)?)]);
            a * width
        }
        _ => return None,
    };
    Some(Mutation { offset: offset as u64, bytes })
}

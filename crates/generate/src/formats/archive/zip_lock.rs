//! The two ways to encrypt a zip's member: PKWARE's own cipher, and WinZip's AES. The salt comes from the seed, so
//! such a file is a fixture and no protection.

use std::io::{self, Write};
use std::num::NonZeroU32;

use aes::cipher::{BlockEncrypt, KeyInit};
use aes::{Aes128, Aes192, Aes256, Block};
use ring::{hmac, pbkdf2};

use crate::formats::{Error, Format, Request, Setting, filler};

pub(super) const PASSWORD: Setting = Setting::text("password", "locks the members; the manifest shows it");
pub(super) const ENCRYPTION: Setting = Setting::choice(
    "encryption",
    &["none", "zipcrypto", "aes-128", "aes-192", "aes-256"],
    "how; aes-256 if only a password is given",
)
.optional();

/// The size of the header that PKWARE's cipher puts before the content.
const CLASSIC_HEADER: usize = 12;
/// The compression method that stands for AES. The real one is then in the extra field.
const AES_METHOD: u16 = 99;
/// The id 0x9901, a length of 7, the version AE-1, and the vendor.
const AES_FIELD_START: &[u8] = b"\x01\x99\x07\0\x01\0AE";
/// PBKDF2 gets 1,000 rounds.
const AES_ROUNDS: NonZeroU32 = NonZeroU32::MIN.saturating_add(999);
/// AES puts a salt and a check of the password before the content, and a signature after it. These are their sizes.
const PASSWORD_CHECK: usize = 2;
const SIGNATURE: usize = 10;

pub(crate) struct Lock {
    password: String,
    /// The bytes of the AES key. `None` for PKWARE's cipher.
    key_bytes: Option<usize>,
}

impl Lock {
    pub(super) fn of(format: &Format, request: &Request) -> Result<Option<Self>, Error> {
        let password = request.settings.text(&PASSWORD).filter(|password| !password.is_empty());
        let key_bytes = match (request.settings.word(&ENCRYPTION), password) {
            ("" | "none", None) => return Ok(None),
            ("none", Some(_)) => {
                return Err(format.impossible("a password needs an `encryption` other than none"));
            }
            (_, None) => return Err(format.impossible("encryption needs a `password`")),
            ("zipcrypto", _) => None,
            ("aes-128", _) => Some(16),
            ("aes-192", _) => Some(24),
            _ => Some(32),
        };
        Ok(password.map(|password| Self { password: password.to_owned(), key_bytes }))
    }

    pub(super) fn added_to_content(&self) -> u64 {
        match self.key_bytes {
            None => CLASSIC_HEADER as u64,
            // The salt is half as long as the key.
            Some(key_bytes) => (key_bytes / 2 + PASSWORD_CHECK + SIGNATURE) as u64,
        }
    }

    /// How many bytes the lock adds to a member in all. The extra field is in both of its headers.
    pub(super) fn added_to_entry(&self) -> u64 {
        self.added_to_content() + 2 * self.extra_field(0).len() as u64
    }

    pub(super) fn method(&self, compression: u16) -> u16 {
        if self.key_bytes.is_some() { AES_METHOD } else { compression }
    }

    /// The extra field that AES needs. PKWARE's cipher has none.
    pub(super) fn extra_field(&self, compression: u16) -> Vec<u8> {
        let Some(key_bytes) = self.key_bytes else { return Vec::new() };
        // 1, 2 and 3 stand for 128, 192 and 256 bits.
        let strength = (key_bytes / 8 - 1) as u8;
        [AES_FIELD_START, &[strength], &compression.to_le_bytes()].concat()
    }

    pub(super) fn encrypt(
        &self,
        seed: u64,
        crc32: u32,
        content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let Some(key_bytes) = self.key_bytes else {
            let mut keys = ClassicKeys::new(&self.password);
            let mut out = Encrypting { out, cipher: |bytes: &mut [u8]| keys.encrypt(bytes) };
            // The header ends with the top byte of the CRC, by which a reader notices a wrong password.
            out.write_all(&[filler::noise(seed, CLASSIC_HEADER - 1), vec![(crc32 >> 24) as u8]].concat())?;
            return content(&mut out);
        };

        let salt = filler::noise(seed, key_bytes / 2);
        let mut derived = vec![0; 2 * key_bytes + PASSWORD_CHECK];
        pbkdf2::derive(pbkdf2::PBKDF2_HMAC_SHA1, AES_ROUNDS, &salt, self.password.as_bytes(), &mut derived);
        let (key, rest) = derived.split_at(key_bytes);
        let (signing_key, check) = rest.split_at(key_bytes);
        out.write_all(&[&salt, check].concat())?;

        let mut signature =
            hmac::Context::with_key(&hmac::Key::new(hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY, signing_key));
        let mut stream = key_stream(key);
        let cipher = |bytes: &mut [u8]| {
            for (byte, mask) in bytes.iter_mut().zip(&mut stream) {
                *byte ^= mask;
            }
            signature.update(bytes);
        };
        content(&mut Encrypting { out, cipher })?;
        out.write_all(&signature.sign().as_ref()[..SIGNATURE])
    }
}

/// AES in counter mode, with a little-endian counter from 1.
fn key_stream(key: &[u8]) -> impl Iterator<Item = u8> + use<> {
    fn with<Cipher: BlockEncrypt<BlockSize = aes::cipher::consts::U16> + KeyInit + 'static>(
        key: &[u8],
    ) -> Box<dyn Fn(&mut Block)> {
        let cipher = Cipher::new(key.into());
        Box::new(move |block| cipher.encrypt_block(block))
    }
    let encrypt = match key.len() {
        16 => with::<Aes128>(key),
        24 => with::<Aes192>(key),
        _ => with::<Aes256>(key),
    };
    (1u128..).flat_map(move |counter| {
        let mut block = Block::from(counter.to_le_bytes());
        encrypt(&mut block);
        <[u8; 16]>::from(block)
    })
}

/// The state of PKWARE's cipher, as section 6.1 of its APPNOTE has it.
struct ClassicKeys([u32; 3]);

impl ClassicKeys {
    fn new(password: &str) -> Self {
        let mut keys = Self([0x1234_5678, 0x2345_6789, 0x3456_7890]);
        for byte in password.bytes() {
            keys.update(byte);
        }
        keys
    }

    fn update(&mut self, byte: u8) {
        let [first, second, third] = &mut self.0;
        *first = crc32_step(*first, byte);
        *second = second.wrapping_add(*first & 0xff).wrapping_mul(134_775_813).wrapping_add(1);
        *third = crc32_step(*third, (*second >> 24) as u8);
    }

    fn encrypt(&mut self, bytes: &mut [u8]) {
        for byte in bytes {
            let low = self.0[2] & 0xffff | 2;
            self.update(*byte);
            *byte ^= ((low * (low ^ 1)) >> 8) as u8;
        }
    }
}

/// Feeds one byte to a CRC-32, without the inversions at its start and end.
fn crc32_step(state: u32, byte: u8) -> u32 {
    const POLYNOMIAL: u32 = 0xedb8_8320;
    let mut state = state ^ u32::from(byte);
    for _ in 0..8 {
        state = state >> 1 ^ (POLYNOMIAL * (state & 1));
    }
    state
}

struct Encrypting<'a, Cipher> {
    out: &'a mut dyn Write,
    cipher: Cipher,
}

impl<Cipher: FnMut(&mut [u8])> Write for Encrypting<'_, Cipher> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut bytes = bytes.to_vec();
        (self.cipher)(&mut bytes);
        self.out.write_all(&bytes)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

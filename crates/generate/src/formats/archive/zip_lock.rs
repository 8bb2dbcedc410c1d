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

const CLASSIC_HEADER: usize = 12;
const AES_METHOD: u16 = 99;
const AES_ROUNDS: NonZeroU32 = NonZeroU32::MIN.saturating_add(999);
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
        self.key_bytes.map_or(CLASSIC_HEADER, |key| key / 2 + PASSWORD_CHECK + SIGNATURE) as u64
    }

    /// What a member takes more in the archive. The extra field is in both of its headers.
    pub(super) fn added_to_entry(&self) -> u64 {
        self.added_to_content() + 2 * self.extra_field(0).len() as u64
    }

    pub(super) fn method(&self, compression: u16) -> u16 {
        self.key_bytes.map_or(compression, |_| AES_METHOD)
    }

    /// For AES: the scheme AE-1, the key's strength, and the real method.
    pub(super) fn extra_field(&self, compression: u16) -> Vec<u8> {
        let field = |key: usize| {
            [&b"\x01\x99\x07\0\x01\0AE"[..], &[(key / 8 - 1) as u8], &compression.to_le_bytes()].concat()
        };
        self.key_bytes.map(field).unwrap_or_default()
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
            // By the last byte a reader tells a wrong password.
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
            bytes.iter_mut().zip(&mut stream).for_each(|(byte, mask)| *byte ^= mask);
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
        password.bytes().for_each(|byte| keys.update(byte));
        keys
    }

    fn update(&mut self, byte: u8) {
        let crc = |state: u32, byte: u8| {
            (0..8).fold(state ^ u32::from(byte), |state, _| state >> 1 ^ (0xedb8_8320 * (state & 1)))
        };
        let [first, second, third] = &mut self.0;
        *first = crc(*first, byte);
        *second = second.wrapping_add(*first & 0xff).wrapping_mul(134_775_813).wrapping_add(1);
        *third = crc(*third, (*second >> 24) as u8);
    }

    fn encrypt(&mut self, bytes: &mut [u8]) {
        for byte in bytes {
            let low = self.0[2] & 0xffff | 2;
            self.update(*byte);
            *byte ^= ((low * (low ^ 1)) >> 8) as u8;
        }
    }
}

struct Encrypting<'a, Cipher> {
    out: &'a mut dyn Write,
    cipher: Cipher,
}

impl<Cipher: FnMut(&mut [u8])> Write for Encrypting<'_, Cipher> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut bytes = bytes.to_vec();
        (self.cipher)(&mut bytes);
        self.out.write_all(&bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

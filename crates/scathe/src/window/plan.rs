//! What running an evidence folder again would do. The folder may come from anyone.

use scathe_engine::report::escape;
use scathe_evidence::check::{self, Validator};
use scathe_evidence::{Folder, JobKind, Reader, Result, Tuning, audit, durability, mutate};

#[derive(Default)]
pub struct Conduct {
    /// The programs that it starts, or the address that it uploads to, as escaped text.
    pub programs: Vec<String>,
    /// Whether it was planned without `--no-confine`.
    pub confined: bool,
}

pub fn conduct(folder: &Folder) -> Result<Conduct> {
    let running = |readers: &[Option<Reader>], tuning: Tuning| Conduct {
        programs: readers.iter().flatten().map(|reader| escape::line(reader.command_line())).collect(),
        confined: tuning.confine,
    };
    Ok(match JobKind::of(folder)? {
        JobKind::Audit => {
            let audit::Spec { reader, decoder, against, tuning, .. } = folder.spec()?;
            let others = against.into_iter().map(Some);
            running(&[Some(reader), decoder].into_iter().chain(others).collect::<Vec<_>>(), tuning)
        }
        JobKind::Durability => {
            let durability::Spec { writer, read, tuning, .. } = folder.spec()?;
            running(&[Some(writer), read], tuning)
        }
        JobKind::Mutate => {
            let mutate::Spec { reader, tuning, .. } = folder.spec()?;
            running(&[reader], tuning)
        }
        JobKind::Check => match folder.spec::<check::Spec>()?.validator {
            Validator::Program { reader, tuning, .. } => running(&[Some(reader)], tuning),
            Validator::Endpoint(endpoint) => {
                Conduct { programs: vec![escape::line(endpoint.url)], confined: true }
            }
        },
    })
}

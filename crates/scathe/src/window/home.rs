//! The folder that the window was started in, which is the only place that it writes to.

use std::io;
use std::path::{Component, Path, PathBuf};

use scathe_text::Escaped;

use super::reply::Refusal;

pub struct Home(PathBuf);

impl Home {
    pub fn current() -> io::Result<Self> {
        Path::new(".").canonicalize().map(Self)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Where a path really leads, if writing there stays under this folder.
    pub fn confine(&self, path: &Path) -> Result<PathBuf, Refusal> {
        if path.starts_with("~") {
            let remedy = "write the whole path, since `~` would become a folder of that name";
            return Err(Refusal::invalid(format!("cannot use {}; {remedy}", path.escaped())));
        }
        // Commands also write beside a file that they are given, and a link's neighbours are not its target's.
        let beside = || path.parent().and_then(|parent| self.follow(parent)).is_some();
        self.follow(path).filter(|real| real.is_dir() || beside()).ok_or_else(|| {
            Refusal::forbidden(format!(
                "{} leads outside {}, and the window works only under that folder; choose a place in it",
                path.escaped(),
                self.0.escaped()
            ))
        })
    }

    /// Walks as the kernel would while the missing folders are made, since `a/../b` makes `a` on its way.
    fn follow(&self, path: &Path) -> Option<PathBuf> {
        let mut real = self.0.clone();
        for component in path.components() {
            if component == Component::ParentDir {
                real.pop();
                continue;
            }
            real.push(component);
            if real.symlink_metadata().is_ok() {
                real = real.canonicalize().ok()?;
            } else if !real.starts_with(&self.0) {
                return None;
            }
        }
        real.starts_with(&self.0).then_some(real)
    }
}

//! Where a path leads, even if nothing is there yet.

use std::path::{Component, Path, PathBuf};

/// Linux gives up after as many.
const MOST_LINKS: usize = 40;

/// An absolute path without `..` and without links. A link to a file that does not exist is followed too.
pub fn resolved(path: &Path) -> PathBuf {
    let mut real = std::env::current_dir().unwrap_or_default();
    let mut links = MOST_LINKS;
    follow(path, &mut real, &mut links);
    real
}

fn follow(path: &Path, real: &mut PathBuf, links_left: &mut usize) {
    for part in path.components() {
        match part {
            Component::CurDir => continue,
            Component::ParentDir => drop(real.pop()),
            _ => real.push(part),
        }
        if *links_left > 0
            && let Ok(text) = real.read_link()
        {
            *links_left -= 1;
            real.pop();
            follow(&text, real, links_left);
        }
    }
}

/// Returns the relative path that leads from one resolved folder to another.
pub fn way_between(from: &Path, to: &Path) -> PathBuf {
    let shared = from.components().zip(to.components()).take_while(|(one, other)| one == other).count();
    let up = from.components().skip(shared).map(|_| Component::ParentDir);
    up.chain(to.components().skip(shared)).collect()
}

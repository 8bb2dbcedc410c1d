//! Holds a whole file while its damaged view streams out.

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use scathe_damage::{FileSource, Source};

use crate::Error;
use crate::formats::Plan;

/// The largest file that is held in memory.
pub(crate) const IN_MEMORY: u64 = 4 << 20;

/// The folder for temporary copies of large files, and the flag that interrupts writing them.
#[derive(Clone, Debug)]
pub(crate) struct Scratch {
    /// On the output's disk, since the system's temporary folder may be memory.
    pub folder: Arc<PathBuf>,
    pub stop: Arc<AtomicBool>,
}

impl Default for Scratch {
    fn default() -> Self {
        Self { folder: std::env::temp_dir().into(), stop: Arc::default() }
    }
}

impl Scratch {
    pub fn spool(&self, plan: &Plan) -> Result<Box<dyn Source>, Error> {
        let spool = || -> io::Result<Box<dyn Source>> {
            if plan.size() <= IN_MEMORY {
                let mut bytes = Vec::with_capacity(plan.size() as usize);
                plan.write_to(&mut self.watched(&mut bytes, &drop))?;
                return Ok(Box::new(bytes));
            }
            let mut file = tempfile::tempfile_in(&*self.folder)?;
            plan.write_to(&mut self.watched(&mut file, &drop))?;
            Ok(Box::new(FileSource::new(file)?))
        };
        spool().map_err(Error::writing(&self.folder))
    }

    /// A writer that reports its bytes to `progress`, and fails with [`Error::Stopped`] once `stop` is set.
    pub fn watched<'a>(&'a self, out: &'a mut dyn Write, progress: &'a dyn Fn(u64)) -> impl Write {
        Watched { out, stop: &self.stop, progress }
    }
}

struct Watched<'a> {
    out: &'a mut dyn Write,
    stop: &'a AtomicBool,
    progress: &'a dyn Fn(u64),
}

impl Write for Watched<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.stop.load(Ordering::Relaxed) {
            return Err(io::Error::other(Error::Stopped));
        }
        let taken = self.out.write(bytes)?;
        (self.progress)(taken as u64);
        Ok(taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

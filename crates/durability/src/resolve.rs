//! Turns what the tracer saw, by path, into a record by node. A power cut can part a file from its name.

use std::path::{Path, PathBuf};

use scathe_evidence::Text;
use scathe_evidence::durability::{Call, Commit, Name, Node, Op, Record};
use scathe_process::Event;

use crate::disk::Disk;
use crate::model::changes_disk;

/// A record that is being made.
pub struct Resolver {
    disk: Disk,
    top: Text,
    pub calls: Vec<Call>,
    /// The files in the folder that the writer mapped.
    pub mapped: Vec<Text>,
    lines: u64,
}

impl Resolver {
    pub fn new(start: &Disk, top: &Text) -> Self {
        Self { disk: start.clone(), top: top.clone(), calls: Vec::new(), mapped: Vec::new(), lines: 0 }
    }

    /// A call on something unknown is left out. If that matters, the record will not give the real folder.
    pub fn add(&mut self, event: &Event) {
        if let Some((path, op)) = self.resolve(event) {
            self.disk.apply(&op);
            self.calls.push(Call { path, op });
        }
    }

    fn resolve(&mut self, event: &Event) -> Option<(Text, Op)> {
        let (path, op) = match event {
            // The tracer sees a call before the kernel does, so two threads may both seem to make one file.
            Event::Make(path, _) if self.find(path).is_some() => return None,
            Event::Make(path, kind) => {
                (path, Op::Make { at: self.name(path)?, node: self.disk.next_node(), kind: kind.clone() })
            }
            Event::Link(from, to) => (to, Op::Link { at: self.name(to)?, node: self.find(from)? }),
            Event::Remove(path) => (path, Op::Remove { at: self.name(path)?, node: self.find(path)? }),
            // Between two names of one file, a rename does nothing.
            Event::Rename(from, to) if self.find(from) == self.find(to) => return None,
            Event::Rename(from, to) | Event::Exchange(from, to) => {
                let exchanges = matches!(event, Event::Exchange(..));
                let path = self.shown(to);
                (
                    from,
                    Op::Rename {
                        from: self.name(from)?,
                        to: self.name(to)?,
                        path,
                        node: self.find(from)?,
                        replaced: self.find(to),
                        exchanges,
                    },
                )
            }
            &Event::Write { ref path, offset, len, from } if offset + len <= Record::LONGEST_FILE => {
                (path, Op::Write { node: self.find(path)?, offset, len, from })
            }
            &Event::Truncate(ref path, len @ ..=Record::LONGEST_FILE) => {
                (path, Op::Truncate { node: self.find(path)?, len })
            }
            Event::Sync(path) => (path, Op::Sync { node: self.find(path)? }),
            Event::Close(path) => (path, Op::Close { node: self.find(path)? }),
            Event::SyncAll => return Some((Text::default(), Op::SyncAll)),
            Event::Print(lines) => {
                self.lines += lines;
                return Some((Text::default(), Op::Print { lines: self.lines }));
            }
            Event::Map(path) => {
                let own = Text::from(path.as_path().strip_prefix(self.top.as_path()).ok()?);
                if !self.mapped.contains(&own) {
                    self.mapped.push(own);
                }
                return None;
            }
            _ => return None,
        };
        Some((self.shown(path), op))
    }

    fn find(&self, path: &Text) -> Option<Node> {
        self.disk.find(path.as_path())
    }

    fn name(&self, path: &Text) -> Option<Name> {
        let path = path.as_path();
        Some(Name { folder: self.disk.find(path.parent()?)?, name: path.file_name()?.into() })
    }

    /// Turns a path from the working folder into one from the folder under test, as people read it.
    fn shown(&self, path: &Text) -> Text {
        match path.as_path().strip_prefix(self.top.as_path()) {
            Ok(own) if own.as_os_str().is_empty() => ".".into(),
            Ok(own) => own.into(),
            Err(_) => Text::from(
                &Path::new("..").components().chain(path.as_path().components()).collect::<PathBuf>(),
            ),
        }
    }
}

/// Lists the acceptable states: the start, each printed line that follows a change, and the end.
pub fn commits(calls: &[Call]) -> Vec<Commit> {
    let mut commits = vec![Commit { at: 0, lines: 0 }];
    let mut has_changed = false;
    for (at, call) in (0..).zip(calls) {
        match call.op {
            Op::Print { lines } if std::mem::take(&mut has_changed) => commits.push(Commit { at, lines }),
            ref op => has_changed |= changes_disk(op),
        }
    }
    commits.push(Commit { at: calls.len() as u32, lines: 0 });
    commits
}

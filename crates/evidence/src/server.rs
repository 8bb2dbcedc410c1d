//! A server that is started on each copy of a folder.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Reader;

/// What `--serve` and `--ready` say.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Server {
    /// The server.
    pub serve: Reader,
    /// What succeeds once it may be asked.
    pub ready: Option<Reader>,
    /// How long it is given to load its data, once it listens. It is 0 unless it was seen to answer too early.
    pub loading_ms: u64,
}

impl Server {
    /// Its programs.
    pub fn programs(self) -> impl Iterator<Item = Reader> {
        [self.serve].into_iter().chain(self.ready)
    }
}

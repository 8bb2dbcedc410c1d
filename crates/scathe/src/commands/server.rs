//! The flags that start a server on each copy of a folder.

use scathe_engine::server::ServerOptions;
use scathe_text::Flag;

use super::audit::split_command;
use crate::failure::Failure;

#[derive(clap::Args)]
pub struct ServerArgs {
    /// Start this server on each copy. The other commands are then its clients, and `{port}` is a free port
    #[arg(long, value_name = "'CMD {} {port}'", help_heading = "Testing a server")]
    pub serve: Option<String>,

    /// Succeeds once the server may be asked [default: once it listens and is idle]
    #[arg(long, value_name = "'CMD {port}'", requires = "serve", help_heading = "Testing a server")]
    ready: Option<String>,
}

impl ServerArgs {
    pub fn options(&self) -> Result<Option<ServerOptions>, Failure> {
        let Some(serve) = &self.serve else { return Ok(None) };
        let ready = self.ready.as_deref().map(|ready| split_command(Flag::Ready, ready)).transpose()?;
        Ok(Some(ServerOptions { serve: split_command(Flag::Serve, serve)?, ready }))
    }
}

//! `scathe window`.

use scathe_text::Escaped;

use crate::failure::Outcome;
use crate::window::{self, Window};
use crate::{interrupt, terminal};

#[derive(clap::Args)]
pub struct Args {
    /// The port on 127.0.0.1 [default: any free one]
    #[arg(long, value_name = "N")]
    port: Option<u16>,

    /// Print the address, and leave the browser alone
    #[arg(long)]
    no_open: bool,
}

pub fn run(args: Args, definition: clap::Command) -> Outcome {
    let stop = interrupt::watch()?;
    let window = Window::open(args.port.unwrap_or(0), definition)?;
    terminal::print(format_args!("{}\n", window.address()))?;
    terminal::say(format_args!(
        "The window writes only under {}. Ctrl-C closes it.\n\
         Keep the address to yourself: whoever has it can run programs as you.",
        window.folder().escaped()
    ));
    if !args.no_open {
        window::browser::open(window.one_time_address());
    }
    window.serve(&stop)?;
    Ok(interrupt::exit())
}

//! Makes any executable that links this crate able to serve as the supervisor, so that a program which uses
//! scathe as a library needs no installed binary.
#![expect(unsafe_code, reason = "only a link section can run code before `main`")]

use super::{SUPERVISOR_COMMAND, supervise};

// SAFETY: glibc calls each entry of this section once, on the only thread, after the standard library's own.
#[unsafe(link_section = ".init_array")]
#[used]
static BEFORE_MAIN: extern "C" fn() = supervise_if_asked;

extern "C" fn supervise_if_asked() {
    if std::env::args_os().nth(1).is_some_and(|command| command == SUPERVISOR_COMMAND) {
        std::process::exit(supervise().is_err().into());
    }
}

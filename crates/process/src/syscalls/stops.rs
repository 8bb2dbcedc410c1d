//! When the seccomp filter must stop a call. Each stop costs two task switches, so it stops as few as it can.

use libc::{O_CREAT, O_RDWR, O_TRUNC, O_WRONLY, c_long};
use serde::{Deserialize, Serialize};

use super::action::{Action, Argument, Flags};
use super::table;
use crate::sent_signals::SENT_SIGNALS;

/// The flags with which `open` can change a file.
pub const OPEN_FOR_WRITING: i32 = O_WRONLY | O_RDWR | O_CREAT | O_TRUNC;

/// The supervisor kills after every case, and must not wait for its own listener. So it passes this number as a
/// third argument, which the filter sees and `kill` ignores.
pub const OWN_MARK: u32 = 0x5CA7_4E00;

/// Which calls a filter stops. `Changes` includes the signals, and `Data` and `Writes` include both.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Scope {
    /// The signals that a program sends.
    Signals,
    /// Each call that opens a file for writing, or changes a name or an attribute.
    Changes,
    /// For a reader whose calls are to fail: each call that opens or looks up a file, lists a folder, moves data or syncs.
    Data,
    /// For a writer that is recorded: each call that can change what is on the disk, or that sends a message.
    Writes,
    /// Only the calls that wait for the disk.
    Syncs,
}

/// One rule of the filter. The first rule that decides about a call counts, and with none the call goes on.
pub struct Rule {
    pub number: c_long,
    pub when: When,
}

/// Which uses of a call are stopped. A filter cannot follow pointers, so it goes by the value of one argument.
#[derive(Clone, Copy)]
pub enum When {
    Always,
    /// Exactly if one of the bits is set.
    AnyOf {
        argument: Argument,
        bits: u32,
    },
    /// Exactly if none of the bits is set.
    NoneOf {
        argument: Argument,
        bits: u32,
    },
    /// With these values. With any other, later rules decide.
    OneOf {
        argument: Argument,
        values: &'static [u32],
    },
    /// Never with this value. With any other, later rules decide.
    NeverWith {
        argument: Argument,
        value: u32,
    },
}

/// Returns the rules that stop the calls in a scope.
pub fn rules(scope: Scope) -> Vec<Rule> {
    let mut rules = Vec::new();
    for entry in table::entries() {
        if !includes(scope, entry.action) {
            continue;
        }
        let number = entry.number;
        if let Action::SendSignal { unused: Some(argument), .. } = entry.action {
            rules.push(Rule { number, when: When::NeverWith { argument, value: OWN_MARK } });
        }
        let when = match entry.requests {
            Some((argument, values)) => When::OneOf { argument, values },
            None => condition(entry.action, scope),
        };
        rules.push(Rule { number, when });
    }
    rules
}

fn includes(scope: Scope, action: Action) -> bool {
    use Action::*;
    if scope == Scope::Syncs {
        return matches!(action, Sync { .. } | SyncAll { .. });
    }
    match action {
        SendSignal { .. } => true,
        Open { .. }
        | Truncate { .. }
        | MakeFolder { .. }
        | MakeNode(_)
        | MakeLink { .. }
        | Link { .. }
        | Remove { .. }
        | Rename { .. }
        | SetMode(_)
        | SetAttributes(_)
        | Bind { .. } => scope != Scope::Signals,
        Write { .. }
        | Forward { .. }
        | Map { .. }
        | ShareBlocks { .. }
        | SetLength { .. }
        | Allocate { .. }
        | Sync { .. }
        | Close { .. }
        | SetUpIoUring { .. }
        | EnterIoUring { .. }
        | Submit { .. } => matches!(scope, Scope::Data | Scope::Writes),
        Read { .. } | ListFolder { .. } | Stat { path: Some(_), .. } | CheckAccess(_) => scope == Scope::Data,
        Protect { .. } | SyncMap { .. } | SyncAll { .. } | Send { .. } | Exit => scope == Scope::Writes,
        Stat { path: None, .. }
        | Visit(_)
        | Execute(_)
        | StartTask(_)
        | SetTimer
        | TellTime { .. }
        | Other => false,
    }
}

/// Returns the uses of an action that matter in a scope which includes it.
fn condition(action: Action, scope: Scope) -> When {
    match action {
        Action::SendSignal { signal, .. } => When::OneOf { argument: signal, values: SENT_SIGNALS },
        Action::Open { flags: Flags::In(argument), .. } if scope != Scope::Data => {
            When::AnyOf { argument, bits: OPEN_FOR_WRITING as u32 }
        }
        Action::Protect { protection, .. } => {
            When::AnyOf { argument: protection, bits: libc::PROT_WRITE as u32 }
        }
        Action::Map { flags, .. } if scope == Scope::Writes => {
            When::AnyOf { argument: flags, bits: libc::MAP_SHARED as u32 }
        }
        Action::Map { flags, .. } => When::NoneOf { argument: flags, bits: libc::MAP_ANONYMOUS as u32 },
        _ => When::Always,
    }
}

//! What to do about each doubt: in a report, where it cost cases their answer, and in the error of a control.

use scathe_evidence::Doubt;
use scathe_text::{Flag, Message, ask, message};

/// What happened to `program`, as a sentence that follows a number of cases, and then the remedy.
pub fn explain(doubt: Doubt, program: &str) -> Message {
    match doubt {
        Doubt::OriginalWrite => message! {
            "the {program} tried to change your original, and not its copy, and scathe stopped it. Have it "
            "use only the path that it is given."
        },
        Doubt::Killed => message! {
            "the {program} was killed from outside, as the kernel does when memory runs out. Lower "
            (Flag::Jobs) " or " (Flag::Memory) ", and run it again."
        },
        Doubt::Starved => message! {
            "the {program} waited for a core for most of its time. Lower " (Flag::Jobs) ", or run it when "
            "the machine is less busy."
        },
        Doubt::OutputLimit => message! {
            "the {program} reached scathe's limit on output. Raise " (Flag::OutputLimit)
            " to hear its own answer."
        },
        Doubt::MemoryLimit => message! {
            "the {program} reached scathe's limit on memory. Raise " (Flag::Memory) " to hear its own answer."
        },
        Doubt::MissingProgram => message! {
            "the {program} needed a program or a module that it could not start. Install that, or put it on "
            "PATH."
        },
        Doubt::BlockedWrite => message! {
            "confinement stopped the {program} from writing outside its scratch folder. If that was in its "
            "home, " (ask("pass", Flag::Home.placeholder("DIR"))) ". Otherwise, if you trust it with damaged input, "
            (ask("pass", Flag::NoConfine)) "."
        },
        Doubt::Unsteady => message! {
            "the outcome did not repeat, so the {program} is unsteady. Make it repeatable, and run it again."
        },
        Doubt::MappedFile => message! {
            "the {program} mapped the file into memory or cloned it, so there was no call to fail. Turn that off if it "
            "has a setting for it, or leave those faults out with " (Flag::Kinds) "."
        },
        Doubt::IoUring | Doubt::IoSubmit => message! {
            "the {program} used " (doubt.name()) ", where no call can be failed or recorded. Give it a setting that "
            "does without."
        },
        Doubt::TimedOut => message! {
            "the {program}, or a child of its, did not end after a call had failed. It may wait for ever, which "
            ["scathe replay"] " shows again. If it is only slow, raise " (Flag::Timeout) "."
        },
        Doubt::Unreadable => message! {
            "the {program} returned something that scathe could not read in full. Have it turn its result into "
            "plain data, and raise an error if it cannot."
        },
        Doubt::Retrying => message! {
            "the {program} said that it was trying again when its time ended. Give it time to give up, with "
            (Flag::Timeout) ". A run that lasts longer is then a hang."
        },
        Doubt::SideFile => message! {
            "the {program} reported success after a failed call, and a file that it writes beside its input was "
            "missing or changed. If that file is a result, " (ask("pass", Flag::OutputFile.placeholder("NAME")))
            " to judge it. If it does not matter, " (ask("pass", Flag::PartialOutput)) "."
        },
        Doubt::ValueReturns => message! {
            "the {program} acknowledged an update after a failed call, and an older value was on the disk. That is a "
            "loss, unless it had gone on to a later update with the same value. Give each update a value of its own."
        },
        Doubt::StillAsking => message! {
            "the {program} was still asking the server again when its time ended, which is no hang. Raise "
            (Flag::Timeout) ", or give it fewer tries, to hear its own answer."
        },
        _ => message! {
            "the {program} ran out of processes or open files. Lower " (Flag::Jobs) ", or raise "
            ["ulimit -u"] " and " ["ulimit -n"] "."
        },
    }
}

/// What to do about a doubt that kept a program from passing its control, as a clause.
pub fn remedy(doubt: Doubt) -> Message {
    match doubt {
        Doubt::OriginalWrite => message! {
            "it tried to change your original, and not its copy; have it use only the path that it is given, "
            "and look for the original's path in its arguments and settings"
        },
        Doubt::Killed => message! {
            "it was killed from outside, perhaps by the kernel for memory; lower " (Flag::Jobs)
            ", or free some memory"
        },
        Doubt::Starved => message! {
            "it waited for a core for most of its time; lower " (Flag::Jobs) ", or run it when the machine "
            "is less busy"
        },
        Doubt::OutputLimit => message! { "it reached the limit on file size; raise " (Flag::OutputLimit) },
        Doubt::MemoryLimit => message! { "it reached the limit on memory; raise " (Flag::Memory) },
        Doubt::MissingProgram => message! {
            "it needs a program or a module that is missing; install that, or put it on PATH"
        },
        Doubt::BlockedWrite => message! {
            "it may write only to its scratch folder: " (ask("pass", Flag::Home.placeholder("DIR"))) " if it needs a "
            "home, write to {{out}}, or " (ask("pass", Flag::NoConfine))
        },
        _ => message! {
            "it ran out of processes or open files; lower " (Flag::Jobs) ", or raise " ["ulimit -u"] " and "
            ["ulimit -n"]
        },
    }
}

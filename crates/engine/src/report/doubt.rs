//! Why answers were not counted, and the flag that helps.

use scathe_evidence::Doubt;

/// What happened to `program`, as a sentence that follows a number of cases, and then the remedy.
pub fn explain(doubt: Doubt, program: &str) -> String {
    match doubt {
        Doubt::OriginalWrite => format!(
            "the {program} tried to change your original, and not its copy, and scathe stopped it. Have it use only the \
             path that it is given."
        ),
        Doubt::Killed => format!(
            "the {program} was killed from outside, as the kernel does when memory runs out. Lower `--jobs` or \
             `--memory`, and run it again."
        ),
        Doubt::Starved => format!(
            "the {program} waited for a core for most of its time. Lower `--jobs`, or run it when the machine is less busy."
        ),
        Doubt::OutputLimit => {
            format!(
                "the {program} reached scathe's limit on output. Raise `--output-limit` to hear its own answer."
            )
        }
        Doubt::MemoryLimit => {
            format!(
                "the {program} reached scathe's limit on memory. Raise `--memory` to hear its own answer."
            )
        }
        Doubt::MissingProgram => format!(
            "the {program} needed a program or a module that it could not start. Install that, or put it on PATH."
        ),
        Doubt::BlockedWrite => format!(
            "confinement stopped the {program} from writing outside its scratch folder. If you trust it with damaged \
             input, pass `--no-confine`."
        ),
        Doubt::Unsteady => format!(
            "the outcome did not repeat, so the {program} is unsteady. Make it repeatable, and run it again."
        ),
        Doubt::MappedFile => format!(
            "the {program} mapped the file into memory, so there was no call to fail. Turn that off if it has a \
             setting for it, or leave those faults out with `--kinds`."
        ),
        Doubt::IoUring => format!(
            "the {program} needs io_uring, where no call can be made to fail. Give it a setting that does without."
        ),
        _ => format!(
            "the {program} ran out of processes or open files. Lower `--jobs`, or raise `ulimit -u` and `ulimit -n`."
        ),
    }
}

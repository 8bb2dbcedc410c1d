//! The limits of a case: those that the user set, and for the rest, multiples of what the control needed.

use std::time::Duration;

use scathe_evidence::{Limits, Memory, Tuning};
use scathe_process::{Answer, Obstacle};

const MIB: u64 = 1 << 20;
const GIB: u64 = 1 << 30;

/// What the judged program needed for undamaged input.
#[derive(Clone, Debug, Default)]
pub struct Needs {
    /// What stood in its way, and did not stop it.
    pub obstacles: Vec<Obstacle>,
    time: Duration,
    memory: u64,
    file_bytes: u64,
}

impl Needs {
    /// Takes in one run. `largest_file` covers its input and what it left in its folder.
    pub fn note(&mut self, answer: &Answer, largest_file: u64) {
        self.time = self.time.max(answer.elapsed);
        self.memory = self.memory.max(answer.peak_memory);
        self.file_bytes = self.file_bytes.max(largest_file).max(answer.output.len).max(answer.stderr.len);
    }

    /// Returns the limits of a case. The margins are wide, so that a slow moment does not pass for a hang.
    pub fn limits(&self, tuning: &Tuning) -> Limits {
        let seconds = (self.time * 20).as_secs().saturating_add(1).max(5);
        Limits {
            timeout_ms: tuning.timeout_ms.unwrap_or(seconds * 1000),
            memory: Memory::Resident(
                tuning.memory_bytes.unwrap_or((4 * self.memory).next_multiple_of(GIB).max(2 * GIB)),
            ),
            file_bytes: tuning.file_bytes.unwrap_or(4 * self.file_bytes + 16 * MIB),
        }
    }
}

/// The limits of the first control, when nothing is known but the size of the input.
pub fn first_limits(tuning: &Tuning, input_bytes: u64) -> Limits {
    let machine = rustix::system::sysinfo();
    let half_the_memory = u64::from(machine.mem_unit) * machine.totalram / 2;
    Limits {
        timeout_ms: tuning.timeout_ms.unwrap_or((60 + input_bytes / MIB) * 1000),
        memory: Memory::Resident(tuning.memory_bytes.unwrap_or(half_the_memory)),
        // Deflate expands by at most 1,032 times.
        file_bytes: tuning.file_bytes.unwrap_or(GIB + 1100 * input_bytes),
    }
}

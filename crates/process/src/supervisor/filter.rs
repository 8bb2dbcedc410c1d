//! Compiles the rules for stopping calls to classic BPF, which is what seccomp runs.

use std::mem::offset_of;

use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_JSET, BPF_K, BPF_LD, BPF_RET, BPF_W, seccomp_data, sock_filter};

use crate::syscalls::{Argument, Rule, When};

const ALLOW: sock_filter = instruction(BPF_RET | BPF_K, libc::SECCOMP_RET_ALLOW, 0, 0);

/// Returns a program that has one block for each rule, and skips it for any other call. `action` says whom the kernel
/// tells of a call that is stopped: a listener or a tracer.
pub fn compile(architecture: u32, rules: Vec<Rule>, action: u32) -> Vec<sock_filter> {
    let report = instruction(BPF_RET | BPF_K, action, 0, 0);
    // A 32-bit program has other numbers for its calls, and is let through.
    let skip_if_native = instruction(BPF_JMP | BPF_JEQ | BPF_K, architecture, 1, 0);
    let mut filter = vec![load(offset_of!(seccomp_data, arch)), skip_if_native, ALLOW];

    filter.push(load(offset_of!(seccomp_data, nr)));
    for Rule { number, when } in rules {
        let block = match when {
            When::Always => vec![report],
            When::AnyOf { argument, bits } => vec![load_argument(argument), if_any_of(bits), report, ALLOW],
            When::NoneOf { argument, bits } => vec![load_argument(argument), if_any_of(bits), ALLOW, report],
            When::OneOf { argument, values } => answer_for_values(argument, values, report),
            When::NeverWith { argument, value } => answer_for_values(argument, &[value], ALLOW),
        };
        filter.push(skip_unless_equal(number as u32, block.len() as u8));
        filter.extend(block);
    }
    filter.push(ALLOW);
    filter
}

/// Returns a block that gives `answer` for some values of an argument, and otherwise falls through to the next rule.
fn answer_for_values(argument: Argument, values: &[u32], answer: sock_filter) -> Vec<sock_filter> {
    let mut block = vec![load_argument(argument)];
    block.extend(values.iter().flat_map(|&value| [skip_unless_equal(value, 1), answer]));
    // BPF compares against one register, in which the next rule expects the call's number.
    block.push(load(offset_of!(seccomp_data, nr)));
    block
}

const fn instruction(code: u32, operand: u32, skipped_if_true: u8, skipped_if_false: u8) -> sock_filter {
    sock_filter { code: code as u16, jt: skipped_if_true, jf: skipped_if_false, k: operand }
}

fn load(offset: usize) -> sock_filter {
    instruction(BPF_LD | BPF_W | BPF_ABS, offset as u32, 0, 0)
}

/// BPF loads 32 bits at a time. The lower half comes first on the processors that we watch.
fn load_argument(argument: Argument) -> sock_filter {
    load(offset_of!(seccomp_data, args) + argument * size_of::<u64>())
}

fn skip_unless_equal(value: u32, skipped: u8) -> sock_filter {
    instruction(BPF_JMP | BPF_JEQ | BPF_K, value, 0, skipped)
}

/// Skips one instruction unless one of the bits is set.
fn if_any_of(bits: u32) -> sock_filter {
    instruction(BPF_JMP | BPF_JSET | BPF_K, bits, 0, 1)
}

//! A scheduler signals a job's processes one by one. Here the reader gets its signal well before the others.

use std::time::Duration;

use rustix::process::{Signal, kill_process};

use crate::gated::{Gated, rows};

const LAG: Duration = Duration::from_millis(100);

#[test]
fn a_reader_that_is_killed_ahead_of_its_job_is_no_crash() {
    let plan = Gated::prepare("run");
    plan.close(5);
    let run = plan.evaluate(plan.sandbox.scathe_command(), "--jobs 1");
    let [reader, supervisor] = plan.held(5);
    kill_process(reader, Signal::KILL).unwrap();
    std::thread::sleep(LAG);
    kill_process(supervisor, Signal::TERM).unwrap();
    assert_ne!(run.wait().code, Some(0));

    plan.open(5);
    plan.sandbox.scathe("evaluate run").exits(10);
    plan.assert_equals_a_single_run();
}

#[test]
fn a_reader_that_is_killed_alone_has_no_answer() {
    let plan = Gated::prepare("run");
    plan.close(5);
    let run = plan.evaluate(plan.sandbox.scathe_command(), "--jobs 1");
    kill_process(plan.held(5)[0], Signal::KILL).unwrap();
    run.wait().exits(10);
    assert_eq!(rows(&plan.sandbox, "run")[5]["outcome"], "no_answer");
}

#[test]
fn a_reader_that_answers_sigterm_with_success_is_no_silent_error() {
    let plan = Gated::prepare("run");
    plan.sandbox.write("gates/catch", "");
    plan.close(4);
    let run = plan.evaluate(plan.sandbox.scathe_command(), "--jobs 1");
    let [reader, supervisor] = plan.held(4);
    kill_process(supervisor, Signal::CONT).unwrap();
    kill_process(reader, Signal::TERM).unwrap();
    // The shell runs its trap only when its `sleep` is over.
    std::thread::sleep(4 * LAG);
    kill_process(supervisor, Signal::TERM).unwrap();
    assert_ne!(run.wait().code, Some(0));

    plan.open(4);
    plan.sandbox.scathe("evaluate run").exits(10);
    plan.assert_equals_a_single_run();
}

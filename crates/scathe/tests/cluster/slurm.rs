//! `evaluate --slurm`. Each test starts a Slurm of its own, whose arrays hold at most three tasks.

use std::process::Command;
use std::time::Duration;

use rustix::process::Signal;

use crate::gated::{Gated, Running, wait_until};
use crate::harness::Ran;
use crate::one_node::Slurm;

/// The id of the job that was submitted for `what`.
#[track_caller]
fn submitted(run: &mut Running, what: &str) -> String {
    let line = run.line_with(&format!(": {what}\n"));
    line.strip_prefix("Submitted job ").unwrap().split(':').next().unwrap().into()
}

/// scathe, with a script in place of one of Slurm's commands. In it, `$real` is that command.
fn scathe_with_wrapper(slurm: &Slurm, plan: &Gated, program: &str, script: &str) -> Command {
    let real = plan.sandbox.sh(&format!("command -v {program}")).exits(0).stdout;
    plan.sandbox.write("wrapper", format!("#!/bin/sh\nreal={real}{script}\n"));
    // Through a shell, since a file that this process has open for writing cannot be executed.
    plan.sandbox.sh(&format!("mkdir -p bin; cp wrapper bin/{program}; chmod +x bin/{program}")).exits(0);
    let mut scathe = slurm.scathe(&plan.sandbox);
    scathe.env("PATH", format!("{}:{}", plan.sandbox.path("bin").display(), std::env::var("PATH").unwrap()));
    scathe
}

#[test]
fn arrays_and_their_merge_give_the_rows_of_a_single_run() {
    let dir = "it's a \"run\" $(touch pwned) `touch pwned` %j \\ \n#SBATCH --hold";
    let slurm = Slurm::start();
    let plan = Gated::prepare(dir);
    let mut scathe = slurm.scathe(&plan.sandbox);
    scathe.envs([("SQUEUE_PARTITION", "main"), ("SBATCH_ARRAY_INX", "0-1"), ("SBATCH_WAIT", "1")]);
    let options =
        "--slurm 4 --jobs 2 --partition other --account lab --time 7 --sbatch-arg --comment=hello --json";
    let mut run = plan.evaluate(scathe, options);
    let jobs = ["shard 1-3 of 4", "shard 4 of 4", "merge"].map(|what| submitted(&mut run, what));
    let ran = run.wait().exits(10).says("will run this reader: sh reader.sh {}").says("of 4 shards done");

    assert_eq!(ran.json()["counts"]["off"]["silent_error"], 16);
    plan.assert_equals_a_single_run();
    assert!(!plan.sandbox.path("pwned").exists());
    assert_eq!(slurm.field(&jobs[0], 'C'), "2\n2\n2");
    for job in &jobs[1..] {
        let fields = ['P', 'a', 'l', 'k', 'T'].map(|letter| slurm.field(job, letter));
        assert_eq!(fields, ["other", "lab", "7:00", "hello", "COMPLETED"]);
    }
    let again = plan.evaluate(slurm.scathe(&plan.sandbox), "--slurm 4").wait().exits(10);
    assert!(!again.stderr.contains("Submitted"), "{again:?}");
}

#[test]
fn only_a_task_that_was_killed_midway_is_submitted_again() {
    let slurm = Slurm::start();
    let plan = Gated::prepare("run");
    plan.close(12);
    let mut run = plan.evaluate(slurm.scathe(&plan.sandbox), "--slurm 3");
    let array = submitted(&mut run, "shard 1-3 of 3");
    plan.held(12);
    run.line_with("2 of 3 shards done, 1 running");
    slurm.run(&format!("scancel --full --signal=KILL {array}_2"));
    let ran = run.wait().exits(8).says("1 of 3 shards did not finish").says("shard 2/3 ended as");
    ran.says("run/slurm/2-of-3.log").says("To go on: scathe evaluate run --slurm 3");
    assert!(!plan.has("seal.json"));

    plan.open(12);
    // Shard 2 begins with case 8, which it recorded. If it ran that again, it would never end.
    plan.close(8);
    plan.evaluate(slurm.scathe(&plan.sandbox), "--slurm 4").wait().exits(2).says("use --slurm 3");
    plan.evaluate(slurm.scathe(&plan.sandbox), "--slurm 3").wait().exits(10).says(": shard 2 of 3");
    plan.open(8);
    plan.assert_equals_a_single_run();
}

#[test]
fn a_requeued_task_goes_on_and_the_merge_waits_for_it() {
    let slurm = Slurm::start();
    let plan = Gated::prepare("run");
    plan.close(5);
    let mut run = plan.evaluate(slurm.scathe(&plan.sandbox), "--slurm 2");
    let task = submitted(&mut run, "shard 1-2 of 2") + "_1";
    plan.held(5);
    slurm.run(&format!("scontrol requeue {task}"));
    run.line_with("1 of 2 shards done, 1 pending (BeginTime)");
    plan.open(5);
    // Slurm keeps a requeued job waiting for two minutes.
    slurm.run(&format!("scontrol update JobId={task} StartTime=now"));
    run.wait().exits(10);
    plan.assert_equals_a_single_run();
}

#[test]
fn a_suspended_task_records_no_hang() {
    let slurm = Slurm::start();
    let plan = Gated::prepare_with("run", "8s");
    plan.close(5);
    let mut run = plan.evaluate(slurm.scathe(&plan.sandbox), "--slurm 1");
    let task = submitted(&mut run, "shard 1 of 1") + "_1";
    plan.held(5);
    slurm.run(&format!("scontrol suspend {task}"));
    run.line_with("1 suspended");
    std::thread::sleep(Duration::from_secs(13));
    slurm.run(&format!("scontrol resume {task}"));
    std::thread::sleep(Duration::from_millis(500));
    plan.open(5);
    run.wait().exits(10);
    plan.assert_equals_a_single_run();
}

#[test]
fn the_bar_counts_the_cases_of_shards_that_still_run() {
    let slurm = Slurm::start();
    let plan = Gated::prepare("run");
    plan.close(3);
    plan.close(16);
    let mut on_terminal = slurm.command(&plan.sandbox, "script");
    let line = format!("stty cols 200; '{}' evaluate run --slurm 2", env!("CARGO_BIN_EXE_scathe"));
    on_terminal.env("TERM", "xterm").args(["--quiet", "--flush", "--return", "--command", &line, "screen"]);
    let run = Running::start(on_terminal);
    let screen = || std::fs::read_to_string(plan.sandbox.path("screen")).unwrap_or_default();
    wait_until(|| screen().contains(" 7/24 cases") && screen().contains("0 of 2 shards done, 2 running"));
    plan.open(3);
    plan.open(16);
    run.wait().exits(10);
}

#[test]
fn ctrl_c_cancels_its_own_jobs_and_no_others() {
    let slurm = Slurm::start();
    let plan = Gated::prepare("run");
    plan.close(5);
    plan.close(17);
    let mut scathe = slurm.scathe(&plan.sandbox);
    scathe.env("SCANCEL_PARTITION", "other");
    let mut run = plan.evaluate(scathe, "--slurm 2");
    let [array, merge] = ["shard 1-2 of 2", "merge"].map(|what| submitted(&mut run, what));
    let name = slurm.field(&merge, 'j');
    let namesake = slurm.run(&format!("sbatch --parsable --hold --job-name={name} --wrap=true"));
    plan.held(5);
    plan.held(17);

    run.signal(Signal::INT);
    run.wait().exits(130).says(&format!("Cancelled job {array}, {merge}"));
    wait_until(|| slurm.field(&array, 'T') == "CANCELLED\nCANCELLED");
    assert_eq!([&merge, &namesake].map(|job| slurm.field(job, 'T')), ["CANCELLED", "PENDING"]);

    plan.open(5);
    plan.open(17);
    plan.sandbox.scathe("evaluate run").exits(10);
    plan.assert_equals_a_single_run();
}

#[test]
fn a_second_run_leaves_alone_what_is_still_queued_or_running() {
    let slurm = Slurm::start();
    let plan = Gated::prepare("run");
    let start = |options| plan.evaluate(slurm.scathe(&plan.sandbox), options);
    plan.close(4);
    let mut first = start("--slurm 3 --sbatch-arg=--hold");
    let [array, merge] = ["shard 1-3 of 3", "merge"].map(|what| submitted(&mut first, what));
    first.signal(Signal::HUP);
    first.wait();
    start("--slurm 2").wait().exits(2).says(&format!("job {array} is already running run in 3 shards"));

    let mut onlooker = start("--slurm 3");
    onlooker.line_with("3 pending (JobHeldUser)");
    onlooker.signal(Signal::INT);
    let ran = onlooker.wait().exits(130).says(&format!("To end them: scancel {array} {merge}"));
    assert!(!ran.stderr.contains("Submitted"), "{ran:?}");

    slurm.run(&format!("scontrol release {array}_1"));
    slurm.run(&format!("scancel {array}_3"));
    plan.held(4);
    let mut second = start("--slurm 3");
    submitted(&mut second, "shard 3 of 3");
    second.line_with("1 of 3 shards done, 1 pending (JobHeldUser), 1 running");
    plan.open(4);
    slurm.run(&format!("scontrol release {array}_2"));
    // The first merge is still held, and must not keep the run waiting.
    second.wait().exits(10);
    plan.assert_equals_a_single_run();
}

#[test]
fn a_control_that_fails_on_the_node_is_shown() {
    let slurm = Slurm::start();
    let plan = Gated::prepare("run");
    plan.sandbox
        .scathe("prepare audit text --out broken -- sh -c 'echo no licence here >&2; exit 1' {}")
        .exits(0);
    let output = slurm.scathe(&plan.sandbox).args(["evaluate", "broken", "--slurm=2"]).output().unwrap();
    Ran::from(output).exits(11).says("shard 2/2 ended as FAILED").says("no licence here");
}

#[test]
fn the_exit_codes_of_a_newer_slurm_are_understood() {
    let slurm = Slurm::start();
    let plan = Gated::prepare("run");
    plan.sandbox.scathe("prepare audit text --out broken -- false {}").exits(0);
    for (column, code, words) in [("11:0", 11, "exit code 11"), ("0:11", 8, "signal 11"), ("", 8, "FAILED")] {
        let script = format!(r#""$real" "$@" | sed -E 's/(FAILED +)(2816|11:0)/\1{column}/'"#);
        let mut scathe = scathe_with_wrapper(&slurm, &plan, "squeue", &script);
        let output = scathe.args(["evaluate", "broken", "--slurm=1"]).output().unwrap();
        Ran::from(output).exits(code).says(words);
    }
}

#[test]
fn a_job_whose_id_sbatch_kept_back_is_followed_and_cancelled() {
    let slurm = Slurm::start();
    let plan = Gated::prepare("run");
    for script in [r#""$real" --quiet "$@""#, r#""$real" "$@" > /dev/null; echo timed out >&2; exit 1"#] {
        let scathe = scathe_with_wrapper(&slurm, &plan, "sbatch", script);
        let mut run = plan.evaluate(scathe, "--slurm 2 --sbatch-arg=--hold");
        let [array, merge] = ["shard 1-2 of 2", "merge"].map(|what| submitted(&mut run, what));
        run.signal(Signal::INT);
        run.wait().exits(130).says(&format!("Cancelled job {array}, {merge}"));
        assert_eq!(slurm.run("squeue --noheader"), "");
    }
    let submits_nothing = scathe_with_wrapper(&slurm, &plan, "sbatch", "true");
    plan.evaluate(submits_nothing, "--slurm 2").wait().exits(2).says("sbatch printed no job id");
}

#[test]
fn an_option_without_its_value_does_not_take_the_name_of_the_job() {
    let slurm = Slurm::start();
    let plan = Gated::prepare("run");
    plan.evaluate(slurm.scathe(&plan.sandbox), "--slurm 2 --sbatch-arg=--comment").wait().exits(10);
}

#[test]
fn max_running_holds_over_several_arrays_and_a_later_run() {
    let slurm = Slurm::start();
    let plan = Gated::prepare("run");
    let start = |options| plan.evaluate(slurm.scathe(&plan.sandbox), options);
    // The first cases of the four shards.
    let gates = [0, 6, 12, 18];
    gates.into_iter().for_each(|case| plan.close(case));
    let running = || {
        // Time for the scheduler to start all that it may.
        std::thread::sleep(Duration::from_secs(3));
        slurm.run("squeue --noheader --array --states=running").lines().count()
    };
    let mut first = start("--slurm 4 --max-running 2");
    let array = submitted(&mut first, "shard 1-3 of 4");
    first.line_with("2 running");
    assert_eq!(running(), 2);
    first.signal(Signal::HUP);
    first.wait();

    slurm.run(&format!("scancel {array}_3"));
    let mut second = start("--slurm 4");
    second.line_with("Keeping --max-running 2");
    submitted(&mut second, "shard 3 of 4");
    assert_eq!(running(), 2);
    gates.into_iter().for_each(|case| plan.open(case));
    second.wait().exits(10);
    plan.assert_equals_a_single_run();
}

#[test]
fn a_new_limit_reaches_an_array_that_is_already_queued() {
    let slurm = Slurm::start();
    let plan = Gated::prepare("run");
    let start = |options| plan.evaluate(slurm.scathe(&plan.sandbox), options);
    plan.close(8);
    plan.close(16);
    let mut first = start("--slurm 3 --max-running 1");
    let array = submitted(&mut first, "shard 1-3 of 3");
    first.line_with("1 of 3 shards done, 1 pending (JobArrayTaskLimit), 1 running");
    first.signal(Signal::HUP);
    first.wait();

    let mut second = start("--slurm 3 --max-running 2");
    second.line_with("1 of 3 shards done, 2 running");
    plan.open(8);
    plan.open(16);
    second.wait().exits(10).says(&format!("Limited job {array} to 2"));
}

#[test]
fn a_request_that_cannot_work_leaves_no_job_and_no_split() {
    let slurm = Slurm::start();
    let plan = Gated::prepare("run");
    for (options, message) in [
        ("--slurm 2 --partition nowhere", "invalid partition specified: nowhere"),
        ("--slurm 2 --time soon", "Invalid --time"),
        ("--slurm 2 --sbatch-arg mem=4G", "is not an option"),
        ("--slurm 2 --sbatch-arg=--array=1-9", "would keep scathe from following its jobs"),
        ("--slurm 2 --sbatch-arg=-Jmine", "would keep scathe from following its jobs"),
        ("--slurm 2 --sbatch-arg=--array=%4", "--max-running N"),
        ("--slurm 2 --sbatch-arg=--quiet", "hides the ids"),
        ("--slurm 2 --sbatch-arg=-vQ", "hides the ids"),
        ("--slurm 2 --sbatch-arg=--test", "would keep scathe from following its jobs"),
        ("--slurm 2 --max-running 0", "0 is not in 1..=10000"),
        ("--max-running 2", "--slurm"),
        ("--slurm 0", "0 is not in 1..=10000"),
        ("--slurm 2 --shard 1/2", "cannot be used with"),
        ("--partition main", "--slurm"),
    ] {
        plan.evaluate(slurm.scathe(&plan.sandbox), options).wait().exits(2).says(message);
    }
    let mut without_slurm = plan.sandbox.scathe_command();
    without_slurm.env("PATH", plan.sandbox.path("gates"));
    plan.evaluate(without_slurm, "--slurm 2").wait().exits(2).says("cannot start squeue").says("--shard K/N");
    assert_eq!(slurm.run("squeue --noheader --states=all"), "");
    assert!(!plan.has("shards"));
}

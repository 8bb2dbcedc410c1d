//! Starts one-node.sh, and runs commands where they can reach it and no other Slurm.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use crate::harness::{Ran, Sandbox};

pub struct Slurm {
    unshare: Child,
    state: Sandbox,
}

fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

impl Slurm {
    pub fn start() -> Self {
        let state = Sandbox::new();
        state.write("one-node.sh", include_str!("one-node.sh"));
        let mut command = state.command("unshare");
        if !is_root() {
            // Under the user's own id, Slurm does not try to change groups, which such a namespace forbids.
            command.args(["--user", "--map-current-user", "--keep-caps"]);
        }
        command.args(["--net", "--uts", "--pid", "--mount-proc", "--kill-child", "sh", "one-node.sh"]);
        let mut unshare = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut said = String::new();
        BufReader::new(unshare.stdout.take().unwrap()).read_line(&mut said).unwrap();
        let slurm = Self { unshare, state };
        assert_eq!(
            said, "ready\n",
            "Slurm did not start. It needs the packages of scripts/install-test-tools, and either root or \
             unprivileged user namespaces, which some distributions and most containers turn off."
        );
        slurm
    }

    pub fn command(&self, sandbox: &Sandbox, program: &str) -> Command {
        let mut command = sandbox.command("nsenter");
        if !is_root() {
            command.args(["--user", "--preserve-credentials"]);
        }
        command.args(["--net", "--uts", "--target", &self.unshare.id().to_string(), program]);
        // A developer's own cluster has its accounts and partitions in these.
        for (name, _) in std::env::vars_os() {
            if ["SLURM_", "SBATCH_", "SQUEUE_", "SCANCEL_"]
                .iter()
                .any(|start| name.to_string_lossy().starts_with(start))
            {
                command.env_remove(name);
            }
        }
        command.env("SLURM_CONF", self.state.path("slurm.conf"));
        command
    }

    pub fn scathe(&self, sandbox: &Sandbox) -> Command {
        let scathe = sandbox.scathe_command();
        let mut command = self.command(sandbox, scathe.get_program().to_str().unwrap());
        command.args(scathe.get_args());
        command
    }

    /// Runs one of Slurm's commands, which must succeed.
    #[track_caller]
    pub fn run(&self, line: &str) -> String {
        let words = shlex::split(line).unwrap();
        let output = self.command(&self.state, &words[0]).args(&words[1..]).output().unwrap();
        Ran::from(output).exits(0).stdout.trim().into()
    }

    /// One field of a job, or of each task of an array, by its letter in squeue's format.
    #[track_caller]
    pub fn field(&self, job: &str, letter: char) -> String {
        self.run(&format!("squeue --noheader --array --states=all --sort=i --jobs={job} --format=%{letter}"))
    }
}

impl Drop for Slurm {
    fn drop(&mut self) {
        // `wait` closes stdin, which ends the namespace's first process and with it all the others.
        let _ = self.unshare.wait();
    }
}

//! The part of a script that kills the writer, or its server, after each call in turn.
//!
//! strace itself would count the calls of each process apart, and kill only that one. So a `killer` reads its trace.

use scathe_engine::report::script::calls;
use scathe_evidence::durability::{Call, Op};

use super::{Draft, OTHER_CALLS, REPRODUCED};

/// For a writer that is stopped after each call. It kills all of it at stop `$n`.
const AT_A_STOP: &str = r#"killer='while read -r pid call; do case $call in
  "--- SIGSTOP"*) [ $((n -= changes)) = 0 ] && : > ../killed && kill -9 0; kill -CONT $pid;;
  *O_RDONLY*) changes=0;;
  [a-z]*) changes=1;;
esac; done'"#;

/// For one whose calls are slowed down. A server's workers would stay stopped, and strace cannot both stop and fail.
const IN_A_DELAY: &str = r#"killer='while read -r pid call; do case $call in
  *INJECTED*) : > ../failed; counts=1;;
  *O_RDONLY*|*"<unfinished"*) ;;
  [a-z\<]*) [ "$counts" ] && [ $((m -= 1)) = 0 ] && : > ../killed && kill -9 $pid 0;;
esac; done'"#;

/// Calls that copy are left out, since a signal would make them start again for ever.
const CHANGES: &str =
    "p?write.*|f?truncate|fallocate|(re|un|sym)?(name|link)(at2?)?|(mk|rm)dir(at)?|f?chmod(at)?";
const DELAY_US: u32 = 20_000;
/// How many calls after a failed one are each followed by a kill.
const CALLS_AFTER_FAILURE: u32 = 20;

impl Draft<'_> {
    pub(super) fn kill(&mut self) {
        let is_bad = self.is_broken();
        let tries = self.row.case.at.saturating_add(OTHER_CALLS);
        self.script.require_strace();
        let tracer = if self.spec.server.is_some() {
            // Its replies count too. The first run ends with the client, which is enough for data in memory.
            self.line(IN_A_DELAY);
            self.line(format!("calls='/^({CHANGES})$'"));
            self.line(format!("for n in $(seq 0 {tries}); do"));
            format!(
                r#""|counts=1 m=$n; $killer" -e trace="$calls",{},sendto,sendmsg -e inject="$calls":delay_enter={DELAY_US}"#,
                calls::CREATE
            )
        } else {
            self.line(AT_A_STOP);
            self.line(format!("calls='/^(open|openat|creat|{CHANGES})$'"));
            self.line(format!("for n in $(seq {tries}); do"));
            r#""|n=$n; $killer" -e trace="$calls" -e inject="$calls":signal=STOP"#.into()
        };
        self.run_killed(&tracer);
        self.line(format!("  show bad; if {is_bad}; {REPRODUCED}"));
        self.line("  [[ -e killed || $n = 0 ]] || break");
        self.line("done");
    }

    /// Fails the calls with these `names` within the `loops`, which it leaves open, and kills the writer on its way around that. The
    /// finding's kill came `after` a certain call.
    pub(super) fn fail_and_kill(&mut self, (names, failure): (&str, &str), loops: &str, after: &Call) {
        let is_bad = self.is_broken();
        self.script.require_strace();
        self.line(IN_A_DELAY);
        self.line(format!("calls='/^({CHANGES})$'"));
        let mut slow = format!(r#"-e inject="$calls":delay_enter={DELAY_US}:delay_exit={DELAY_US}"#);
        // A program opens many files, so those calls are slowed only if they matter.
        if matches!(after.op, Op::Make { .. } | Op::Truncate { .. }) {
            slow += &format!(" -e inject={}:delay_exit={DELAY_US}", calls::CREATE);
        }
        self.line(format!("{loops} for m in {{1..{CALLS_AFTER_FAILURE}}}; do"));
        self.run_killed(&format!(
            r#""|m=$m; $killer" -e trace="$calls",{},{names} {slow} -e inject={failure}"#,
            calls::CREATE
        ));
        self.line("  [[ -e failed ]] || break 2; [[ -e killed ]] || break");
        self.line(format!("  show bad; if {is_bad}; {REPRODUCED}"));
        self.line("done");
    }

    fn run_killed(&mut self, tracer: &str) {
        self.line(format!("  copy bad {}; rm -f failed killed", self.original()));
        self.line(format!("  write bad setsid -w strace -f -o {tracer} 2> /dev/null; status=$?"));
    }
}

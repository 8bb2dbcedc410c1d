//! The part of a script that starts the user's server for one run of a client, and kills it afterwards.

use scathe_evidence::{Reader, Server, Text};
use scathe_process::names_port;

use super::{Call, Script};

/// Runs a server until it is told to stop, and then kills all of it. It fails only if the server has crashed.
const KEEPER: &str = r#"keeper='import contextlib, ctypes, os, signal, subprocess, sys
ctypes.CDLL(None).prctl(36, 1)  # What the server forks stays ours.
children = lambda pid: [int(child) for child in open(f"/proc/{pid}/task/{pid}/children").read().split()]
def stop(*_, status=0):
    while own := children(os.getpid()):
        for child in own:  # strace ends by itself, once it has logged each death.
            for pid in children(child) + ([] if open(f"/proc/{child}/comm").read() == "strace\n" else [child]):
                with contextlib.suppress(ProcessLookupError): os.kill(pid, 9)
            os.waitpid(child, os.WNOHANG)
    os._exit(status)
for end in signal.SIGHUP, signal.SIGQUIT, signal.SIGTERM: signal.signal(end, stop)
server = subprocess.Popen(sys.argv[1:])
while True:
    try: death = os.WTERMSIG(os.wait()[1])
    except ChildProcessError: stop()
    if death in (4, 6, 7, 8, 11): stop(status=128 + death)'
free_ports() { python3 -c 'import socket; print(*(s.getsockname()[1] for s in [socket.create_server(("127.0.0.1", 0)) for _ in "12"]))'; }
stop() {
  status=$?; kill $server 2> /dev/null; wait $server || status=$?
  (( status )) && tail "$work"/log >&2
  exit $status
}"#;

const LISTENS: &str = r#"grep -qs ":$(printf %04X $port) 0*:0000 0A" /proc/net/tcp{,6}"#;

/// What a server gets to load its data, beyond what it was seen to need. Without `{port}`, also to listen.
const LOADING_MS: u64 = 500;
const LISTENING_MS: u64 = 3000;

impl Script {
    /// Like [`Self::call`], for a `client` of a server that is started on `folder`. Each has its own wrapper.
    pub fn call_served(
        &mut self,
        (server, wrapper): (&Server, &str),
        (client, client_wrapper): (&Reader, &str),
        folder: &Text,
    ) -> Option<Call> {
        self.has_server = true;
        let serve = self.call(&server.serve, folder, &format!(r#"python3 -c "$keeper" {wrapper}"#))?;
        let client = self.call(client, folder, client_wrapper)?;
        let mut before = [serve.before, client.before].concat();

        let seconds = |ms: u64| (server.loading_ms + ms) as f64 / 1000.0;
        let mut is_ready = if server.serve.arguments.iter().any(names_port) {
            format!("{LISTENS} && sleep {}", seconds(LOADING_MS))
        } else {
            format!("sleep {}", seconds(LISTENING_MS))
        };
        if let Some(ready) = &server.ready {
            let ready = self.call(ready, folder, "")?;
            before.extend(ready.before);
            is_ready += &format!(" && {} &> /dev/null", ready.command);
        }
        self.set(KEEPER.into());
        self.set(format!(
            "is_up() {{ SECONDS=0; while kill -0 $server 2> /dev/null; do (( SECONDS < 60 )) || return 124; {is_ready} && kill -0 $server && return; sleep 0.1; done; false; }}"
        ));
        let command = format!(
            r#"( read -r port port2 < <(free_ports); {} &> "$work"/log & server=$!; trap stop EXIT; is_up && {} )"#,
            serve.command, client.command
        );
        Some(Call { before, command, out: client.out })
    }
}

/// Spells a text with a variable for each port, and all else `quoted`.
pub fn with_ports(text: &[u8], quoted: impl Fn(&[u8]) -> String) -> String {
    let mut word = String::new();
    let mut done = 0;
    for at in memchr::memmem::find_iter(text, "{port") {
        if let Some(port) = ["{port}", "{port2}"].iter().find(|port| text[at..].starts_with(port.as_bytes()))
        {
            word += &format!(r#"{}"${port}""#, quoted(&text[done..at]));
            done = at + port.len();
        }
    }
    word + &quoted(&text[done..])
}

//! `--serve`, on real servers and on small ones that misbehave.

use std::fs;
use std::time::{Duration, Instant};

use crate::harness::{Ran, Sandbox};
use crate::{as_another_user, count, durability, unprivileged};

const SAVED: &str = "--ack 'saved (\\S+)'";
const KEYS: &str = "--read 'redis-cli -p {port} keys *'";
const VALUE: &str = "--read \"sh -c 'v=\\$(redis-cli -p {port} get k); [ -z \\$v ] || echo k \\$v'\"";

fn redis(settings: &str) -> String {
    format!("--serve 'redis-server --bind 127.0.0.1 --dir {{}} --port {{port}} --appendonly yes {settings}'")
}

/// A sandbox with `put.sh PORT KEY...`, and a folder `data` whose log has the keys `old1` to `old20`.
fn for_redis() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("data/appendonlydir/appendonly.aof.manifest", "file log.aof seq 1 type i\n");
    let set = |key: String| format!("*3\r\n$3\r\nset\r\n${}\r\n{key}\r\n$20\r\n{key:_>20}\r\n", key.len());
    sandbox.write(
        "data/appendonlydir/log.aof",
        (1..=20).map(|number| set(format!("old{number}"))).collect::<String>(),
    );
    sandbox.write("put.sh", "port=$1; shift; for key; do [ \"$(redis-cli -p $port set $key v)\" = OK ] || exit 1; echo saved $key; done");
    sandbox
}

#[test]
fn redis_loses_nothing_with_always_and_does_with_everysec() {
    let sandbox = for_redis();
    // Redis does not start on a log that ends in zeros, which is a finding too. It has then lost nothing.
    let run = |policy: &str, client: &str| {
        let server = redis(&format!("--appendfsync {policy}"));
        durability(
            &sandbox,
            &format!("data --cases 60 --fail-on lost,wrong {server} {SAVED} {KEYS} -- {client}"),
        )
    };
    let one = "sh put.sh {port} a b c";
    for client in [one, "sh -c 'for c in a b c; do sh put.sh {port} ${c}1 ${c}2 & done; wait'"] {
        let ran = run("always", client).exits(0);
        sandbox.scathe(ran.offered("verify")).exits(0);
        assert!(["kill", "io", "power"].iter().all(|fault| count(&sandbox, fault, "new") > 0));
    }

    // It stops at a failed sync, and so passes with the default findings too.
    durability(
        &sandbox,
        &format!("data --faults io {} {SAVED} {KEYS} -- {one}", redis("--appendfsync always")),
    )
    .exits(0);

    let ran = run("everysec", one).exits(10).prints("is missing, though it was acknowledged");
    // A kill may lose some too: while its sync of each second is under way, Redis replies and puts its writes off.
    assert!(count(&sandbox, "power", "lost") > 0);
    sandbox.scathe(ran.offered("replay")).prints("the same outcome").prints("Ready to accept connections");
}

#[test]
fn clients_that_update_one_item_at_once_pass() {
    let client =
        "sh -c 'for c in 1 2 3; do redis-cli -e -p {port} incr k > /dev/null && echo saved k & done; wait'";
    let job = format!("data --faults kill {} {SAVED} {VALUE} -- {client}", redis("--appendfsync always"));
    durability(&for_redis(), &job).exits(0);
}

#[test]
fn any_of_them_may_come_last_when_a_call_fails() {
    let sandbox = for_redis();
    let client =
        "sh -c 'for v in a b c; do redis-cli -e -p {port} set k $v > /dev/null && echo saved k & done; wait'";
    let job = format!("data --faults io {} {SAVED} {VALUE} -- {client}", redis("--appendfsync always"));
    durability(&sandbox, &job).exits(0);
}

#[test]
fn an_update_that_a_server_never_shows_is_no_pass() {
    let sandbox = for_redis();
    for (commands, exit) in [("set setnx", 12), ("set setnx set", 12), ("set set", 0)] {
        let client = format!(
            "sh -c 'for c in {commands}; do v=v$v; redis-cli -e -p {{port}} $c k $v && echo saved k; done'"
        );
        let job = format!("data --faults kill {} {SAVED} {VALUE} -- {client}", redis("--appendfsync always"));
        let ran = durability(&sandbox, &job).exits(exit);
        sandbox.scathe(ran.offered("verify")).exits(0);
    }
}

#[test]
fn what_a_reader_takes_from_a_queue_is_not_lost() {
    let sandbox = for_redis();
    let client = "sh -c 'for k in a b; do redis-cli -e -p {port} rpush q $k > /dev/null && echo saved $k || exit; done'";
    for (policy, exit) in [("always", 0), ("no", 10)] {
        let server = redis(&format!("--appendfsync {policy}"));
        let read = "--ready 'redis-cli -e -p {port} dbsize' --read 'redis-cli -e -p {port} lpop q 9'";
        let job = format!("data --cases 30 --fail-on lost,wrong {server} {SAVED} {read} -- {client}");
        let ran = durability(&sandbox, &job).exits(exit);
        sandbox.scathe(ran.offered("verify")).exits(0);
        assert_eq!(count(&sandbox, "kill", "lost"), 0);
    }
}

#[test]
fn what_the_ready_command_says_is_quoted_only_of_a_server_that_lives_on() {
    let sandbox = for_redis();
    let ready = "--timeout 6 --ready \"sh -c 'echo not yet; false'\"";
    let listen = "import socket, sys, time; s = socket.create_server((\\\"127.0.0.1\\\", {port}))";
    for (then, quoted) in
        [("time.sleep(0.3); sys.exit(\\\"bad log\\\")", "bad log"), ("time.sleep(60)", "not yet")]
    {
        let serve = format!("--serve \"python3 -S -c '{listen}; {then}' {{}}\"");
        let ran =
            durability(&sandbox, &format!("data {serve} {ready} {KEYS} -- true")).exits(11).says(quoted);
        assert_eq!(ran.stderr.lines().any(|line| line.trim_end().ends_with("not yet")), quoted == "not yet");
    }
}

#[test]
fn a_clean_shutdown_saves_nothing_and_the_exit_acknowledges_what_the_server_shows() {
    let sandbox = for_redis();
    // It would write a snapshot if it were asked to stop.
    let server = redis("--appendonly no --save 3600 1");
    durability(
        &sandbox,
        &format!("data {server} --read 'redis-cli -p {{port}} get a' -- sh put.sh {{port}} a"),
    )
    .exits(10)
    .prints("write the data to the folder");
    assert!(count(&sandbox, "kill", "lost") > 0);
}

#[test]
fn a_server_that_does_not_start_shows_its_log() {
    let sandbox = for_redis();
    let server = redis("--no-such-setting 1");
    durability(&sandbox, &format!("data {server} {KEYS} -- sh put.sh {{port}} a"))
        .exits(11)
        .says("no-such-setting");
    sandbox
        .scathe(&format!("audit data {server} -- redis-cli -p {{port}} ping"))
        .exits(11)
        .says("no-such-setting");
}

/// Answers each line with the content of `f`, which `set` replaces. It listens first, and loads `$2` seconds later.
const SLOW_SERVER: &str = "import os, socket, sys, threading
os.chdir(sys.argv[1])
listener = socket.socket(socket.AF_UNIX); listener.bind('socket'); listener.listen()
if os.fork(): sys.exit()
os.setsid()
held = []
threading.Timer(float(sys.argv[2]), lambda: held.insert(0, open('f').read())).start()
while True:
    client = listener.accept()[0]
    if client.recv(9) == b'set':
        with open('t', 'w') as file: file.write('new'); file.flush(); os.fsync(file.fileno())
        os.rename('t', 'f'); os.fsync(os.open('.', 0)); held.append('new')
    client.send(''.join(held[-1:]).encode() + b'.'); client.close()
";
const ASK: &str = "import socket, sys
client = socket.socket(socket.AF_UNIX); client.connect(sys.argv[1] + '/socket'); client.send(sys.argv[2].encode())
answer = client.recv(99).decode(); print(answer); sys.exit(not answer or (sys.argv[2] == 'ready' and answer == '.'))
";

/// Runs that server with no time to load.
const READY_AT_ONCE: &str = "--ready 'python3 -S ask.py {} ready' --serve 'python3 -S server.py {} 0' --read 'python3 -S ask.py {} get'";

fn for_slow_server() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("data/f", "old");
    sandbox.write("server.py", SLOW_SERVER);
    sandbox.write("ask.py", ASK);
    sandbox
}

#[test]
fn a_server_that_is_still_loading_is_not_taken_for_an_empty_one() {
    let sandbox = for_slow_server();
    let job = "--faults kill --cases 3 --serve 'python3 -S server.py {} 0.5' --read 'python3 -S ask.py {} get' -- python3 -S ask.py {} set";
    durability(&sandbox, &format!("data {job}")).exits(0);
    durability(&sandbox, &format!("data --ready 'python3 -S ask.py {{}} ready' {job}")).exits(0);
}

#[test]
fn nor_is_it_in_an_audit() {
    let job =
        "--damage byte:at=1,mask=1,file=f --serve 'python3 -S server.py {} 0.5' -- python3 -S ask.py {} get";
    for_slow_server().scathe(&format!("audit data {job}")).exits(10).prints("omd");
}

#[test]
fn its_writer_waits_for_that_too() {
    let sandbox = for_slow_server();
    let appends = SLOW_SERVER
        .replace("file.write('new')", "file.write(''.join(held) + ' new')")
        .replace("held.append('new')", "held.append(' new')")
        .replace("held[-1:]", "held");
    sandbox.write("server.py", appends);
    let job =
        "--faults kill --cases 3 --serve 'python3 -S server.py {} 0.5' --read 'python3 -S ask.py {} get'";
    durability(&sandbox, &format!("data {job} --ack '(new)' -- python3 -S ask.py {{}} set")).exits(0);
}

#[test]
fn a_reader_that_fails_or_hangs_is_not_taken_for_a_server_that_is_down() {
    let sandbox = for_slow_server();
    sandbox.write(
        "server.py",
        SLOW_SERVER.replace("held.append('new')", "open('x', 'w'); held.append('new'); os.remove('x')"),
    );
    for then in ["exit 1", "sleep 60"] {
        let read = format!("--read \"sh -c '[ ! -e $0/x ] || {then}; python3 -S ask.py $0 get' {{}}\"");
        let job = format!("--serve 'python3 -S server.py {{}} 0' {read} -- python3 -S ask.py {{}} set");
        durability(&sandbox, &format!("data --faults kill --timeout 2s {job}"))
            .exits(10)
            .prints("the reader fails");
    }
}

#[test]
fn a_server_that_replies_before_it_syncs_loses_what_was_acknowledged() {
    let sandbox = for_slow_server();
    let early = "client.send(b'.'); client.close(); os.fsync(os.open('.', 0)); held.append('new'); continue";
    sandbox.write("server.py", SLOW_SERVER.replace("os.fsync(os.open('.', 0)); held.append('new')", early));
    for (name, wait) in [
        ("pause.py", "print('wait', flush=True); import time; time.sleep(0.05)"),
        ("timer.py", "import select; select.select([], [], [], 0.15)"),
        (
            "closed.py",
            "print('wait', flush=True); client.close(); import threading; threading.Event().wait(0.15)",
        ),
    ] {
        sandbox.write(name, ASK.replace("print(answer)", &format!("{wait}; print(answer)")));
    }
    for client in [
        "-- python3 -S ask.py {} set",
        "-- python3 -S pause.py {} set",
        "-- python3 -S timer.py {} set",
        "-- python3 -S closed.py {} set",
        "--ack saved -- sh -c 'python3 -S ask.py {} set && echo saved'",
    ] {
        durability(&sandbox, &format!("data --faults power {READY_AT_ONCE} {client}")).exits(10);
        assert!(count(&sandbox, "power", "lost") > 0);
    }
}

#[test]
fn a_client_that_is_too_slow_to_show_an_early_reply_gets_no_pass() {
    let sync = "os.fsync(os.open('.', 0))";
    let reply = "client.send(b'.')";
    for (steps, exit, words) in [([reply, sync], 12, "only after its reply"), ([sync, reply], 0, "PASS")] {
        let sandbox = for_slow_server();
        let steps = format!("{}; held.append('new'); open('done', 'w'); continue", steps.join("; "));
        sandbox.write("server.py", SLOW_SERVER.replace(&format!("{sync}; held.append('new')"), &steps));
        let wait = "import os, time\nwhile not os.path.exists(sys.argv[1] + '/done'): time.sleep(0.05)\nprint('saved')";
        sandbox.write("slow.py", ASK.replace("print(answer)", &format!("print(answer, flush=True)\n{wait}")));
        for ack in ["", "--ack saved"] {
            let job =
                format!("data --faults power --cases 8 {ack} {READY_AT_ONCE} -- python3 -S slow.py {{}} set");
            let ran = durability(&sandbox, &job).exits(exit).prints(words);
            sandbox.scathe(ran.offered("verify")).exits(0);
        }
    }
}

#[test]
fn a_servers_repair_is_crashed_where_it_has_something_to_lose() {
    let sandbox = Sandbox::new();
    sandbox.write("data/log", "");
    sandbox.write("ask.py", ASK);
    sandbox.write(
        "server.py",
        r"import os, re, socket, sys
os.chdir(sys.argv[1])
log = open('log', 'r+b', 0); stored = log.read(); whole = b''.join(re.findall(rb'k. end\n', stored))
if whole != stored: log.truncate(0); log.seek(0); log.write(whole); os.fsync(log)
listener = socket.socket(socket.AF_UNIX); listener.bind('socket'); listener.listen()
while True:
    client = listener.accept()[0]; key = client.recv(9)
    if key != b'get': log.write(key + b' end\n'); os.fsync(log); whole += key + b' end\n'
    client.send(whole + b'.'); client.close()",
    );
    let client = "sh -c 'for k in ka kb kc; do python3 -S ask.py {} $k > /dev/null && echo saved $k; done'";
    let job = "--faults kill,power --serve 'python3 -S server.py {}' --read 'python3 -S ask.py {} get'";
    durability(&sandbox, &format!("data {job} {SAVED} -- {client}")).exits(10).prints("during the recovery");
}

#[test]
fn a_server_that_forks_does_not_outlive_a_killed_scathe() {
    let sandbox = for_slow_server();
    // Each process of this server has the sandbox's path among its arguments.
    let mark = sandbox.path("mark").display().to_string();
    let servers = || {
        let commands = fs::read_dir("/proc")
            .unwrap()
            .flatten()
            .filter_map(|process| fs::read(process.path().join("cmdline")).ok());
        commands
            .filter(|command| {
                command.starts_with(b"python3") && String::from_utf8_lossy(command).contains(&mark)
            })
            .count()
    };
    let wait_for = |is_met: &dyn Fn(usize) -> bool| {
        let started = Instant::now();
        while !is_met(servers()) {
            assert!(started.elapsed() < Duration::from_secs(60));
            std::thread::sleep(Duration::from_millis(20));
        }
    };
    let job = format!(
        "durability data --serve 'python3 -S server.py {{}} 0 {mark}' --read 'true {{}}' -- sleep 600"
    );
    let mut scathe = sandbox.scathe_command().args(shlex::split(&job).unwrap()).spawn().unwrap();
    wait_for(&|servers| servers > 0);
    scathe.kill().unwrap();
    scathe.wait().unwrap();
    wait_for(&|servers| servers == 0);
}

#[test]
fn audit_damages_a_servers_files_and_fails_its_reads() {
    let sandbox = for_redis();
    let values = "-- sh -c 'redis-cli -e -p {port} mget $(seq -f old%g 20)'";
    let audit = |faults: &str| {
        sandbox.scathe(&format!("audit data --files '*.aof' --cases 12 {faults} {} {values}", redis("")))
    };
    audit("").exits(10).prints("silent_error").prints("Ready to accept connections");
    let counts = &audit("--json --kinds read-error").json()["counts"]["off"];
    assert!(counts["refusal"].as_u64() > Some(0), "{counts}");
    // redis-cli ignores a write to its stdout that fails, which is no fault of the server's.
    audit("--io --out io");
    let rows = sandbox.scathe("report io --format csv").stdout;
    assert!(rows.contains("read-error") && !rows.contains("write-error"), "{rows}");
}

#[test]
fn postgresql_loses_commits_to_a_kill_only_without_synchronous_commit() {
    let sandbox = Sandbox::new();
    let bin = sandbox.sh("chmod 777 .; ls -d /usr/lib/postgresql/*/bin | tail -1").stdout;
    let bin = bin.trim();
    let make = format!(
        "{bin}/initdb -A trust -U u --wal-segsize 1 --no-sync data; echo 'create table t(k text)' | {bin}/postgres --single -D data postgres"
    );
    Ran::from(unprivileged(&sandbox, "sh").args(["-ec", &make]).output().unwrap()).exits(0);
    let psql = format!("{bin}/psql -h 127.0.0.1 -U u -qAt postgres -p");
    sandbox.write(
        "put.sh",
        format!("for k in k1 k2 k3; do {psql} $1 -c \"insert into t values ('$k')\" && echo saved $k; done"),
    );

    let segments = || fs::read_to_string("/proc/sysvipc/shm").unwrap().lines().count();
    let before = segments();
    let run = |commit: &str| {
        let server = format!(
            "{bin}/postgres -D {{}} -p {{port}} -h 127.0.0.1 -k \"\" -c wal_writer_delay=10s -c synchronous_commit={commit}"
        );
        let read = format!("{psql} {{port}} -c \"select k from t\"");
        as_another_user(
            &sandbox,
            &format!(
                "durability data --out {commit} --json --cases 12 --serve '{server}' {SAVED} --read '{read}' -- sh put.sh {{port}}"
            ),
        )
    };
    run("on").exits(0);
    assert!(run("off").exits(10).json()["faults"]["kill"]["lost"].as_u64() > Some(0));
    assert!(segments() <= before);
}

#[test]
fn a_daemon_that_gives_up_has_refused_and_a_worker_that_dies_has_crashed() {
    let sandbox = Sandbox::new();
    sandbox.write("data/f", "0123456789");
    let audit = |on_damage: &str| {
        let server = format!(
            "import os, socket, subprocess, sys, time
if os.fork(): sys.exit()
subprocess.Popen(['sleep', '60']); time.sleep(0.1)
data = open(sys.argv[1] + '/f', 'rb').read()
if data != b'0123456789': {on_damage}
server = socket.create_server(('127.0.0.1', int(sys.argv[2])))
while True: server.accept()[0].sendall(data)"
        );
        sandbox.write("server.py", server);
        let job = "--damage byte:at=3,file=f --timeout 3 --serve 'python3 -S server.py {} {port}'";
        sandbox
            .scathe(&format!("audit data {job} -- bash -c 'grep 0123456789 < /dev/tcp/127.0.0.1/{{port}}'"))
    };
    audit("sys.exit(1)").exits(0);
    let worker = "os.wait() if os.fork() else os.kill(os.getpid(), 11)";
    audit(worker).exits(10).prints("crash");
    audit(&format!("{worker}; sys.exit(1)")).exits(10).prints("crash");
    audit("os.wait() if os.fork() else os.abort(); sys.exit(1)").exits(0);
    audit("os.system('false'); time.sleep(60)").exits(10).prints("hang");
}

#[test]
fn what_a_server_does_just_after_its_last_reply_is_crashed_too() {
    let sandbox = for_slow_server();
    let compact = "held.append('new'); threading.Timer(0.3, lambda: open('f', 'w').write('new')).start()";
    sandbox.write("server.py", SLOW_SERVER.replace("held.append('new')", compact));
    durability(
        &sandbox,
        &format!("data --faults kill --timeout 5 {READY_AT_ONCE} -- python3 -S ask.py {{}} set"),
    )
    .exits(10);
}

#[test]
fn so_is_what_a_recovery_does_just_after_the_readers_answer() {
    for (compact, exit) in [("open('f', 'w').write('new')", 10), ("open('t', 'w').write('new')", 0)] {
        let sandbox = for_slow_server();
        let later = format!(
            "held = []\nif open('f').read() == 'new': threading.Timer(0.5, lambda: {compact}).start()"
        );
        sandbox.write("server.py", SLOW_SERVER.replace("held = []", &later));
        let job = format!("data --faults kill --timeout 5 {READY_AT_ONCE} -- python3 -S ask.py {{}} set");
        let ran = durability(&sandbox, &job).exits(exit).prints("recovery");
        sandbox.scathe(ran.offered("verify")).exits(0);
    }
}

//! The pages that `export` writes, whose scripts must work without scathe.

use std::fs;

use crate::harness::{Ran, Sandbox};
use crate::{with_notes, with_word};

/// Runs a job that has findings, exports them to `x`, and returns the pages.
#[track_caller]
fn pages(sandbox: &Sandbox, job: &str, rest: &str) -> Vec<String> {
    sandbox.sh("rm -rf e x");
    sandbox.scathe(&format!("{job} --out e {rest}")).exits(10);
    sandbox.scathe("export e --with-format-limits --one-each --out x").exits(0);
    let files = fs::read_dir(sandbox.path("x/issues")).unwrap();
    files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap()).collect()
}

#[track_caller]
fn run_script(sandbox: &Sandbox, page: &str) -> Ran {
    let (before, rest) = page.split_once("```bash\n").unwrap_or_else(|| panic!("no script in:\n{page}"));
    let fence = format!("\n{}```\n", before.rsplit('\n').next().unwrap());
    let script = rest.split_once(&fence).unwrap().0;
    assert!(!script.contains("scathe "), "{script}");
    sandbox.write("script.sh", script);
    let mut bash = sandbox.command("bash");
    bash.arg("../script.sh").current_dir(sandbox.path("x")).env("SCATHE_ARG_PASSWORD", "hunter2secret");
    bash.output().unwrap().into()
}

#[track_caller]
fn all_reproduce(sandbox: &Sandbox, job: &str, rest: &str) -> Vec<String> {
    let pages = pages(sandbox, job, rest);
    for page in &pages {
        let ran = run_script(sandbox, page);
        assert!(ran.code == Some(1) && ran.stdout.contains("Reproduced"), "{ran:#?}\n{page}");
    }
    pages
}

#[test]
fn what_no_reader_could_pass_is_left_out_unless_asked() {
    let sandbox = with_notes();
    sandbox.sh("cat notes.gz notes.gz > two.gz");
    sandbox.scathe("audit two.gz --kinds truncate --cases 60 --out e -- gzip -dc {}").exits(10);
    sandbox.scathe("export e --out none").exits(0).says("Exported 0 findings").says("--with-format-limits");
    assert!(!sandbox.path("none/cases").exists() && !sandbox.path("none/issues").exists());
    sandbox.scathe("export e --with-format-limits --out all").exits(0).says("Wrote 1 page");

    sandbox.sh("mkdir d; sqlite3 s.db 'pragma journal_mode=wal; create table t(a); insert into t values(1)' '.shell cp s.db s.db-wal d'");
    for (at, damage) in ["truncate:keep=9000", "byte:at=9000"].into_iter().enumerate() {
        let read = "sqlite3 {}/s.db 'select * from t'";
        sandbox.scathe(&format!("audit d --damage {damage},file=s.db-wal --out e{at} -- {read}")).exits(10);
        sandbox.scathe(&format!("export e{at} --out x{at}")).exits(0).says("Exported 0 findings");
    }
}

#[test]
fn each_page_of_an_audit_has_a_script_that_reproduces_it() {
    let sandbox = with_notes();
    let pages = all_reproduce(&sandbox, "audit notes.tar", "--cases 80 -- tar -xOf {}");
    let version = sandbox.sh("dpkg-query -W -f '${Version}' tar").stdout;
    assert!(pages.len() > 1 && pages.iter().all(|page| page.contains(&version)), "{pages:#?}");

    sandbox.write("r.py", "def read(stream): return {'lines': iter(stream)}");
    sandbox.write("s.py", "class Held: __slots__ = ('words',)\ndef read(text): held = Held(); held.words = set(text.split()); return held");
    sandbox.write("a.py", "import time\nasync def read(text): print(time.time()); return text");
    sandbox.write("r.mjs", "export const read = (stream) => stream;");
    sandbox.write("show.sh", "cat \"$2\"; date +at%N");
    sandbox.sh("mkdir d; cp notes.txt d/a; echo other > d/b");
    let flip = "--damage byte:at=600,mask=1";
    for (job, rest) in [
        ("notes.tar", format!("{flip} -- tar -xvf {{}}")),
        ("notes.txt", format!("{flip} -- cp {{}} {{out}}")),
        ("notes.txt", format!("{flip} --decoder cat -- test -s {{}}")),
        ("notes.txt", format!("{flip} --python r.py:read --takes stream")),
        ("notes.txt", format!("{flip} --python s.py:read --takes text")),
        ("notes.txt", format!("{flip} --python a.py:read --takes text")),
        ("notes.txt", format!("{flip} --node r.mjs:read --takes stream")),
        ("notes.txt", format!(r"{flip} --ignore 'at\d+' -- sh show.sh --password=hunter2secret {{}}")),
        ("notes.txt", format!("{flip} -- sh -c 'grep -q ^m $0 && kill -SEGV $$; cat $0' {{}}")),
        ("notes.txt", "--kinds read-error --cases 3 -- sh -c 'dd if=$0 status=none; :' {}".into()),
        ("d", "--cases 30 -- sh -c 'cat $0/*' {}".into()),
    ] {
        let pages = all_reproduce(&sandbox, &format!("audit {job}"), &rest);
        assert!(!pages.concat().contains("hunter2"));
    }
}

#[test]
fn a_script_fails_a_listing_at_its_start_or_after_some_names() {
    let sandbox = with_notes();
    sandbox.sh("mkdir d; cp notes.txt d/a; echo other > d/b");
    for (names, careless) in [(0, "cat $1/* || :"), (1, "cat $1/*")] {
        sandbox.write("read.sh", careless);
        let pages =
            all_reproduce(&sandbox, "audit d", &format!("--damage read-error:at={names} -- sh read.sh {{}}"));
        sandbox.write("read.sh", "cd $1 && names=$(ls) && cat $names");
        run_script(&sandbox, &pages[0]).exits(0).prints("Not reproduced");
    }
}

#[test]
fn a_script_fails_a_stat_or_the_calls_on_a_draft_of_the_output() {
    let sandbox = with_notes();
    for (damage, careless) in [
        ("stat-error", "if [ -f $1 ]; then cat $1; fi > $2"),
        ("rename-error", "echo > $2; cat $1 > t; mv t $2; exit 0"),
        ("change-error", "cat $1 $1 > t; truncate -r $1 t; mv t $2"),
        ("reread-error", "cat $1 > t; cat t > $2; exit 0"),
        ("sync-error", "cat $1 > t; sync t; mv t $2"),
        ("open-error:of=output", "cat $1 > t$$; mv t$$ $2; exit 0"),
        ("close-error", r#"perl -e 'open F, ">t$$"; print F <STDIN>; close F; rename "t$$", shift' $2 < $1"#),
    ] {
        sandbox.write("read.sh", careless);
        let pages = all_reproduce(
            &sandbox,
            "audit notes.txt",
            &format!("--damage {damage} -- sh read.sh {{}} {{out}}"),
        );
        sandbox.write("read.sh", "cat $1 > t && sync t && mv t $2");
        run_script(&sandbox, &pages[0]).exits(0).prints("Not reproduced");
    }
}

#[test]
fn a_script_passes_once_the_reader_is_mended() {
    let sandbox = with_word();
    sandbox.write("read.sh", "cat $1");
    let pages = all_reproduce(&sandbox, "audit word", "--damage byte:at=2,mask=1 -- sh read.sh {}");
    sandbox.write("read.sh", "grep -x abcdefg $1");
    run_script(&sandbox, &pages[0]).exits(0).prints("Not reproduced");
}

#[test]
fn a_script_knows_each_way_to_refuse() {
    let sandbox = with_word();
    for (rest, file, broken, mended) in [
        ("--refuse-if-stderr 'b.d' -- sh r.sh {}", "r.sh", "cat $1", "grep -x abcdefg $1 || echo bad >&2"),
        ("--refuse-if-stdout 'b.d$' -- sh r.sh {}", "r.sh", "cat $1", "grep -x abcdefg $1 || echo bad"),
        (
            "--python r.py:r --takes text",
            "r.py",
            "r = lambda t: t",
            "r = lambda t: t if 'abc' in t else None",
        ),
    ] {
        sandbox.write(file, broken);
        let pages = all_reproduce(&sandbox, "audit word", &format!("--damage byte:at=2,mask=1 {rest}"));
        sandbox.write(file, mended);
        run_script(&sandbox, &pages[0]).exits(0).prints("Not reproduced");
    }
}

#[test]
fn a_script_tells_a_death_from_the_refusal_that_mends_it() {
    let sandbox = with_word();
    for (death, refusal) in [
        ("kill -SEGV $$", "exit 255"),
        ("{ echo '==1==ERROR: AddressSanitizer: heap-buffer-overflow' >&2; exit 1; }", "exit 1"),
    ] {
        sandbox.write("r.sh", format!("grep -x abcdefg $1 || {death}"));
        let pages = all_reproduce(&sandbox, "audit word", "--damage byte:at=2,mask=1 -- sh r.sh {}");
        sandbox.write("r.sh", format!("grep -x abcdefg $1 || {refusal}"));
        run_script(&sandbox, &pages[0]).exits(0).prints("Not reproduced");
    }
}

#[test]
fn a_script_compares_all_of_a_librarys_result() {
    let sandbox = with_word();
    for code in [
        "import pandas\ndef r(t): return pandas.DataFrame({'v': [t, '']}, index=[0, 0])",
        "import h5py, io\ndef r(t): f = h5py.File(io.BytesIO(), 'w'); f['x'] = [1]; f['x'].attrs['a'] = t; return f",
        "import xml.etree.ElementTree as E\ndef r(t): return E.fromstring(f'<r><i>{t}</i></r>')",
        "import xml.dom.minidom as M\ndef r(t): return M.parseString(f'<r><i/><i>{t}</i></r>')",
        "import email\ndef r(t): return email.message_from_string(f'To: me\\n\\n{t}')",
        "import configparser\ndef r(t): c = configparser.ConfigParser(); c['s'] = {'k': t}; return c",
        "class Order: pass\ndef r(t): o = Order(); o.items, o.read, o.me = [t], True, o; return o",
        "from PIL import Image\ndef r(t): i = Image.new('P', (1, 1)); i.putpalette(t.encode()[:6]); return i",
    ] {
        sandbox.write("r.py", code);
        all_reproduce(&sandbox, "audit word", "--damage byte:at=2,mask=1 --python r.py:r --takes text");
    }
}

#[test]
fn a_script_leaves_the_home_as_it_is() {
    let sandbox = with_word();
    sandbox.sh("mkdir -p h/app; echo old > h/log; ln -s $PWD/h/log h/current");
    sandbox.write("r.sh", "echo new > ~/current; echo new > ${APP_HOME:-~}/made; cat $1");
    let pages = pages(&sandbox, "audit word", "--damage byte:at=2,mask=1 --home h -- sh r.sh {}");
    run_script(&sandbox, &pages[0]).exits(2).prints("Set READER_HOME");
    sandbox.sh("cd x; READER_HOME=../h APP_HOME=$PWD/../h/app bash ../script.sh | grep ^Reproduced");
    assert_eq!(sandbox.sh("cat h/log; ls h/app").stdout, "old\n");
}

#[test]
fn names_and_outputs_stay_text_in_the_page_and_the_script() {
    let sandbox = Sandbox::new();
    let name = "-a'\"$(touch $OLDPWD_hit)```\n<b> é";
    sandbox.write(name, "```\n<script>\n");
    let job = format!("audit {}", shlex::try_quote(&format!("./{name}")).unwrap());
    let pages = all_reproduce(&sandbox, &job, "--damage byte:at=1,mask=1 -- cat {}");
    assert_eq!(run_script(&sandbox, &pages[0]).stderr, "");
    assert!(!pages[0].lines().any(|line| line.starts_with('<')), "{}", pages[0]);
}

#[test]
fn each_page_of_durability_has_the_calls_and_the_missing_step() {
    let sandbox = Sandbox::new();
    sandbox.write("d/f", "old\n");
    let writer = "-- sh -c 'echo new > $0/tmp; mv $0/tmp $0/f' {}";
    for options in ["", "--read 'cat {}/f'"] {
        let pages =
            all_reproduce(&sandbox, "durability d", &format!("{options} --faults power,kill {writer}"))
                .concat();
        assert!(pages.contains("rename tmp to f") && pages.contains("NOT on the disk"), "{pages}");
        assert!(pages.contains("## The missing step\n\nSync"), "{pages}");
    }
    let pages = pages(&sandbox, "durability d", &format!("--faults io {writer}"));
    let unchecked = pages.iter().find(|page| page.contains("result of the write")).unwrap();
    run_script(&sandbox, unchecked).exits(1).prints("Reproduced");
}

#[test]
fn a_script_sees_a_wrong_mode() {
    let sandbox = Sandbox::new();
    sandbox.write("d/f", "old\n");
    let writer = "echo new > $0/tmp || exit; chmod 700 $0/tmp; mv $0/tmp $0/f";
    let pages = pages(&sandbox, "durability d", &format!("--faults io -- sh -c '{writer}' {{}}"));
    let unchecked = pages.iter().find(|page| page.contains("result of the chmod")).unwrap();
    run_script(&sandbox, unchecked).exits(1).prints("Reproduced");
}

#[test]
fn a_script_starts_the_server_and_leaves_none_behind() {
    let sandbox = Sandbox::new();
    sandbox.write("data/appendonlydir/appendonly.aof.manifest", "file log.aof seq 1 type i\n");
    sandbox.write("data/appendonlydir/log.aof", "*3\r\n$3\r\nset\r\n$1\r\nk\r\n$5\r\nvalue\r\n");
    let pid = sandbox.path("pid");
    let serve = "--serve 'redis-server --bind 127.0.0.1 --dir {} --port {port} --appendonly yes --daemonize yes --pidfile pid'";
    let ready = "--ready 'redis-cli -p {port} ping'";

    let damage = "--damage byte:at=25,mask=1,file=appendonlydir/log.aof";
    let page = all_reproduce(
        &sandbox,
        "audit data",
        &format!("{serve} {ready} {damage} -- redis-cli -p {{port}} get k"),
    );
    let keeps_pid = format!("cat data/pid >> {}; cat ../\"$1\".said >&2", pid.display());
    let undamaged =
        page[0].replace("run bad;", "fresh bad; run bad;").replace("cat ../\"$1\".said >&2", &keeps_pid);
    run_script(&sandbox, &undamaged).exits(0).prints("Not reproduced");
    let servers = fs::read_to_string(pid).unwrap();
    assert!(
        servers.lines().count() == 2
            && servers.lines().all(|pid| !fs::exists(format!("/proc/{pid}")).unwrap())
    );

    let read = "--ack 'saved (\\S+)' --read 'redis-cli -p {port} keys *'";
    let client = "-- sh -c 'redis-cli -p {port} set new 1 && echo saved new'";
    let in_memory = serve.replace("--appendonly yes", "--appendonly no");
    all_reproduce(&sandbox, "durability data", &format!("--faults kill {in_memory} {read} {client}"));
    sandbox.sh("mkdir empty");
    for serve in [serve, &serve.replace("--daemonize yes", "")] {
        all_reproduce(&sandbox, "durability empty", &format!("--faults io {serve} {read} {client}"));
    }
    let pages =
        all_reproduce(&sandbox, "durability data", &format!("--faults power {serve} {read} {client}"));
    let whole = pages[0].replace("show bad", "rm -r bad; cp -a new bad; show bad");
    run_script(&sandbox, &whole).exits(0).prints("Not reproduced");
}

#[test]
fn a_script_fails_only_the_sort_of_call_that_makes_a_link() {
    let sandbox = Sandbox::new();
    sandbox.write("d/f", "old\n");
    let pages = pages(&sandbox, "durability d", "--faults io -- sh -c 'ln -s f $0/l; sync $0' {}");
    run_script(&sandbox, &pages[0]).exits(1).prints("Reproduced");
}

#[test]
fn a_script_fails_only_the_writes_to_the_file_of_its_finding() {
    let sandbox = Sandbox::new();
    sandbox.write("d/f", "old\n");
    let writer = "sqlite3 new.db '.output {}/f' 'create table t(a)' .dump";
    all_reproduce(&sandbox, "durability d", &format!("--faults io -- {writer}"));
}

#[test]
fn a_script_fails_one_of_two_syncs_that_each_have_a_process() {
    let sandbox = Sandbox::new();
    sandbox.write("d/f", "old\n");
    let writer =
        |first, second| format!("set -e; cd $1; echo new > t; sync t{first}; mv t f; sync .{second}");
    for (first, second) in [(" || :", ""), ("", " || :")] {
        sandbox.write("w.sh", writer(first, second));
        let pages = all_reproduce(&sandbox, "durability d", "--faults io -- sh w.sh {}");
        sandbox.write("w.sh", writer("", ""));
        run_script(&sandbox, &pages[0]).exits(0).prints("Not reproduced");
    }
}

#[test]
fn a_script_cuts_a_write_short() {
    let sandbox = Sandbox::new();
    sandbox.write("d/f", "old\n");
    let write = "t = os.open('t', os.O_WRONLY | os.O_CREAT, 0o644); os.write(t, bytes(20000)); os.fsync(t)";
    sandbox.write(
        "w.py",
        format!(
            "import os, sys; os.chdir(sys.argv[1]); {write}; os.rename('t', 'f'); os.fsync(os.open('.', 0))"
        ),
    );
    all_reproduce(&sandbox, "durability d", "--faults io -- python3 -S w.py {}");
}

#[test]
fn a_script_passes_once_the_writer_gives_up_on_an_item_that_failed() {
    let sandbox = Sandbox::new();
    sandbox.write("d/old", "x\n");
    sandbox.write("w.sh", "for k in a b; do mkdir $1/$k; echo saved $k; done");
    let job = "--faults io --ack 'saved (\\S+)' --read 'ls {}' -- sh w.sh {}";
    let pages = all_reproduce(&sandbox, "durability d", job);
    sandbox.write("w.sh", "for k in a b; do mkdir $1/$k && echo saved $k; done; true");
    run_script(&sandbox, &pages[0]).exits(0).prints("Not reproduced");
}

#[test]
fn a_script_kills_all_of_the_writer_and_passes_once_that_is_mended() {
    let sandbox = Sandbox::new();
    sandbox.write("d/f", "old\n");
    for broken in [
        "echo new > t; mv f old; mv t f; mv old t",
        "echo new > t; cp t f",
        r#"python3 -c 'open("f", "w").write("new")'"#,
    ] {
        sandbox.write("w.sh", format!("cd $1; {broken}"));
        let pages = all_reproduce(&sandbox, "durability d", "--faults kill --read 'cat {}/f' -- sh w.sh {}");
        sandbox.write("w.sh", "cd $1; echo new > t; cp t u; mv u f");
        run_script(&sandbox, &pages[0]).exits(0).prints("Not reproduced");
    }
}

#[test]
fn a_script_fails_a_sync_or_a_close_and_passes_once_that_is_checked() {
    let sandbox = Sandbox::new();
    sandbox.write("d/f", "old\n");
    let write = "open F, '>', $_ or die; syswrite F, 'new' or die";
    for (call, kind) in [("F->sync", "sync-error"), ("close F", "close-error")] {
        for (job, rest, path, last) in [
            (
                "durability d",
                "--faults io -- perl w.pl {}".into(),
                "$ARGV[0]/t",
                "rename $_, qq($ARGV[0]/f) or die",
            ),
            ("audit d/f", format!("--kinds {kind} -- perl w.pl {{out}} {{}}"), "$ARGV[0]", "1"),
        ] {
            let program = |check| {
                let data =
                    if job == "audit d/f" { write.replace("'new'", "`cat $ARGV[1]`") } else { write.into() };
                format!("$_ = qq({path}); {data}; {call} {check}; {last}; require POSIX; POSIX::_exit(0)")
            };
            sandbox.write("w.pl", program(""));
            let pages = all_reproduce(&sandbox, job, &rest);
            sandbox.write("w.pl", program("or die"));
            run_script(&sandbox, &pages[0]).exits(0).prints("Not reproduced");
        }
    }
}

#[test]
fn a_script_gives_a_writer_and_its_reader_an_absolute_path() {
    let sandbox = Sandbox::new();
    sandbox.write("d/f", "old\n");
    sandbox.write("w.sh", "cd /; echo new > $1/f");
    let pages = all_reproduce(
        &sandbox,
        "durability d",
        r#"--faults kill --read "sh -c 'cd /; cat {}/f'" -- sh w.sh {}"#,
    );
    sandbox.write("w.sh", "cd /; echo new > $1/t; mv $1/t $1/f");
    run_script(&sandbox, &pages[0]).exits(0).prints("Not reproduced");
}

#[test]
fn a_script_sees_an_older_value_and_a_reader_that_hangs() {
    let sandbox = Sandbox::new();
    sandbox.write("d/f", "k 0\n");
    sandbox
        .write("w.sh", "for n in 1 2 3; do echo k $n 1<> $1/f; [ $n != 3 ] || sync $1/f; echo saved k; done");
    all_reproduce(
        &sandbox,
        "durability d",
        r"--faults power --ack 'saved (\S+)' --read 'cat {}/f' -- sh w.sh {}",
    );
    let hangs = r#"--read "sh -c 'grep . {}/f || sleep 600'""#;
    all_reproduce(
        &sandbox,
        "durability d",
        &format!("--faults kill --timeout 1s {hangs} -- sh -c 'echo new > {{}}/f'"),
    );
}

#[test]
fn a_script_cuts_a_read_short() {
    let sandbox = with_word();
    sandbox.write("r.pl", "open F, $ARGV[0]; sysread F, $_, 100; print");
    let pages = all_reproduce(&sandbox, "audit word", "--damage short-read:at=3 -- perl r.pl {}");
    sandbox.write("r.pl", "open F, $ARGV[0]; print while sysread F, $_, 100");
    run_script(&sandbox, &pages[0]).exits(0).prints("Not reproduced");
}

#[test]
fn a_script_sees_a_worker_die_of_which_its_server_says_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("data/f", "0123456789");
    let server = |on_damage: &str| {
        format!(
            "import os, socket, sys
server = socket.create_server(('127.0.0.1', int(sys.argv[2])))
while os.fork(): os.wait()
client, data = server.accept()[0], open(sys.argv[1] + '/f', 'rb').read()
client.sendall(data) if data == b'0123456789' else {on_damage}"
        )
    };
    sandbox.write("s.py", server("os.kill(os.getpid(), 11)"));
    let job = "--damage byte:at=3,file=f --serve 'python3 -S s.py {} {port}' -- bash -c 'grep 0 < /dev/tcp/127.0.0.1/{port}'";
    let pages = all_reproduce(&sandbox, "audit data", job);
    sandbox.write("s.py", server("sys.exit(1)"));
    run_script(&sandbox, &pages[0]).exits(0).prints("Not reproduced");
}

#[test]
fn a_script_gives_the_program_only_copies_of_the_users_files() {
    let sandbox = Sandbox::new();
    sandbox.write("d/f", "old\n");
    sandbox.write(
        "w.sh",
        "cat $1 $1/* > $2/f; for f in $1 $1/*; do echo 2> /dev/null > $f; done; rm -rf $1; true",
    );
    let absolute = sandbox.path("in/f").display().to_string();
    for named in ["./in/f", "./in", "in", "in.ini", &absolute] {
        sandbox.sh("mkdir -p in; echo new | tee in/f in.ini");
        all_reproduce(&sandbox, "durability d", &format!("--faults kill -- sh w.sh {named} {{}}"));
        assert_eq!(sandbox.sh("cat in/f in.ini").stdout, "new\nnew\n", "{named}");
    }
}

#[test]
fn a_script_that_cannot_trace_does_not_say_that_the_fault_is_gone() {
    let sandbox = with_word();
    sandbox.sh("mkdir d; cp word d; mkdir bin; ln -s /bin/false bin/strace");
    for (job, rest) in [
        ("durability d", "--faults kill -- sh -c 'echo new > $0/word' {}"),
        ("audit word", "--kinds read-error --cases 3 -- perl -ne print {}"),
    ] {
        let page = &all_reproduce(&sandbox, job, rest)[0];
        let without = page.replace("#!/bin/bash", "PATH=$PWD/../bin:$PATH");
        run_script(&sandbox, &without).exits(2).prints("needs strace");
    }
}

#[test]
fn a_script_kills_a_writer_between_its_acknowledgement_and_its_save() {
    let sandbox = Sandbox::new();
    sandbox.write("d/f", "old\n");
    let save = "cat f > t; echo k >> t; mv t f";
    for (ack, broken) in [
        ("'saved (\\S+)'", format!("echo saved k; {save}")),
        ("saved", "echo old > f; echo k >> f; echo saved k".into()),
    ] {
        sandbox.write("w.sh", format!("cd $1; {broken}"));
        let job = format!("--faults kill --ack {ack} --read 'cat {{}}/f' -- sh w.sh {{}}");
        let pages = all_reproduce(&sandbox, "durability d", &job);
        sandbox.write("w.sh", format!("cd $1; {save}; echo saved k"));
        run_script(&sandbox, &pages[0]).exits(0).prints("Not reproduced");
    }
}

#[test]
fn a_script_repeats_a_fault_that_comes_only_in_some_runs() {
    let sandbox = with_notes();
    let reader = "sh -c 'gzip -dc $0 || [ $(od -An -N1 -tu1 /dev/urandom) -lt 30 ]' {}";
    let pages =
        all_reproduce(&sandbox, "audit notes.gz", &format!("--kinds truncate --cases 200 -- {reader}"));
    assert!(pages.concat().contains("only in some runs"), "{pages:#?}");
}

#[test]
fn a_failed_close_in_place_has_the_same_page_as_a_kill() {
    let sandbox = Sandbox::new();
    sandbox.write("d/f", "old\n");
    let writer = r#"perl -e 'open F, ">$ARGV[0]/f" or die; syswrite F, "new" or die; close F or die' {}"#;
    assert_eq!(
        all_reproduce(&sandbox, "durability d", &format!("--faults kill,io --read 'cat {{}}/f' -- {writer}"))
            .len(),
        1
    );
}

#[test]
fn a_script_for_a_power_cut_passes_once_the_reader_is_mended() {
    let sandbox = Sandbox::new();
    sandbox.write("d/log", "old ;\n");
    let save = "printf \"$k \" >> log; echo ';' >> log; sync log; echo saved $k";
    sandbox.write("w.sh", format!("cd $1; for k in a b c; do {save}; done"));
    for ack in ["saved", "'saved (\\S+)'"] {
        sandbox.write("r.sh", "grep -aE '^[a-z]+ ;$|^b $' $1/log");
        let job = format!("--faults power --ack {ack} --read 'sh r.sh {{}}' -- sh w.sh {{}}");
        let pages = all_reproduce(&sandbox, "durability d", &job);
        sandbox.write("r.sh", "grep -aE '^[a-z]+ ;$' $1/log");
        run_script(&sandbox, &pages[0]).exits(0).prints("Not reproduced");
    }
}

#[test]
fn a_script_fails_a_call_between_two_acknowledgements() {
    let sandbox = Sandbox::new();
    sandbox.write("d/f", "old\n");
    for (ack, on_failure) in [("saved", "exit 1"), ("'saved (\\S+)'", "exit 1"), ("'saved (\\S+)'", ":")] {
        let writer = |second: &str| {
            let atomic = "{ cat f && echo $k; } > t && mv t f";
            let save = format!("if [ $k = b ]; then {second}; else {atomic}; fi");
            format!("cd $1; for k in a b c; do {save} && echo saved $k || {on_failure}; done")
        };
        sandbox.write("w.sh", writer("all=$(cat f) && printf '%s\\nb\\n' \"$all\" > f"));
        let job = format!("--faults io --ack {ack} --read 'cat {{}}/f' -- sh w.sh {{}}");
        let pages = pages(&sandbox, "durability d", &job);
        let page = pages.iter().find(|page| page.contains("ENOSPC")).unwrap_or_else(|| panic!("{pages:#?}"));
        run_script(&sandbox, page).exits(1).prints("Reproduced");
        sandbox.write("w.sh", writer("{ cat f && echo b; } > t && mv t f"));
        run_script(&sandbox, page).exits(0).prints("Not reproduced");
    }
}

#[test]
fn a_script_has_a_second_fault_on_the_way_around_a_failed_call() {
    let sandbox = Sandbox::new();
    sandbox.write("d/f", "old\n");
    let writer = |detour: &str| {
        let put =
            "sub put { open F, '>', $_[0] and syswrite F, 'new' and ($_[1] or F->sync) and close F or die }";
        let end = "open D, '.'; D->sync or die";
        format!("{put} chdir $ARGV[0]; put 't'; rename 't', 'f' or do {{ {detour} }}; {end}")
    };
    for (faults, detour, words) in [
        ("kill,io", "put 'f'", "only in one atomic step"),
        ("power,io", "put 'u', 1; rename 'u', 'f' or die", "also on the way around"),
        ("power,io", "rename 't', 'f' or die; exit", "also on the way around"),
    ] {
        sandbox.write("w.pl", writer(detour));
        let job = format!("--faults {faults} --read 'cat {{}}/f' -- perl w.pl {{}}");
        let pages = pages(&sandbox, "durability d", &job);
        let page = pages.iter().find(|page| page.contains(words)).unwrap_or_else(|| panic!("{pages:#?}"));
        run_script(&sandbox, page).exits(1).prints("Reproduced");
        sandbox.write("w.pl", writer("put 'u'; rename 'u', 'f' or die"));
        run_script(&sandbox, page).exits(0).prints("Not reproduced");
    }
}

#[test]
fn a_script_reads_what_a_failed_sync_has_left_though_the_writer_told_of_it() {
    let sandbox = Sandbox::new();
    sandbox.write("d/f", "old\n");
    let writer = "sh -c 'cd $0 && echo new > t && mv t f && sync f' {}";
    let pages = all_reproduce(&sandbox, "durability d", &format!("--faults io -- {writer}"));
    assert!(pages.concat().contains("which is under `cases`"), "{pages:#?}");
}

#[test]
fn a_script_kills_a_server_and_passes_once_that_is_mended() {
    let sandbox = Sandbox::new();
    sandbox.write("d/f", "old\n");
    let server = |steps: &str| {
        format!(
            "import os, socket, sys
os.chdir(sys.argv[1]); server = socket.create_server(('127.0.0.1', int(sys.argv[2])))
def save(name): data = open('f').read(); f = open(name, 'w'); f.write(data + 'k\\n'); f.close(); os.rename(name, 'f')
while True:
 with server.accept()[0] as client:
  asked = client.recv(9)
  if asked == b'put\\n': {steps}
  elif asked: client.sendall(open('f', 'rb').read())"
        )
    };
    sandbox.write("ask.sh", "exec 3<> /dev/tcp/127.0.0.1/$1 && echo $2 >&3 && cat <&3");
    let serve = "--serve 'python3 -S s.py {} {port}' --ack 'saved (\\S+)' --read 'bash ask.sh {port} get'";
    let reply = "client.sendall(b'saved k\\n')";
    for broken in [format!("{reply}; save('t')"), format!("save('f'); {reply}")] {
        sandbox.write("s.py", server(&broken));
        let job = format!("--faults kill {serve} -- bash ask.sh {{port}} put");
        let pages = all_reproduce(&sandbox, "durability d", &job);
        sandbox.write("s.py", server(&format!("save('t'); {reply}")));
        run_script(&sandbox, &pages[0]).exits(0).prints("Not reproduced");
    }
}

#[test]
fn a_script_of_an_audit_cuts_a_write_short() {
    let sandbox = with_notes();
    for (out, file) in [("", "STDOUT"), ("{out}", "F")] {
        let reader = |check: &str| {
            format!("open F, '>', $ARGV[1]; $_ = `cat $ARGV[0]`; syswrite({file}, $_) {check} or die")
        };
        sandbox.write("r.pl", reader(""));
        let job = format!("--damage write-error:missing=1 -- perl r.pl {{}} {out}");
        let pages = all_reproduce(&sandbox, "audit notes.txt", &job);
        sandbox.write("r.pl", reader("== length"));
        run_script(&sandbox, &pages[0]).exits(0).prints("Not reproduced");
    }
}

#[test]
fn a_script_cuts_short_only_the_reads_of_the_input() {
    let sandbox = with_word();
    let read = "fs.readSync(fs.openSync(process.argv[2]), b)";
    sandbox.write(
        "r.cjs",
        format!("const fs = require('fs'), b = Buffer.alloc(99); fs.writeSync(1, b, 0, {read})"),
    );
    all_reproduce(&sandbox, "audit word", "--damage short-read:at=0,by=count -- node r.cjs {}");
}

#[test]
fn a_script_for_a_failed_sync_judges_the_data_and_the_acknowledgements() {
    let sandbox = Sandbox::new();
    sandbox.write("d/f", "old\n");
    let writer = |on_failure: &str| {
        let save = "sub save { sysseek F, $at, 0; syswrite F, qq($k\\n) or die; F->sync }";
        let each = format!("$at = -s F; save or {on_failure}; print qq(saved $k\\n)");
        format!(
            "{save} $| = 1; open F, '+<', qq($ARGV[0]/f) or die; for $k (a .. c) {{ {each} }} exit $failed"
        )
    };
    sandbox.write("w.pl", writer("0"));
    let job = "--faults io --ack 'saved (\\S+)' --read 'cat {}/f' -- perl w.pl {}";
    let pages = all_reproduce(&sandbox, "durability d", job);
    let page = pages.iter().find(|page| page.contains("After a failed sync")).unwrap();
    for (on_failure, exit) in [("$failed = 1", 1), ("save or die", 0)] {
        sandbox.write("w.pl", writer(on_failure));
        run_script(&sandbox, page).exits(exit);
    }
}

use std::process::Stdio;

use serde_json::{Value, json};

use crate::harness::Ran;
use crate::server::{Server, requests, served, served_preset, trap};
use crate::{RECIPE, fixtures};

#[test]
fn a_strict_server_passes_and_one_that_trusts_the_extension_is_caught() {
    let (sandbox, server) = served_preset("upload-validation --format png,jpg --limit 32kb");
    sandbox.check("strict", &server.at("strict")).exits(0).prints("PASS");
    assert_eq!(requests(&sandbox)[0]["name"], "whole_png.png", "the control goes first");

    let caught = sandbox.check("trusting", &server.at("extension")).exits(10);
    caught.prints("FAIL The validator accepted 18 files that it should refuse").prints("HTTP 201");
    sandbox.scathe("report trusting").prints("zero-head:bytes=8");
    let rows = sandbox.rows("trusting");
    let findings = rows
        .iter()
        .filter(|row| row["outcome"] == "wrongly_accepted")
        .map(|row| row["target"].as_str().unwrap());
    assert_eq!(
        findings.collect::<Vec<_>>().join(" "),
        "over_1b empty html_as_png html_as_jpg tiff_as_png gif_as_png tiff_as_jpg gif_as_jpg \
         zeroed_png cut_png clipped_png garbled_png zeroed_jpg cut_jpg clipped_jpg garbled_jpg other_type_zeroed over_1b"
    );
}

#[test]
fn a_server_that_reads_only_a_pictures_header_is_caught() {
    let (sandbox, server) = served_preset("upload-validation --format png,jpg --limit 32kb");
    let caught = sandbox.check("out", &server.at("header")).exits(10);
    caught
        .prints("accepted 6 files")
        .prints("cut_png.png")
        .prints("cut_jpg.jpg")
        .prints("truncate:missing=50%")
        .prints("clipped_png.png")
        .prints("clipped_jpg.jpg");
}

#[test]
fn a_server_that_refuses_everything_fails_its_control() {
    let (sandbox, server) = served(RECIPE);
    for (status, remedy) in [(415, "--field"), (401, "--header"), (429, "rate limit"), (500, "HTTP 500")] {
        sandbox
            .check("out", &server.at(&format!("always/{status}")))
            .exits(11)
            .says("the control failed")
            .says(remedy);
    }
    assert!(requests(&sandbox).iter().all(|request| request["name"] == "whole_0001.png"), "no case was sent");
    assert!(!sandbox.path("out").exists());
}

#[test]
fn only_an_answer_about_the_file_counts_as_a_refusal() {
    let (sandbox, server) = served(RECIPE);
    for (behaviour, code, outcome) in [
        ("400", 0, "match"),
        ("422", 0, "match"),
        ("500", 10, "crash"),
        ("503", 10, "crash"),
        ("401", 12, "no_answer"),
        ("408", 12, "no_answer"),
        ("429", 12, "no_answer"),
        ("302", 12, "no_answer"),
        ("409", 12, "no_answer"),
        ("hangup", 12, "no_answer"),
    ] {
        sandbox.check(behaviour, &server.at(&format!("broken/{behaviour}"))).exits(code);
        assert_eq!(sandbox.outcomes(behaviour), format!("match {outcome} {outcome}"));
    }
    sandbox
        .check("silence", &format!("{} --timeout 3s --jobs 2", server.at("broken/silence")))
        .exits(12)
        .prints("timed out");
    sandbox.check("busy", &server.at("busy")).exits(0);

    let url = server.at("strict");
    drop(server);
    sandbox.check("gone", &url).exits(11).says("connection failed");
}

#[test]
fn an_early_413_is_heard_although_the_upload_is_cut_off() {
    let (sandbox, server) =
        served(&format!("{RECIPE}\n  - {{id: big, format: png, size: 30mb, expected: reject}}"));
    sandbox.check("out", &server.at("strict")).exits(0);
    assert_eq!(sandbox.rows("out")[1]["status"], 413);
}

#[test]
fn a_server_that_stops_accepting_proves_nothing_but_one_may_refuse_duplicates() {
    let (sandbox, server) = served(RECIPE);
    sandbox.check("quota", &server.at("quota")).exits(12).prints("had stopped accepting whole files");
    assert_eq!(sandbox.outcomes("quota"), "match match match");
    sandbox.check("once", &Server::start(&sandbox, &[]).at("once")).exits(0);
}

#[test]
fn names_that_no_disk_can_store_are_still_sent() {
    let (sandbox, server) = served_preset("filename-handling --format png");
    sandbox.check("form", &server.at("always/201")).exits(10).prints("look at what it stored");
    let in_form = requests(&sandbox);
    sandbox.check("raw", &format!("--raw {}", server.at("always/201?name={}"))).exits(10);
    let raw = requests(&sandbox).split_off(in_form.len());

    let manifest = sandbox.json_file("files/manifest.json");
    let files = manifest["files"].as_array().unwrap();
    assert!(files.iter().filter(|file| file["materialized"] == false).count() >= 8);
    for file in files {
        let name = file["name"].as_str().unwrap();
        let sent = |requests: &[Value]| {
            requests.iter().find(|sent| sent["sha256"] == file["hashes"]["sha256"]).unwrap().clone()
        };
        assert_eq!(sent(&in_form)["name"], name.replace('"', "%22").replace("\r\n", "%0D%0A"));
        assert_eq!(sent(&raw)["name"], name.trim());
    }
    assert!(raw.iter().any(|sent| sent["path"] == "/always/201?name=..%2Fscathe_escaped.png"));
}

#[test]
fn field_method_form_and_statuses_are_options() {
    let (sandbox, server) = served(RECIPE);
    sandbox
        .check(
            "form",
            &format!("{} --field photo --form album=7 --method put --accept-status 201", server.at("strict")),
        )
        .exits(0);
    let sent = &requests(&sandbox)[0];
    assert_eq!(
        json!([sent["method"], sent["field"], sent["form"], sent["mime"]]),
        json!(["PUT", "photo", {"album": "7"}, "image/png"])
    );
    sandbox.check("raw", &format!("{} --raw", server.at("strict/{}"))).exits(0);
    assert_eq!(requests(&sandbox).last().unwrap()["path"], "/strict/whole_0001.png");

    sandbox
        .check("narrow", &format!("{} --accept-status 200,204", server.at("strict")))
        .exits(11)
        .says("HTTP 201");
    sandbox.check("deaf", &server.at("soft")).exits(12);
    sandbox.check("soft", &format!("{} --refuse-if-body '\"ok\": false'", server.at("soft"))).exits(0);

    let sent = requests(&sandbox).len();
    for (options, words) in [
        ("--accept-status 429", "never mean acceptance"),
        ("--accept-status 5xx", "never mean acceptance"),
        ("--method GET", "cannot carry a file"),
        ("-H 'X-A: b\r\nX-C: d'", "line break"),
        ("-H 'Content-Length: 1'", "leave that header out"),
        ("--refuse-if-body '('", "regular expression"),
        ("-- true", "cannot be used with"),
    ] {
        sandbox.check("usage", &format!("{} {options}", server.at("strict"))).exits(2).says(words);
    }
    sandbox.check("usage", &format!("--url 127.0.0.1:{}/strict", server.port)).exits(2).says("is no URL");
    let ran = sandbox.check("usage", &format!("--url http://me:hunter/2@127.0.0.1:{}/", server.port));
    assert!(!ran.exits(2).says("%2F").stderr.contains("hunter"));
    assert_eq!(requests(&sandbox).len(), sent);
}

#[test]
fn credentials_reach_the_server_and_never_the_evidence() {
    let (sandbox, server) = served(RECIPE);
    sandbox.check("none", &server.at("login")).exits(11);
    let options = "--verbose --keep all -H 'Authorization: Bearer hunter2token' -H 'X-Key: hunter2key' --form csrf=hunter2form";
    let with_headers = sandbox
        .check("headers", &format!("{} {options}", server.at("login?signature=hunter2query")))
        .exits(0);
    let with_login = sandbox.check("login", &server.at("login").replace("//", "//me:hunter2pass@")).exits(0);
    assert!(
        sandbox.rows("headers")[1]["message"].as_str().unwrap().contains("authorization: ***"),
        "the server echoes them"
    );

    let stored = sandbox.sh("for file in $(find headers login -type f); do zstd -dcf $file; done").stdout;
    assert!(stored.contains("X-Key") && stored.contains("zeroed_0001.png"));
    for text in [stored, with_headers.stdout, with_headers.stderr, with_login.stdout, with_login.stderr] {
        assert!(!text.contains("hunter2") && !text.contains("bWU6aHVudGVyMnBhc3M"), "{text}");
    }

    sandbox.scathe("replay login f_0001").exits(2).says("SCATHE_HEADER_AUTHORIZATION");
    let mut replay = sandbox.scathe_command();
    replay.args(["replay", "login", "f_0001"]).env("SCATHE_HEADER_AUTHORIZATION", "Bearer hunter2token");
    Ran::from(replay.output().unwrap()).exits(0).prints("HTTP 415");
}

#[test]
fn a_reply_is_stored_only_if_the_user_asks() {
    let (sandbox, server) = served(RECIPE);
    let options = format!("{} --accept-location ^/files --refuse-if-body 'ok.: fa'", server.at("session"));
    let stored = |out: &str| sandbox.sh(&format!("find {out} -type f -exec zstd -dcf {{}} ';'")).stdout;
    sandbox.check("status", &options).exits(0);
    assert!(!stored("status").contains("hunter2"));
    let matched = sandbox.rows("status").iter().map(|row| row["matched"].to_string()).collect::<Vec<_>>();
    assert_eq!(matched.join(" "), r#""^/files" "ok.: fa" "ok.: fa""#);
    sandbox.verify("status").exits(0);

    sandbox.check("all", &format!("{options} --keep all")).exits(0);
    assert!(stored("all").contains("hunter2signature") && stored("all").contains("hunter2session"));
}

#[test]
fn the_terminal_quotes_a_reply_unless_it_is_a_log_in_the_evidence() {
    let (sandbox, server) = served(&RECIPE.replace("4kb, damage: truncate", "40kb, expected: accept"));
    let options = format!("{} --accept-location ^/files --refuse-if-body 'ok.: fa'", server.at("session"));
    let ran =
        sandbox.check("out", &options).exits(10).says("reply to cut_0001.png (HTTP 303): Location: /files");
    assert!(!ran.stdout.contains("hunter2"));

    sandbox
        .scathe(&format!("prepare check files/manifest.json --out task {}", server.at("session")))
        .exits(0);
    sandbox.scathe("evaluate task").exits(11).says("hunter2session");
    let log = std::fs::File::create(sandbox.path("task/log")).unwrap();
    sandbox.scathe_command().args(["evaluate", "task"]).stderr(log).status().unwrap();
    let log = String::from_utf8(sandbox.read("task/log")).unwrap();
    assert!(log.contains("did not accept") && !log.contains("hunter2"), "{log}");
}

#[test]
fn neither_a_redirect_nor_a_proxy_is_contacted() {
    let (sandbox, server) = served(RECIPE);
    let (listener, port) = trap();
    sandbox.check("away", &server.at(&format!("away/{port}"))).exits(11).says("no redirect is followed");
    sandbox.check("taken", &format!("{} --accept-status 307", server.at(&format!("away/{port}")))).exits(10);

    let mut command = sandbox.scathe_command();
    command.args(shlex::split(&format!("check files/manifest.json {}", server.at("strict"))).unwrap());
    command.envs(
        ["http_proxy", "HTTP_PROXY", "ALL_PROXY"].map(|name| (name, format!("http://127.0.0.1:{port}"))),
    );
    Ran::from(command.env_remove("no_proxy").env_remove("NO_PROXY").output().unwrap()).exits(0);

    assert!(listener.accept().is_err());
    std::net::TcpStream::connect(("127.0.0.1", port)).unwrap();
    listener.set_nonblocking(false).unwrap();
    assert!(listener.accept().is_ok(), "the trap can spring");
}

#[test]
fn https_needs_a_certificate_that_is_trusted() {
    let sandbox = fixtures(RECIPE);
    sandbox.sh(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=test -keyout key.pem \
         -out cert.pem -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE",
    );
    let server = Server::start(&sandbox, &["cert.pem", "key.pem"]);
    let url = format!("https://127.0.0.1:{}/strict", server.port);
    sandbox.check("untrusted", &format!("--url {url}")).exits(11).says("certificate");
    let mut command = sandbox.scathe_command();
    command.args(["check", "files/manifest.json", "--url", &url]).env("SSL_CERT_FILE", "cert.pem");
    Ran::from(command.output().unwrap()).exits(0);
}

#[test]
fn an_interrupt_ends_a_request_that_is_waiting() {
    let (sandbox, server) = served(RECIPE);
    let arguments =
        format!("check files/manifest.json --out out --timeout 1h {}", server.at("broken/silence"));
    let child = sandbox
        .scathe_command()
        .args(shlex::split(&arguments).unwrap())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    sandbox.sh("timeout 60 sh -c 'until grep -qs plainly_bad requests.jsonl; do sleep 0.05; done'");
    rustix::process::kill_process(rustix::process::Pid::from_child(&child), rustix::process::Signal::INT)
        .unwrap();
    Ran::from(child.wait_with_output().unwrap()).exits(130).says("scathe evaluate out");
}

//! Who gets an answer.

use std::fs;

use serde_json::{Value, json};

use crate::harness::Sandbox;
use crate::window::{Window, eventually};

#[test]
fn it_listens_on_loopback_only() {
    let window = Window::open();
    let links = fs::read_dir(format!("/proc/{}/fd", window.process.id())).unwrap();
    let own: Vec<_> = links.filter_map(|link| fs::read_link(link.ok()?.path()).ok()).collect();
    let tables =
        ["tcp", "tcp6"].map(|table| fs::read_to_string(format!("/proc/net/{table}")).unwrap_or_default());
    let rows =
        tables.iter().flat_map(|table| table.lines()).map(|row| row.split_whitespace().collect::<Vec<_>>());
    let sockets = rows.filter(|row| own.contains(&format!("socket:[{}]", row[9]).into()));
    let addresses: std::collections::BTreeSet<_> = sockets.map(|row| row[1].to_owned()).collect();
    let loopback = u32::from_ne_bytes([127, 0, 0, 1]);
    assert_eq!(addresses, [format!("{loopback:08X}:{:04X}", window.port)].into());
}

#[test]
fn nothing_is_served_without_the_whole_token() {
    let window = Window::open();
    let other = Window::open();
    let token = &window.token;
    assert!(token.len() == 32 && *token != other.token);
    let get = |target: String| window.send(&window.head("GET", &target), "");
    let targets =
        |token: &str| [format!("/?token={token}"), format!("/{token}/main.js"), format!("/{token}/listing")];
    assert_eq!(targets(token).map(|target| get(target).status), [200; 3]);
    let wrong = ["", &token[..31], &format!("{token}0"), &other.token].map(targets);
    for target in wrong.into_iter().flatten().chain(["/".into(), "/main.js".into(), format!("/{token}")]) {
        let response = get(target);
        response.refuses(403, "open the whole address");
        assert!(!response.body.contains(token) && !response.head.contains(token));
    }
    get(format!("/{token}/../Cargo.toml")).refuses(404, "nothing at this address");
}

#[test]
fn another_host_is_refused_even_with_the_token() {
    let window = Window::open();
    let port = window.port;
    let line = format!("GET /?token={} HTTP/1.1", window.token);
    let with = |host: String| window.send(&format!("{line}\r\nHost: {host}"), "");
    assert_eq!(with(format!("localhost:{port}")).status, 200);
    for host in [
        format!("rebound.invalid:{port}"),
        format!("127.0.0.1.invalid:{port}"),
        format!("127.0.0.1:{}", port - 1),
        format!("127.0.0.1:{port}\r\nHost: rebound.invalid"),
        "127.0.0.1".into(),
    ] {
        with(host).refuses(403, "only to 127.0.0.1 and localhost");
    }
    window.send(&line, "").refuses(403, "only to 127.0.0.1 and localhost");
}

#[test]
fn another_origin_starts_nothing_even_with_the_token() {
    let window = Window::open();
    let body = json!({"words": ["damage"]}).to_string();
    let head = window.head("POST", &format!("/{}/runs/test", window.token));
    let from =
        |origin| window.send(&format!("{head}\r\nOrigin: {origin}\r\nContent-Length: {}", body.len()), &body);
    let own = format!("http://127.0.0.1:{}", window.port);
    for origin in
        ["null".into(), "http://site.invalid".into(), format!("{own}0"), own.replace("http", "https")]
    {
        from(origin).refuses(403, "only to its own page");
    }
    assert_eq!(window.state(), Value::Null);
    assert_eq!(from(own).json()["line"], "scathe damage");
}

#[test]
fn a_request_too_large_is_refused_before_it_is_read() {
    let window = Window::open();
    let head = window.head("POST", &format!("/{}/command", window.token));
    window.send(&format!("{head}\r\nContent-Length: 99999999999"), "").refuses(413, "at most 2 MB");
    let chunks = format!("100000\r\n{}\r\n", " ".repeat(1 << 20)).repeat(2) + "1\r\n \r\n0\r\n\r\n";
    window.send(&format!("{head}\r\nTransfer-Encoding: chunked"), &chunks).refuses(413, "at most 2 MB");
    assert_eq!(window.send(&format!("{head}\r\nCookie: {}", "a".repeat(200_000)), "").status, 431);
    window.ask("POST", "command", &json!({"words": 1})).refuses(400, "malformed");
    assert_eq!(window.ask("POST", "command", &json!({"words": ["damage", "a".repeat(1 << 20)]})).status, 200);
}

#[test]
fn the_page_runs_only_its_own_scripts_and_a_report_runs_none() {
    let window = Window::open();
    let page = window.send(&window.head("GET", &format!("/?token={}", window.token)), "");
    for words in ["default-src 'none'; script-src 'self';", "frame-ancestors 'none'", "nosniff", "no-store"] {
        assert!(page.head.contains(words), "no {words} in {}", page.head);
    }
    window.run("damage", 0);
    let report = window.ask("GET", "runs/test/report", &Value::Null).head;
    assert!(
        report.contains("policy: sandbox allow-top-navigation-by-user-activation; default-src 'none';")
            && !report.contains("script-src"),
        "{report}"
    );
}

/// A sandbox with a `browser` that notes the address that it is given.
fn with_browser() -> (Sandbox, std::path::PathBuf) {
    let sandbox = Sandbox::new();
    sandbox.sh("printf '#!/bin/sh\\necho \"$1\" > ../opening; mv ../opening ../opened\\n' > browser; chmod +x browser");
    let browser = sandbox.path("browser");
    (sandbox, browser)
}

#[test]
fn the_browser_gets_an_address_that_works_once_unless_it_is_left_alone() {
    let (sandbox, browser) = with_browser();
    let quiet = Window::open_with(sandbox, |command| command.env("BROWSER", browser).arg("--no-open"));
    let (sandbox, browser) = with_browser();
    let window = Window::open_with(sandbox, |command| command.env("BROWSER", browser));
    let opened = eventually(|| fs::read_to_string(window.sandbox.path("opened")).ok());
    assert!(!opened.contains(&window.token));
    let target = opened.trim().strip_prefix(&format!("http://127.0.0.1:{}", window.port)).unwrap();
    let first = window.send(&window.head("GET", target), "");
    assert!(first.status == 303 && first.head.contains(&window.address), "{first:?}");
    window.send(&window.head("GET", target), "").refuses(403, "out of date");
    quiet.run("damage", 0);
    assert!(!quiet.sandbox.path("opened").exists());
}

#[test]
fn the_port_can_be_chosen_and_a_taken_one_is_refused() {
    let first = Window::open();
    let port = first.port.to_string();
    first
        .scathe(&format!("window --no-open --port {port}"))
        .exits(5)
        .says(&format!("cannot listen on port {port}"));
}

//! Flow files, against a site with a login.

use crate::harness::{Ran, Sandbox};
use crate::server::{Server, trap};
use crate::{RECIPE, fixtures};

const LOGIN: &str = r#"
headers: {X-CSRF: "{cookie:csrf}", X-Key: hunter2key}
login:
  - url: /login
    save: {token: 'regex:name="token" value="(\w+)"'}
  - url: /login
    form: {user: hunter2user, password: "{env:PASSWORD}", token: "{token}"}
"#;
const ENCODED: &str = r#"
upload:
  - url: /encoded
    json: {name: "{name}", size: "{size}", data: "{base64}"}
    save: {id: "json:/id"}
"#;
const FETCH: &str = r#"
fetch:
  - {url: "/names/{id}", save: {stored_name: "json:/name"}}
  - {url: "/files/{id}", content: same}
"#;
const SIGNED: &str = r#"
refuse_if_body: failed
upload:
  - url: /signed
    json: {name: "{name}"}
    save: {id: "json:/id", put: "json:/put", post: "json:/post", fields: "json:/fields"}
  - {url: "{put}", method: PUT, body: "{file}"}
  - {url: "/done/{id}", method: POST, save: {job: "header:Location"}}
  - {url: "{job}", poll_while: pending}
"#;

impl Sandbox {
    fn with_password(&self, arguments: &str) -> Ran {
        let mut command = self.scathe_command();
        command.args(shlex::split(arguments).unwrap()).env("PASSWORD", "hunter2 pass&");
        Ran::from(command.env("SCATHE_FLOW", "flow.yaml").output().unwrap())
    }

    /// Runs a flow against a site with this flaw.
    fn flow(&self, out: &str, parts: &[&str], flaw: &str) -> Ran {
        let site = Server::of_script(self, "store.py", &[flaw]);
        self.write("flow.yaml", parts.concat());
        self.with_password(&format!("check files/manifest.json --out {out} --flow flow.yaml {}", site.at("")))
    }

    fn assert_no_secret(&self, out: &str, ran: &Ran) {
        let stored = self.sh(&format!("for file in $(find {out} -type f); do zstd -dcf $file; done")).stdout;
        assert!(stored.contains("login POST /login"));
        assert!([&stored, &ran.stdout, &ran.stderr].iter().all(|text| !text.contains("hunter2")), "{stored}");
    }
}

fn preset(arguments: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.scathe(&format!("generate --preset {arguments} --out files")).exits(0);
    sandbox
}

#[test]
fn a_login_with_a_token_and_a_json_body_reach_the_site_and_never_the_evidence() {
    let sandbox = fixtures(RECIPE);
    let site = Server::of_script(&sandbox, "store.py", &[]);
    sandbox.write("flow.yaml", format!("base: http://127.0.0.1:{}{LOGIN}{ENCODED}", site.port));
    let ran = sandbox
        .with_password("check files/manifest.json --out out --flow flow.yaml --verbose --keep all")
        .exits(0);
    assert!(sandbox.rows("out")[1]["message"].as_str().unwrap().contains("***"), "the site echoes them");
    sandbox.assert_no_secret("out", &ran);
    sandbox.verify("out").exits(0);

    sandbox.scathe("replay out f_0001").exits(2).says("SCATHE_FLOW");
    sandbox.with_password("replay out f_0001").exits(0).prints("HTTP 422");
    sandbox.write("flow.yaml", [LOGIN, SIGNED].concat());
    sandbox.with_password("replay out f_0001").exits(2).says("other requests");
}

#[test]
fn a_failed_or_missing_login_fails_the_control() {
    let sandbox = fixtures(RECIPE);
    sandbox
        .flow("out", &[&LOGIN.replace("hunter2user", "other"), ENCODED], "")
        .exits(11)
        .says("2 of `login` failed");
    sandbox.flow("out", &["accept_status: '302'", ENCODED], "").exits(11).says("asks for a login");
}

#[test]
fn a_presigned_upload_is_judged_by_what_polling_finds() {
    let sandbox = fixtures(RECIPE);
    let ran = sandbox.flow("put", &[LOGIN, SIGNED], "").exits(0);
    sandbox.assert_no_secret("put", &ran);
    let as_form = SIGNED.replace(
        r#""{put}", method: PUT, body: "{file}""#,
        r#""{post}", fields: "{fields}", multipart: {f: "{file}"}"#,
    );
    sandbox.flow("post", &[LOGIN, &as_form], "").exits(0);
    let impatient = SIGNED.replace(", poll_while: pending", "");
    sandbox.flow("impatient", &[LOGIN, &impatient], "").exits(10);
}

#[test]
fn a_host_that_the_flow_does_not_name_is_not_contacted() {
    let sandbox = fixtures(RECIPE);
    let (listener, port) = trap();
    let host = format!("127.0.0.1:{port}");
    sandbox.flow("out", &[LOGIN, SIGNED], &host).exits(2).says("add it to `hosts`");
    assert!(listener.accept().is_err());
    // Once it is named it is contacted, and nobody answers there.
    drop(listener);
    sandbox
        .flow("named", &[&format!("hosts: ['{host}']"), LOGIN, SIGNED], &host)
        .exits(11)
        .says("connection failed");
}

#[test]
fn names_are_judged_as_they_were_stored() {
    let sandbox = preset("filename-handling");
    sandbox.flow("sound", &[LOGIN, ENCODED, FETCH], "").exits(0);
    sandbox.flow("unseen", &[LOGIN, ENCODED], "escapes").exits(12).prints("only a look at what it stored");
    sandbox
        .flow("escapes", &[LOGIN, ENCODED, FETCH], "escapes")
        .exits(10)
        .prints("as \"../scathe_escaped.txt\"");
    assert_eq!(sandbox.targets_with("escapes", "wrongly_stored"), "parent deep backslash doubled");
    sandbox.flow("garbles", &[LOGIN, ENCODED, FETCH], "garbles").exits(10).prints("a name that is garbled");
    assert!(!sandbox.rows("garbles").iter().any(|row| row.to_string().contains("rÃ©sumÃ©")));
    for out in ["sound", "unseen", "escapes", "garbles"] {
        sandbox.verify(out).exits(0);
    }
}

#[test]
fn changed_bytes_are_a_finding_unless_the_flow_allows_conversion() {
    let sandbox = fixtures(RECIPE);
    sandbox.flow("same", &[LOGIN, ENCODED, FETCH], "changes").exits(10).prints("with other bytes");
    sandbox.flow("converted", &[LOGIN, ENCODED, &FETCH.replace("same", "converted")], "changes").exits(0);
    for flaw in ["empties", "asks-login"] {
        let ran = sandbox.flow(flaw, &[LOGIN, ENCODED, &FETCH.replace("same", "converted")], flaw);
        ran.exits(11).says("in place of the file");
    }
    sandbox
        .flow("lost", &[LOGIN, ENCODED, &FETCH.replace("json:/name", "json:/other")], "")
        .exits(11)
        .says("fetched back");
}

#[test]
fn a_script_is_a_finding_only_where_it_would_run() {
    let sandbox = preset("active-content --format svg,html");
    sandbox.flow("download", &[LOGIN, ENCODED, FETCH], "").exits(0);
    sandbox.flow("page", &[LOGIN, ENCODED, FETCH], "serves").exits(10).prints("its script runs");
    assert_eq!(sandbox.targets_with("page", "wrongly_stored"), "script_svg script_html");
    sandbox.verify("page").exits(0);
}

#[test]
fn a_flow_that_could_not_run_is_refused_before_anything_is_sent() {
    let sandbox = fixtures(RECIPE);
    let (listener, port) = trap();
    for (flow, words) in [
        ("upload: [{url: /a}]", "sends the file"),
        ("upload: [{url: '/a/{id}', body: '{file}'}]", "nothing has saved {id}"),
        ("upload: [{url: /a, json: {a: '{base64}', b: '{file}'}}]", "use {base64}"),
        ("upload: [{url: /a, body: '{file}', form: {a: b}}]", "only one of"),
        ("upload: [{url: /a, body: '{file}', headers: {A: '{env:NOT_SET_HERE}'}}]", "NOT_SET_HERE"),
        ("upload: [{url: /a, body: '{file}', save: {a: id}}]", "write json:/a/b"),
        ("upload: [{url: /a, bodi: '{file}'}]", "bodi"),
    ] {
        sandbox.write("flow.yaml", flow);
        sandbox.check("out", &format!("--flow flow.yaml --url http://127.0.0.1:{port}")).exits(3).says(words);
    }
    assert!(listener.accept().is_err());
}

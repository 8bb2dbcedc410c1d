//! The part of a script that serves the input, and makes its transfer fail.

use std::path::PathBuf;

use scathe_engine::report::script::Script;
use scathe_evidence::Text;
use scathe_evidence::audit::{Cut, Encoding, Framing, Resume, Transfer, TransferKind};

use super::script::copy_original;
use crate::http::{content_type, last_event, url};
use crate::report::rows::{CaseRow, StoredAudit};

/// It serves the folder `served`. While there is a file `faulty` it runs `FAULT`, but spares a request for each byte of that.
const SERVER: &str = r#"import email.utils, http.server, os, re, socket, struct, sys, time, urllib.parse, zlib
port, prefix, aimed_at, content_type, last_event = sys.argv[1:]
runs = {}
class Server(http.server.SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    def log_message(self, *_): pass
    def translate_path(self, path):
        parts = urllib.parse.unquote(path.split("?")[0], errors="surrogateescape").split("/")[1:]
        if parts[0] != prefix or ".." in parts: return "nothing"
        return next(filter(os.path.isfile, ["/".join(["served", *parts[1:2]])]), os.path.join("served", *parts[1:]))
    def reply(self, status, headers, length, *pieces):  # With no length it is chunked, and b"" ends it.
        self.send_response(status)
        framing = {"Transfer-Encoding": "chunked"} if length is None else {"Content-Length": length}
        for header in {**headers, **framing}.items(): self.send_header(*header)
        self.end_headers()
        for piece in pieces if self.command != "HEAD" else ():
            self.wfile.write(b"%x\r\n%b\r\n" % (len(piece), piece) if length is None else piece); time.sleep(0.02)
    def do_GET(self):
        self.rfile.read(int(self.headers["Content-Length"] or 0))
        while self.headers["Transfer-Encoding"] and len(self.rfile.read(int(self.rfile.readline(), 16) + 2)) > 2: pass
        path = os.path.normpath(self.translate_path(self.path))
        if os.path.isdir(path) and self.path.split("?")[0].endswith("/") and not os.path.isfile(path + "/index.html"):
            names = [urllib.parse.quote(os.fsencode(name)) + "/" * os.path.isdir(f"{path}/{name}") for name in sorted(os.listdir(path))]
            links = "".join(f'<a href="{name}">{name}</a><br>\n' for name in names)
            data, kind = f"<!DOCTYPE html>\n<html><body>\n{links}</body></html>\n".encode(), "text/html; charset=utf-8"
        elif os.path.isfile(path := path + "/index.html" * (os.path.isdir(path) and self.path.endswith("/"))):
            data, kind = open(path, "rb").read(), content_type if path == aimed_at else self.guess_type(path)
        else: return super().do_HEAD() if self.command == "HEAD" else super().do_GET()
        head = {"Content-Type": kind, "ETag": '"new"', "Accept-Ranges": "bytes"}
        head["Last-Modified"], since = self.date_time_string(1e9), email.utils.parsedate(self.headers["If-Modified-Since"])
        if self.headers["If-None-Match"] == head["ETag"] or (not self.headers["If-None-Match"] and since and since[:6] >= time.gmtime(1e9)[:6]):
            return self.reply(304, head, len(data))
        part = lambda start, end: {**head, "Content-Range": f"bytes {start}-{end - 1}/{len(data)}"}
        status, headers, start, end = 200, head, 0, len(data)
        chunked = lambda length: None if self.request_version == "HTTP/1.1" else length
        asked = re.fullmatch(r"bytes=(\d*)-(\d*)", self.headers["Range"] or "")
        if asked and self.headers["If-Range"] in (None, head["ETag"], head["Last-Modified"]):
            start, end = (int(asked[1]), min(int(asked[2] or end) + 1, end)) if asked[1] else (max(end - int(asked[2]), 0), end)
            if start >= end: return self.reply(416, {"Content-Range": f"bytes */{len(data)}"}, 0)
            status, headers = 206, part(start, end)
        if path == aimed_at and os.path.exists("faulty"):
            met = runs.setdefault(spared := os.path.getsize("faulty"), [])
FAULT
        self.reply(status, headers, end - start, data[start:end])
    do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_GET
server = http.server.ThreadingHTTPServer(("127.0.0.1", int(port)), Server)
print(flush=True); server.serve_forever()"#;

/// Where the script's server listens. Both parts come from the plan's hash, so other users cannot guess the path.
pub struct Address {
    port: u16,
    prefix: String,
}

impl Address {
    pub fn of(audit: &StoredAudit) -> Self {
        let hash = audit.folder.plan_sha256().to_string();
        // Linux gives out the ports from 32,768 on by itself.
        let port = 20_000 + u16::from_str_radix(&hash[..4], 16).unwrap_or(0) % 12_000;
        Self { port, prefix: hash[4..20].into() }
    }

    pub fn url(&self, name: &Text) -> Text {
        Text::from(&url(self.port, &self.prefix, &name.0))
    }
}

/// Adds the lines that start the server.
pub fn start(script: &mut Script, audit: &StoredAudit, row: &CaseRow, transfer: Transfer) {
    let Address { port, prefix } = Address::of(audit);
    let spec = &audit.spec;
    script.line("mkdir served; export no_proxy=127.0.0.1 NO_PROXY=127.0.0.1");
    for name in spec.sidecars.iter().map(|sidecar| &sidecar.name).chain([&spec.target]) {
        script.line(copy_original(name, "served"));
    }
    script.line("cat > server.py << 'END'");
    let fault: Vec<_> = fault(transfer).iter().map(|line| format!("            {line}")).collect();
    SERVER.replace("FAULT", &fault.join("\n")).lines().for_each(|line| script.line(line));
    script.line("END");

    let file = row.case.file.iter().map(Text::as_path);
    let path: PathBuf = ["served".as_ref(), spec.target.as_path()].into_iter().chain(file).collect();
    let event = last_event(transfer.kind, &spec.format);
    let words = [Text::from(&path), content_type(&path, &spec.format).into(), event.into()];
    let words = words.map(|word| word.quoted()).join(" ");
    script.line(format!("exec 3< <(exec python3 server.py {port} {prefix} {words}); server=$!"));
    script.line(r#"trap 'kill $server; remove "$work"' EXIT; read -ru 3 || exit 2"#);
}

/// Adds the lines that run the client against the fault, with `check` after each run.
pub fn run(script: &mut Script, transfer: Transfer, may_run_again: bool, check: &str) {
    let runs = match transfer.kind {
        kind if kind.is_rerun() => "run bad; rm faulty; run bad",
        TransferKind::CutBody(_) | TransferKind::BadResume(_) if may_run_again => "run bad || run bad",
        _ => "run bad",
    };
    script.line("# A client's first request may only look at the head, so the second try spares that.");
    script.line("for spared in 0 1; do");
    script.line(format!("  fresh bad; truncate -s $spared faulty; {runs}; status=$?"));
    script.line(format!("  {check}"));
    script.line("done");
}

/// The Python that answers a request with the fault, or goes on to a sound reply.
fn fault(Transfer { at, times, after, kind }: Transfer) -> Vec<String> {
    let mut conditions = vec![match kind {
        TransferKind::ErrorStatus { of_head: true, .. } => r#"self.command == "HEAD""#.into(),
        _ => r#"self.command != "HEAD""#.into(),
    }];
    conditions.extend(at.map(|at| format!("start <= {at} < end")));
    let at = at.unwrap_or(0);
    let error = |status| {
        vec![format!(
            r#"body = b'{{"error":{{"code":{status}}}}}'; self.reply({status}, {{"Retry-After": 0}}, len(body), body)"#
        )]
    };
    let earlier = format!(
        r#"data, headers = bytes(byte ^ (48 <= byte < 58 or 98 <= byte < 122 or nth == {at}) for nth, byte in enumerate(data, 1)), {{**headers, "ETag": '"old"', "Last-Modified": self.date_time_string(9e8)}}"#
    );
    let mut lines = Vec::new();
    let reply = match kind {
        TransferKind::ErrorStatus { status, .. } => error(status),
        TransferKind::RerunAfterError => error(503),
        TransferKind::RerunAfterMissing => error(404),
        TransferKind::Redirect { status } => vec![format!(
            r#"self.reply({status}, {{"Location": self.path.split("?")[0] + f"?moved={{len(met)}}"}}, 5, b"moved")"#
        )],
        TransferKind::CutBody(how) => {
            if how.framing != Framing::Length {
                // A server that sends chunks offers no ranges.
                lines.push("if end - start == len(data): status, headers = 200, head".into());
                lines.push(r#"del headers["Accept-Ranges"]"#.into());
            }
            cut(at, how)
        }
        TransferKind::Rerun => cut(at, Cut::default()),
        TransferKind::BadResume(Resume::Changed) => [vec![earlier], cut(at, Cut::default())].concat(),
        TransferKind::BadRange(Resume::Changed) => return vec![format!("if end <= {at}: {earlier}")],
        TransferKind::BadResume(resume) => {
            lines.push(format!(
                "if len(met) - spared >= {} and status == 206: return {}",
                after.unwrap_or(0) + times.unwrap_or(1),
                other_range(resume)
            ));
            cut(at, Cut::default())
        }
        TransferKind::BadRange(resume) => {
            conditions.push("status == 206".into());
            vec![other_range(resume).into()]
        }
        TransferKind::CutEncoding(encoding) => {
            let (name, body) = match encoding {
                Encoding::Gzip => (
                    "gzip",
                    format!(
                        "z = zlib.compressobj(0, wbits=31); body = z.compress(data[:{at}]) + z.flush(zlib.Z_SYNC_FLUSH)"
                    ),
                ),
                Encoding::Zstd => (
                    "zstd",
                    format!(
                        r#"body = bytes.fromhex("28b52ffd0038") + b"".join((len(raw) << 3).to_bytes(3, "little") + raw for raw in re.findall(b"(?s).{{1,32768}}", data[:{at}]))"#
                    ),
                ),
            };
            vec![
                body,
                format!(r#"self.reply(200, {{**head, "Content-Encoding": "{name}"}}, len(body), body)"#),
            ]
        }
        TransferKind::SplitBody { single_bytes, is_chunked } => {
            let length = if is_chunked { "chunked(end - start)" } else { "end - start" };
            vec![
                format!("cuts = sorted({{start, end, *range({at}, min({}, end))}})", at + single_bytes + 1),
                format!(
                    r#"self.reply(status, headers, {length}, *(data[a:b] for a, b in zip(cuts, cuts[1:])), b"")"#
                ),
            ]
        }
        TransferKind::EndEarly | TransferKind::ErrorEvent | TransferKind::FailureEvent => {
            vec![format!(
                r#"body = data[:{at}] + last_event.encode(); self.reply(200, head, chunked(len(body)), *filter(None, [body]), b"")"#
            )]
        }
        TransferKind::CutHead { lines: 0 } => vec!["self.close_connection = True".into()],
        TransferKind::CutHead { .. } => {
            vec![r#"self.wfile.write(b"HTTP/1.1 200 OK\r\n"); self.close_connection = True"#.into()]
        }
        TransferKind::Stall => {
            vec![format!("self.reply(status, headers, end - start, data[start:{at}]); self.rfile.read()")]
        }
    };

    let first = after.unwrap_or(0);
    let turns = times.map_or(format!("len(met) - spared > {first}"), |times| {
        format!("{first} < len(met) - spared <= {}", first + times)
    });
    lines.extend([
        format!("if {}:", conditions.join(" and ")),
        "    met.append(path)".into(),
        format!("    if {turns}:"),
    ]);
    lines.extend(reply.iter().map(String::as_str).chain(["return"]).map(|line| format!("        {line}")));
    lines
}

fn cut(at: u64, Cut { framing, resets, announces_close }: Cut) -> Vec<String> {
    let headers = if announces_close { r#"{**headers, "Connection": "close"}"# } else { "headers" };
    let length = if framing == Framing::Length { "end - start" } else { "chunked(end - start)" };
    let mut lines =
        vec![format!("self.reply(status, {headers}, {length}, *filter(None, [data[start:{at}]]))")];
    if framing == Framing::InsideChunk {
        lines.push(r#"self.wfile.write(b"" if chunked(1) else b"10\r\n")"#.into());
    }
    lines.push("self.close_connection = True".into());
    if resets {
        // A reset takes with it what the client has not read.
        lines.push("time.sleep(0.3)".into());
        lines.push(
            r#"self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))"#
                .into(),
        );
        lines.push("self.connection.close()".into());
    }
    lines
}

fn other_range(resume: Resume) -> &'static str {
    match resume {
        Resume::Earlier => "self.reply(206, part(start // 2, end), end - start // 2, data[start // 2:end])",
        Resume::Later => "self.reply(206, part(at := (start + end) // 2, end), end - at, data[at:end])",
        Resume::Shifted => {
            "self.reply(206, part(at := start // 2, at + end - start), end - start, data[at:][:end - start])"
        }
        Resume::Shorter => {
            "self.reply(206, part(start, at := (start + end + 1) // 2), at - start, data[start:at])"
        }
        Resume::Refused => r#"self.reply(503, {"Retry-After": 0}, 4, b"busy")"#,
        _ => "self.reply(200, head, len(data), data)",
    }
}

//! Validators that say no in ways of their own, and probes that break one rule each.

use crate::harness::Sandbox;
use crate::server::{Server, served, served_preset};
use crate::{RECIPE, fixtures};

const WAYS: &str = r#"
from pydantic import TypeAdapter, ValidationError
def library(whole):
    try: return TypeAdapter(int).validate_python(7 if whole else 'x')
    except ValidationError as error: return error.errors()
ways = dict(
    pair=lambda whole: (whole, None if whole else ValueError('broken')),
    flag=lambda whole: {'valid': whole},
    listed=lambda whole: [] if whole else ['broken'],
    none=lambda whole: {'format': 'png'} if whole else None,
    library=library,
    words=lambda whole: 'fine' if whole else 'broken',
)
for name, way in ways.items():
    globals()['lax_' + name] = lambda path, way=way: way(open(path, 'rb').read(4) == b'\x89PNG')
    globals()['sound_' + name] = lambda path, way=way: way(open(path, 'rb').read()[1:4] == b'PNG' and b'IEND' in open(path, 'rb').read())
"#;

#[test]
fn a_functions_refusal_is_read_however_it_is_returned() {
    let sandbox = fixtures(RECIPE);
    sandbox.write("v.py", WAYS);
    for way in ["pair", "flag", "listed", "none", "library"] {
        sandbox.check(way, &format!("--jobs 1 --python v:sound_{way}")).exits(0);
        sandbox.verify(way).exits(0);
        sandbox.check(&format!("lax-{way}"), &format!("--jobs 1 --python v:lax_{way}")).exits(10);
        assert_eq!(sandbox.outcomes(&format!("lax-{way}")), "match match wrongly_accepted", "{way}");
    }
    let ran = sandbox.check("words", "--python v:sound_words").exits(12);
    ran.prints("returned fine").prints("returned broken").prints("--refuse-if-stdout");
    sandbox.verify("words").exits(0);
    sandbox.check("told", "--refuse-if-stdout broken --python v:sound_words").exits(0);
}

#[test]
fn an_answer_unlike_both_controls_gives_no_verdict() {
    let sandbox = fixtures(RECIPE);
    let validators = r"
import numpy
def why(path):
    content = open(path, 'rb').read()
    return 1 if content[1:4] != b'PNG' else 0 if b'IEND' in content else 2
def codes(path): return why(path)
def words(path): return {'status': ['clean', 'blocked', 'invalid'][why(path)]}
def both(path): return {'valid': why(path) != 1, 'errors': ['broken'] if why(path) else []}
def warns(path):
    if why(path) == 1: raise ValueError('no picture')
    if why(path) == 2: return 'accepted with a warning'
def lists(path): return [warns(path)] if why(path) else []
async def awaited(path): return numpy.bool_(not why(path))
";
    sandbox.write("v.py", validators);
    for name in ["codes", "words", "both", "warns"] {
        sandbox.check(name, &format!("--jobs 1 --python v:{name}")).exits(12);
        sandbox.verify(name).exits(0);
    }
    sandbox.check("lists", "--jobs 1 --python v:lists").exits(10);
    sandbox.check("awaited", "--jobs 1 --python v:awaited").exits(0);
    sandbox.write("bug.py", "import sys, v\nif v.why(sys.argv[1]): no_such_name");
    sandbox.check("bug", "-- python3 bug.py {}").exits(10);
    assert!(sandbox.outcomes("bug").ends_with("crash"));
}

#[test]
fn an_empty_result_is_a_value_and_no_refusal() {
    let sandbox = fixtures(
        "targets: [{id: a, format: txt, size: 9, expected: accept}, {id: b, format: txt, size: 0, expected: reject}]",
    );
    sandbox.write("v.py", "def read(path): return open(path, encoding='utf-8').read()\ndef sound(path): return read(path) or None");
    sandbox.check("lax", "--python v:read").exits(10);
    sandbox.check("sound", "--python v:sound").exits(0);
}

#[test]
fn a_form_that_answers_200_with_an_error_is_unknown_until_a_flag_says_how_it_refuses() {
    let (sandbox, server) = served(RECIPE);
    let ran = sandbox.check("untold", &server.at("page")).exits(12).prints("--refuse-if-body");
    let ran =
        ran.prints("gave no answer about 2 files").says("Home Saved").says("(HTTP 200): It's no picture");
    assert!(!ran.stderr.contains("DOCTYPE"), "{}", ran.stderr);
    sandbox.verify("untold").exits(0);
    sandbox.check("told", &format!("{} --refuse-if-body errorlist", server.at("page"))).exits(0);
    sandbox.check("mistold", &format!("{} --refuse-if-body elsewhere", server.at("page"))).exits(12);

    sandbox.check("placed", &format!("{} --accept-location /done", server.at("page/done"))).exits(0);
    // Ids, sizes and the file's own name do not make two replies differ.
    sandbox.check("echo", &server.at("echo")).exits(10);
}

#[test]
fn no_pass_without_a_refusal() {
    let (sandbox, server) = served("targets: [{id: a, format: png, size: 1kb, count: 2, expected: accept}]");
    sandbox.check("sound", &server.at("strict")).exits(0);
    sandbox.check("idle", &server.at("always/200")).exits(12).prints("refused nothing");
    for out in ["sound", "idle"] {
        sandbox.verify(out).exits(0);
    }
}

#[test]
fn a_loose_pattern_a_substring_a_denylist_and_a_look_at_both_ends_are_caught() {
    let (sandbox, server) = served_preset("upload-validation --format png --limit 32kb");
    for (hole, targets) in [
        ("pattern", "no_dot longer"),
        ("substring", "shorter"),
        ("denylist", "named_html named_svg no_dot longer shorter unlisted"),
        ("ends", "garbled_png"),
    ] {
        sandbox.check(hole, &server.at(hole)).exits(10);
        assert_eq!(sandbox.targets_with(hole, "wrongly_accepted"), targets);
    }
}

#[test]
fn a_real_decoder_refuses_the_damage_in_the_middle() {
    let sandbox = Sandbox::new();
    for limit in ["1000", "3kb", "9kb", "20kb"] {
        sandbox
            .scathe(&format!(
                "generate --preset upload-validation --format png,jpg --deny '' --limit {limit} --out {limit}"
            ))
            .exits(0);
    }
    let script = "import glob, PIL.Image
for path in glob.glob('*/garbled_*'):
    picture = PIL.Image.open(path)
    try: picture.load()
    except OSError: print('refused')";
    sandbox.write("decode.py", script);
    assert_eq!(sandbox.sh("python3 decode.py").stdout, "refused\n".repeat(8));
}

#[test]
fn a_file_over_the_limit_also_comes_in_pieces_and_without_a_length() {
    let (sandbox, _) = served_preset("size-boundaries --format png --limit 8kb --spread 1b");
    let server = Server::of_script(&sandbox, "counting.py", &[]);
    sandbox.check("sound", &format!("--raw {}", server.at("sound"))).exits(0);
    for (hole, id) in [("stops", "f_0003-pieces"), ("header", "f_0003-chunked")] {
        sandbox
            .check(hole, &format!("--raw {}", server.at(hole)))
            .exits(10)
            .prints("accepted 1 file")
            .prints(id);
        sandbox.verify(hole).exits(0);
    }
}

#[test]
fn a_flow_fetches_a_token_for_each_upload_and_follows_a_relative_location() {
    let (sandbox, _) = served("targets: [{id: a, format: png, size: 1kb, send-as: é.png, expected: accept}]");
    let server = Server::of_script(&sandbox, "counting.py", &[]);
    let flow = r#"accept_status: [201, 204]
upload:
  - {url: /token, save: {token: "regex:t\\d+"}}
  - url: /tus/files/
    method: POST
    headers: {Upload-Metadata: "filename {name_base64}", X-Token: "{token}"}
    save: {place: "header:Location"}
  - {url: "{place}", method: PATCH, body: "{file}"}
fetch: [{url: "{place}", content: same}]"#;
    sandbox.write("flow.yaml", flow);
    sandbox.check("out", &format!("--flow flow.yaml {}", server.at(""))).exits(0);
    sandbox.write("flow.yaml", flow.replace("/token", "/gone"));
    sandbox
        .check("lost", &format!("--flow flow.yaml {}", server.at("")))
        .exits(11)
        .says("request 1 of `upload`");
}

//! Holes that real endpoints have, and habits of sound ones that are no holes.

use crate::RECIPE;
use crate::harness::{Sandbox, shared};
use crate::server::{Server, requests, served, served_preset};

#[test]
fn trust_in_the_declared_type_or_in_any_decodable_picture_is_caught() {
    let (sandbox, server) = served_preset("upload-validation --format png --limit 32kb");
    sandbox.check("strict", &server.at("strict")).exits(0);
    for (hole, targets) in [
        ("declared", "named_html named_svg program script_last no_dot longer shorter unlisted allowed_type"),
        ("trusting", "other_type_zeroed"),
        ("decodable", "tiff_as_png gif_as_png"),
    ] {
        sandbox.check(hole, &server.at(hole)).exits(10);
        assert_eq!(sandbox.targets_with(hole, "wrongly_accepted"), targets);
    }
}

#[test]
#[ignore = "needs ../shared"]
fn djangos_image_field_is_told_from_its_remedy() {
    let sandbox = Sandbox::new();
    sandbox.scathe("generate --preset upload-validation --format jpg --limit 20kb --out files").exits(0);
    let [reported, mended] = ["check", "check_fixed"].map(|function| {
        let file = shared("reported/other-picture/validate.py");
        sandbox.check(function, &format!("--python {}:{function}", file.display())).exits(10);
        sandbox.targets_with(function, "wrongly_accepted")
    });
    // Neither decodes a JPEG's pixels.
    assert_eq!(mended, "cut_jpg clipped_jpg garbled_jpg");
    assert_eq!(reported, format!("tiff_as_jpg gif_as_jpg {mended}"));
}

#[test]
fn damage_that_no_reader_is_known_to_refuse_does_not_fail_a_sound_server() {
    let (sandbox, server) = served(
        "targets: [{id: whole, format: jpg, size: 20kb, expected: accept},
                   {id: sector, format: jpg, size: 20kb, count: 20, damage: zero-sector}]",
    );
    sandbox.check("out", &server.at("strict")).exits(0).prints("That is no failure");
    assert!(sandbox.outcomes("out").contains("unjudged"));
    sandbox.verify("out").exits(0);
}

#[test]
fn throttling_is_waited_out_and_is_never_an_answer() {
    for (behaviour, code, outcome) in [
        ("403/now", 0, "match"),
        ("503/date", 0, "match"),
        ("403/long", 12, "no_answer"),
        ("503/long", 12, "no_answer"),
    ] {
        let (sandbox, server) = served(RECIPE);
        sandbox.check("out", &server.at(&format!("throttle/{behaviour}"))).exits(code);
        assert_eq!(sandbox.outcomes("out"), format!("match {outcome} {outcome}"));
        assert_eq!(sandbox.rows("out")[1]["status"] == 415, code == 0);
        sandbox.verify("out").exits(0);
    }
}

#[test]
fn a_redirect_is_read_by_where_it_leads() {
    let (sandbox, server) = served(RECIPE);
    let to_login = format!("{} --accept-status 302", server.at("redirect/accounts/login/"));
    sandbox.check("login", &to_login).exits(12).says("Location: /accounts/login/");
    let to_form = format!("{} --accept-location ^/files/", server.at("redirect/form"));
    sandbox.check("unmatched", &to_form).exits(12).prints("--refuse-if-location");
    sandbox.check("matched", &format!("{to_form} --refuse-if-location ^/form")).exits(0);
    for out in ["login", "unmatched", "matched"] {
        sandbox.verify(out).exits(0);
    }
}

#[test]
fn a_pattern_sees_through_gzip_and_a_charset() {
    let (sandbox, server) = served(RECIPE);
    for charset in ["utf-8", "iso-8859-1", "utf-16le"] {
        sandbox
            .check(charset, &format!("{} --refuse-if-body refusé", server.at(&format!("packed/{charset}"))))
            .exits(0);
    }
    sandbox.check("deaf", &server.at("packed/utf-8")).exits(12).says("refusé");
}

#[test]
fn a_second_run_works_on_a_server_that_refuses_names_which_it_has() {
    let sandbox = crate::fixtures(RECIPE);
    for status in [409, 400] {
        let server = Server::start(&sandbox, &[]);
        let url = server.at(&format!("unique/{status}"));
        sandbox.check(&format!("first-{status}"), &url).exits(0);
        let second = format!("second-{status}");
        sandbox.check(&second, &url).exits(0).prints("fresh ones were used");
        assert_eq!(sandbox.rows(&second)[2]["status"], 415, "the content was refused, and not the name");
    }
}

#[test]
fn a_file_goes_under_the_name_and_type_that_its_manifest_gives() {
    let (sandbox, server) = served(
        "targets: [{id: a, format: png, size: 1kb, expected: accept},
                   {id: b, format: png, size: 1kb, send-as: ../b.png, content_type: text/x-test, expected: sanitize}]",
    );
    sandbox.check("out", &server.at("strict")).exits(12).prints("UNKNOWN");
    let sent = &requests(&sandbox)[2];
    assert!(sent["name"] == "../b.png" && sent["mime"] == "text/x-test", "{sent}");
}

//! The window writes only under its folder, and runs only what it offers.

use std::fs;

use crate::window::Window;

const GENERATE: &str = "generate --format txt --size 100 --out";

/// A window whose folder has links out of it, to nothing and within it.
fn with_links() -> Window {
    let window = Window::open();
    window.sandbox.sh(
        "mkdir outside home/inside; echo some words > outside/a.txt; cd home
         ln -s ../outside away; ln -s ../outside/new dangling; ln -s inside near; ln -s ../outside/a.txt a.txt",
    );
    window
}

#[track_caller]
fn assert_outside_is_untouched(window: &Window) {
    let listed = window.sandbox.sh("find . -path ./home -prune -o -print | sort; cat outside/a.txt").stdout;
    assert_eq!(listed, ".\n./outside\n./outside/a.txt\nsome words\n");
}

#[test]
fn no_spelling_of_a_path_leads_outside() {
    let window = with_links();
    let absolute = |name| window.sandbox.path(name).display().to_string();
    for out in [
        "..",
        "../outside/new",
        "../home-too",
        "new/../../outside",
        "../made/../home/new",
        "away",
        "away/new",
        "away/..",
        "new/../away",
        "dangling",
        &absolute("outside/new"),
    ] {
        window.start(&format!("{GENERATE} {out}")).refuses(403, "leads outside");
    }
    for (out, real) in
        [("a/b", "a/b"), ("near/c", "inside/c"), ("../home/d", "d"), (&absolute("home/e"), "e"), (".", ".")]
    {
        window.run(&format!("{GENERATE} {out}"), 0);
        assert!(window.sandbox.path(format!("home/{real}/files_0001.txt")).exists(), "{out}");
    }
    assert_outside_is_untouched(&window);
}

#[test]
fn a_recipe_cannot_send_its_output_outside() {
    let window = with_links();
    let recipe = |output| format!("targets: [{{id: a, format: txt, size: 100}}]\noutput: {output}");
    for output in ["{dir: ../outside}", "{dir: away/new}"] {
        window.sandbox.write("home/r.yaml", recipe(output));
        window.start("generate r.yaml").refuses(403, "leads outside");
    }
    window.run("generate r.yaml --out instead", 0);
    window.sandbox.write("home/r.yaml", recipe("{manifest: ../outside/m.json}"));
    window.run("generate r.yaml", 3);
    window.sandbox.sh("mkfifo home/pipe.yaml");
    window.start("generate pipe.yaml").refuses(400, "there is no file");
    assert_outside_is_untouched(&window);
}

#[test]
fn every_command_that_writes_is_confined_and_one_that_reads_is_not() {
    let window = with_links();
    window.run("audit ../outside/a.txt --cases 3 --out e -- cat {}", 10);
    window.run("break ../outside/a.txt --damage bit --out broken.txt", 0);
    for command in [
        "audit a.txt --out away/e -- cat {}",
        "break a.txt --damage bit --out dangling",
        "report e --out a.txt",
        "replay e any --out ../outside/case",
        "evaluate away",
        "recipe fmt -w a.txt",
        "cleanup away/manifest.json --yes",
    ] {
        window.start(command).refuses(403, "leads outside");
    }
    window.sandbox.sh("ln -s ../outside home/scathe.out");
    window.start("audit a.txt -- cat {}").refuses(403, "scathe.out leads outside");
    assert_outside_is_untouched(&window);
}

#[test]
fn a_link_from_outside_to_a_manifest_inside_removes_nothing_beside_the_link() {
    let window = with_links();
    window.run(&format!("{GENERATE} made"), 0);
    window.sandbox.sh("cp home/made/files_0001.txt outside; ln -s ../home/made/manifest.json outside");
    window.start("cleanup ../outside/manifest.json --yes").refuses(403, "leads outside");
    window.run("cleanup made/manifest.json --yes", 0);
    let exists = |folder| fs::exists(window.sandbox.path(folder).join("files_0001.txt")).unwrap();
    assert!(exists("outside") && !exists("home/made"));
}

#[test]
fn what_is_withheld_is_refused_and_not_only_hidden() {
    let window = with_links();
    window.scathe("prepare audit a.txt --cases 3 --no-confine --out free -- cat {}").exits(0);
    window.scathe("prepare audit a.txt --cases 3 --out bound -- cat {}").exits(0);
    window.sandbox.write("home/list.txt", "a.txt --no-confine -- cat {}\n");
    for (command, words) in [
        ("compare --run list.txt", "a list that holds --no-confine"),
        ("window --no-open", "scathe window"),
        ("prepare audit a.txt -- cat {}", "scathe prepare"),
        ("audit a.txt --no-confine -- cat {}", "--no-confine"),
        ("evaluate free", "a plan made with --no-confine"),
    ] {
        window.start(command).refuses(403, &format!("does not run {words}"));
    }
    window.start("__supervise").refuses(400, "unrecognized subcommand");
    window.run("evaluate bound", 10);
}

#[test]
fn a_baseline_outside_is_not_updated() {
    let window = with_links();
    let audit =
        |baseline| format!("audit a.txt --cases 2 --baseline {baseline} --update-baseline -- cat {{}}");
    window.start(&audit("away/known")).refuses(403, "leads outside");
    window.run(&audit("known"), 0);
    assert_outside_is_untouched(&window);
}

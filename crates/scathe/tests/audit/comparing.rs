//! `scathe compare`.

use serde_json::json;

use crate::sandbox;

#[test]
fn a_list_of_pairs_is_run_ranked_and_joined() {
    let sandbox = sandbox();
    let list = "\u{feff}# the same rows\r\n\r\nrows.txt --cases 100 -- cat {}\r\n\
                lax: rows.gz --cases 100 -- sh -c 'gzip -dc {} 2>&-; true'\r\n\
                scathe audit rows.gz --cases 100 -- gzip -dc {}\r\n\
                broken: rows.gz -- xz -dc {}\r\n";
    sandbox.write("pairs.txt", list);
    let ran = sandbox.scathe("compare --run pairs.txt --evidence all --json").exits(11).json();
    let names: Vec<_> =
        ran["runs"].as_array().unwrap().iter().map(|run| run["name"].as_str().unwrap()).collect();
    assert_eq!(names, ["rows.gz", "lax", "rows.txt"]);
    assert_eq!(ran["runs"][0]["evidence"], "all/rows.gz");
    assert_eq!(
        (&ran["runs"][0]["uniform"]["rate"], &ran["runs"][2]["uniform"]["rate"]),
        (&json!(0.0), &json!(1.0))
    );
    assert_eq!(ran["not_measured"][0]["name"], "broken");

    let [joined] = &ran["joined"].as_array().unwrap()[..] else { panic!("{ran}") };
    let pairs = sandbox.rows("all/rows.gz").into_iter().zip(sandbox.rows("all/lax"));
    assert_eq!(
        joined["disagreeing"],
        pairs.filter(|(one, other)| one["outcome"] != other["outcome"]).count()
    );
    assert_eq!(joined["disagreements"][0]["outcomes"], json!(["refusal", "silent_error"]));

    sandbox.scathe("compare all").exits(0).prints("rows.gz and lax disagree on");
    let csv = sandbox.scathe("compare all/rows.txt all/rows.gz --format csv").exits(0).stdout;
    assert!(
        csv.lines().nth(1).unwrap().starts_with("all/rows.gz,all/rows.gz,rows.gz,gzip,gzip -dc {},"),
        "{csv}"
    );
    sandbox.scathe("compare all --out ranking.HTML").exits(0);
    assert!(String::from_utf8(sandbox.read("ranking.HTML")).unwrap().contains("3 of 4 runs compared"));
}

#[test]
fn a_mistake_in_the_list_is_named_before_anything_runs() {
    let sandbox = sandbox();
    for (line, words) in
        [("rows.gz --caess 5 -- cat {}", "line 2: unexpected argument"), ("gone -- cat {}", "gone:")]
    {
        sandbox.write("pairs.txt", format!("rows.gz -- gzip -dc {{}}\n{line}\n"));
        let ran = sandbox.scathe("compare --run pairs.txt --evidence all").says(words);
        assert!(ran.code != Some(0) && !sandbox.path("all").exists());
    }
}

use scathe_evidence::durability::Layout;

use super::*;

/// `outputs` has one for the start, one for each item, and one for the end.
fn items(acked: &[&str], outputs: &[&str]) -> Items {
    Items::new(&commits(acked), &sorted(outputs))
}

fn commits(acked: &[&str]) -> Vec<Commit> {
    let items = [None].into_iter().chain(acked.iter().map(|item| Some(Text::from(item)))).chain([None]);
    (0..).zip(items).map(|(at, item)| Commit { at, lines: 0, item }).collect()
}

fn sorted(outputs: &[&str]) -> Vec<Option<Vec<u8>>> {
    outputs.iter().map(|output| Some(in_order(Layout::Document, output.as_bytes()))).collect()
}

fn found(items: &Items, output: &str, acked: &[&str]) -> Found {
    let acked: Vec<_> = acked.iter().map(Text::from).collect();
    items.find(&in_order(Layout::Document, output.as_bytes()), &Vec::from_iter(&acked), true, usize::MAX).0
}

#[test]
fn items_in_flight_may_be_there_or_not_and_nothing_else_may_change() {
    let items = items(&["k1", "k10"], &["old 0", "old 0\nk1 a", "old 0\nk1 a\nk10 b", "old 0\nk1 a\nk10 b"]);
    for (output, acked, expected) in [
        ("old 0", &[][..], Found::Commit(0)),
        ("k10   b\n\nold 0", &[], Found::Commit(3)),
        ("old 0\nk10 b", &["k1"], Found::Lacking),
        ("old 0\nk1 b", &[], Found::Other),
        ("old 0\nk1 a\nk1 a", &["k1"], Found::Other),
        ("k1 a", &["k1"], Found::Gone),
    ] {
        assert_eq!(found(&items, output, acked), expected, "{output:?}");
    }
}

#[test]
fn an_item_is_not_found_inside_a_longer_one() {
    let items = items(&["u:1:a", "u:1"], &["", "u:1:a", "u:1:a", "u:1:a\nu:1"]);
    assert_eq!(found(&items, "u:1:a", &["u:1:a", "u:1"]), Found::Lacking);
    assert_eq!(found(&items, "u:1\nu:1:a", &["u:1:a", "u:1"]), Found::Commit(3));
}

#[test]
fn an_item_is_not_found_in_the_value_of_another() {
    let items = items(&["1", "2"], &["", "1|2", "1|2\n2|7", "1|2\n2|7"]);
    assert_eq!(found(&items, "1|2", &["1"]), Found::Commit(3));
    assert_eq!(found(&items, "1|2", &["1", "2"]), Found::Lacking);
}

#[test]
fn an_item_is_not_found_in_the_name_of_its_draft() {
    let items = items(&["k1"], &["", "k1.json.tmp", "k1.json"]);
    assert_eq!(found(&items, "k1.json.tmp", &["k1"]), Found::Lacking);
    assert_eq!(found(&items, "k1.json", &["k1"]), Found::Commit(2));
}

#[test]
fn an_update_is_lost_while_the_old_value_stands() {
    let items = items(&["k"], &["k old", "k new", "k new"]);
    assert_eq!(found(&items, "k old", &[]), Found::Commit(0));
    assert_eq!(found(&items, "k old", &["k"]), Found::Lacking);
    assert_eq!(found(&items, "", &[]), Found::Gone);
}

#[test]
fn an_item_is_unfinished_if_its_value_comes_after_its_acknowledgement() {
    for (then, last, is_unfinished) in [
        ("k:", "k: value", true),
        ("k val", "k value", true),
        ("('k', None)", "('k', 'value')", true),
        ("0 k", "5 k", true),
        ("k pending", "k done", false),
        ("k: value", "k: value,", false),
    ] {
        assert_eq!(items(&["k"], &["", then, last]).unfinished.is_some(), is_unfinished, "{then}");
    }
    assert_eq!(items(&["k", "k"], &["", "k", "k value", "k value"]).unfinished, None);
}

#[test]
fn so_is_an_item_in_a_list_on_one_line() {
    for (then, last, is_unfinished) in [
        ("[('a', None)]", "[('a', 'x'), ('b', 'y')]", true),
        (r#"{"a": ""}"#, r#"{"a": "x", "b": "y"}"#, true),
        (r#"[{"id": "a", "v": "val"}]"#, r#"[{"id": "a", "v": "value"}, {"id": "b"}]"#, true),
        ("a", "a b", false),
        ("[(0, 'a'), (0, 'z')]", "[(0, 'a'), (1, 'b'), (0, 'z')]", false),
        ("{a: 1, b: null}", "{a: 1, b: 2}", false),
        ("{a: 1, z: 0}", "{a: 1, b: 2, z: 0}", false),
    ] {
        let items = items(&["a", "b"], &["", then, last, last]);
        assert_eq!(items.unfinished.is_some(), is_unfinished, "{then}");
    }
}

#[test]
fn old_data_is_removed_if_nothing_takes_its_place() {
    for (old, last, is_removed) in [
        ("x 1\ny 2", "a 1\nb 2", true),
        ("row 1\nrow 2", "row 2\nrow a\nrow b", true),
        ("7", "a\nb", true),
        (r#"{"x": 1}"#, r#"{"a": 1, "b": 2}"#, true),
        (r#"{"x": 1, "count": 1}"#, r#"{"x": 1, "a": 2, "b": 3, "count": 3}"#, false),
        ("a red\nb green", "a blue\nb blue", false),
        ("x\n(1 row)", "x\na\nb\n(3 rows)", false),
        ("(empty array)", "a\nb", false),
        ("[]", "['a', 'b']", false),
        ("key not found\nkey not found", "a 1\nb 2", false),
        ("id name\nNo rows found", "id name\na 1\nb 2", false),
        ("x null\ny 2", "a 1\nb 2\ny 2", true),
        ("x|precious", "x|\na|1\nb|2", true),
        ("('x', 42)\n('y', 1)", "('x', None)\n('y', 1)\na\nb", true),
        ("x\ncount 1 of 3", "x\na\nb\ncount 3 of 3", false),
        ("x no\ny no", "a 1\nb 2", true),
        ("old 1\nx 2", "a 1\nb 2\nx 2\nzzz 9", true),
        ("precious", "a\nb\njunk", true),
        ("x\n1 entry", "x\na\nb\n3 entries", false),
        ("x\nd41d8cd98f00", "x\na\nb\n9e107d9d372b", false),
        ("x\nstate: idle", "x\na\nb\nstate: busy", false),
        ("a\nred", "a\nblue\nb\ngreen", false),
    ] {
        let items = items(&["a", "b"], &[old, last, last, last]);
        assert_eq!(found(&items, old, &[]), Found::Commit(0), "{old}");
        assert_eq!(found(&items, last, &["a", "b"]) == Found::Gone, is_removed, "{old}");
    }
}

#[test]
fn so_is_the_last_item_if_a_value_on_another_line_changes_after_it() {
    for (then, last, is_unfinished) in [
        ("k = a\nv =", "k = a\nv = body", true),
        ("k = a\nv = red", "k = a\nv = blue", true),
        ("k = a\nv = red", "k = a\nv = red\nk = b\nv = blue", false),
        ("x\n(1 row)", "x\na\n(2 rows)", false),
        ("a 1\n(1 row)", "a 1\nb 2\n(2 rows)", false),
        ("a:", "a:\nvalue 5", true),
    ] {
        assert_eq!(items(&["a"], &["", then, last]).unfinished.is_some(), is_unfinished, "{last}");
    }
    for (after_b, last, is_unfinished) in [("a\n5\nb", "a\n5\nb\n5", true), ("a\nb", "a\nb\ndone", false)] {
        assert_eq!(
            items(&["a", "b"], &["", "a", after_b, last]).unfinished.is_some(),
            is_unfinished,
            "{last}"
        );
    }
}

#[test]
fn an_old_row_is_missed_in_a_table_whose_columns_grow() {
    let items = items(&["a"], &["|x|y|", "|x|y |\n|a|long|", "|x|y |\n|a|long|"]);
    assert_eq!(found(&items, "|a|long|", &[]), Found::Gone);
}

#[test]
fn a_list_need_not_hold_an_item_that_was_refused() {
    let items = items(&["a", "b", "c"], &["[]", "[a]", "[a, b]", "[a, b, c]", "[a, b, c]"]);
    assert_eq!(found(&items, "[a, c]", &["a", "c"]), Found::Commit(4));
}

#[test]
fn a_list_on_one_line_is_judged_by_its_words() {
    let items = items(&["a", "b"], &["[]", "['a']", "['a', 'b']", "['a', 'b']"]);
    assert_eq!(found(&items, "['b']", &[]), Found::Commit(3));
    assert_eq!(found(&items, "['b']", &["a"]), Found::Lacking);
    assert_eq!(found(&items, "['a', 'c']", &["a"]), Found::Other);
}

#[test]
fn an_item_that_the_reader_shows_as_before_brings_no_new_state() {
    for (old, after_a, after_b, is_unchanged) in [
        ("b 1", "a 1\nb 1", "a 1\nb 1", true),
        ("b 1", "b 1", "a 1\nb 1", true),
        ("x|b", "a|1\nx|b", "a|1\nx|b", true),
        ("{b: 1}", "{a: 2, b: 1}", "{a: 2, b: 1}", true),
        ("b 1", "a 1\nb 2", "a 1\nb 2", false),
        ("b\nred", "a\nb\nblue\nred", "a\nb\nblue\ngreen", false),
        ("b", "a\nb\nred", "a\nb\nblue\nred", false),
        ("{b: 1}", "{a: 2, b: 1}", "{a: 2, b: 3}", false),
        ("", "a 1", "a 1", false),
    ] {
        let items = items(&["a", "b"], &[old, after_a, after_b, after_b]);
        assert_eq!(items.unchanged, is_unchanged.then(|| "b".into()), "{after_b}");
    }
}

#[test]
fn so_does_one_that_is_acknowledged_again_and_stays_as_it_is() {
    for (acked, outputs, is_uncounted) in [
        (["a", "a", "a"], ["", "a 1", "a 2", "a 3", "a 3"], false),
        (["a", "a", "a"], ["", "a 1", "a 2", "a 2", "a 2"], true),
        (["a", "a", "a"], ["", "a 1", "a 1", "a 3", "a 3"], true),
        (["a", "a", "a"], ["a 0", "a 0", "a 2", "a 3", "a 3"], true),
        (["a", "b", "a"], ["", "a 1", "a 2\nb 1", "a 2\nb 1", "a 2\nb 1"], false),
        (["a", "b", "a"], ["", "a 1", "a 1\nb 1", "a 1\nb 1", "a 1\nb 1"], true),
        (["a", "b", "a"], ["", "a=1", "a=1 b=1", "a=2 b=1", "a=2 b=1"], false),
        (["a", "a", "b"], ["", "a=1", "a=1 b=1", "a=1 b=1", "a=1 b=1"], true),
    ] {
        assert_eq!(items(&acked, &outputs).uncounted().next().is_some(), is_uncounted, "{outputs:?}");
    }
}

#[test]
fn a_total_may_be_new_only_for_a_choice_of_items_that_no_commit_has() {
    let last = "a 1\nb 2\nx 50\nsum 53";
    let items = items(&["a", "b"], &["x 50\nsum 50", "a 1\nx 50\nsum 51", last, last]);
    for (output, expected) in [
        ("b 2\nx 50\nsum 52", Found::Commit(3)),
        ("a 1\nx 50\nsum 52", Found::Other),
        ("b 2\nx 5\nsum 7", Found::Other),
        ("b 3\nx 50\nsum 53", Found::Other),
    ] {
        assert_eq!(found(&items, output, &[]), expected, "{output:?}");
    }
}

#[test]
fn a_rule_that_grows_with_its_table_is_no_data() {
    let last = "┌──────┐\n│ x    │\n│ long │";
    let items = items(&["long"], &["┌───┐\n│ x │", last, last]);
    assert_eq!(found(&items, last, &["long"]), Found::Commit(2));
}

#[test]
fn an_item_is_there_with_all_its_lines_or_with_none() {
    let (one, last) = ("order a\nline a", "order a\nline a\norder b\nline b");
    let orders = items(&["a", "b"], &["", one, last, last]);
    assert_eq!(found(&orders, "order a", &[]), Found::Half);
    assert_eq!(found(&orders, "order b\nline b", &[]), Found::Commit(3));
    let later_step = items(&["a", "b"], &["", "order a", last, last]);
    assert_eq!(found(&later_step, "order a", &[]), Found::Commit(3));

    let last = "a 5\nb 5\nbank 90";
    let transfers = items(&["a", "b"], &["bank 100", "a 5\nbank 95", last, last]);
    for (output, expected) in
        [("a 5\nbank 100", Found::Half), ("bank 95", Found::Half), ("b 5\nbank 95", Found::Commit(3))]
    {
        assert_eq!(found(&transfers, output, &[]), expected, "{output:?}");
    }
}

#[test]
fn a_total_goes_with_a_batch_and_a_new_heading_with_nothing() {
    let (batch, html) = ("a 1\nb 1\nsum 2", "<td>a\nbolt\n<td>a\nnut");
    assert_eq!(
        found(&items(&["a", "b"], &["sum 0", batch, batch, batch]), "a 1\nb 1\nsum 0", &[]),
        Found::Half
    );
    assert_eq!(found(&items(&["a"], &["", html, html]), "<td>a\nbolt", &[]), Found::Half);
    assert_eq!(found(&items(&["a"], &["", "table t\na", "table t\na"]), "table t", &[]), Found::Commit(2));
}

#[test]
fn each_acknowledged_update_is_owed_and_none_that_is_in_flight() {
    for (outputs, output, acks, is_behind) in [
        (["k 0", "k 1", "k 2", "k 3", "k 3"], "k 0", 1, true),
        (["k 0", "k 1", "k 2", "k 3", "k 3"], "k 1", 2, true),
        (["k 0", "k 1", "k 2", "k 3", "k 3"], "k 2", 2, false),
        (["k 0", "k 2", "k 3", "k 3", "k 3"], "k 2", 2, false),
        (["k on", "k off", "k on", "k off", "k off"], "k on", 1, false),
        (["k\n0", "k\n1", "k\n2", "k\n3", "k\n3"], "k\n1", 2, true),
    ] {
        let found = found(&items(&["k"; 3], &outputs), output, &["k"; 3][..acks]);
        assert_eq!(found == Found::Behind, is_behind, "{output} in {outputs:?}");
    }
    assert!(items(&["k"; 2], &["k 0", "k 0", "k 2", "k 2"]).uncounted().next().is_some());
}

#[test]
fn a_total_may_be_new_for_a_choice_of_updates_too() {
    let last = "a 1\nb 2\nsum 3";
    let items = items(&["a", "b"], &["a 0\nb 0\nsum 0", last, last, last]);
    assert_eq!(found(&items, "a 1\nb 0\nsum 1", &[]), Found::Commit(3));
    assert_eq!(found(&items, "a 1\nb 2\nsum 1", &[]), Found::Other);
}

#[test]
fn an_old_count_is_not_the_item_that_looks_like_it() {
    let items = items(&["1", "3"], &["3", "1|x\n4", "1|x\n3|y\n5", "1|x\n3|y\n5"]);
    assert_eq!(found(&items, "1|x\n4", &["1"]), Found::Commit(3));
}

#[test]
fn items_that_each_get_another_row_before_the_next_are_unfinished() {
    let (second, last) = ("order a\nline a\norder b", "order a\nline a\norder b\nline b");
    assert!(items(&["a", "b"], &["", "order a", second, last]).unfinished.is_some());
    assert!(items(&["a", "b"], &["", "order a", "order a\norder b", last]).unfinished.is_none());
}

#[test]
fn only_the_numbers_of_rows_that_count_up_may_change() {
    let last = "1 old\n2 a\n3 b";
    let items = items(&["a", "b"], &["1 old", last, last, last]);
    for (output, expected) in [
        ("1 old\n2 b", Found::Commit(3)),
        ("1 old\n4 b", Found::Other),
        ("1 old\n2 b\n3 b", Found::Other),
        ("1 b", Found::Gone),
    ] {
        assert_eq!(found(&items, output, &["b"]), expected, "{output:?}");
    }
}

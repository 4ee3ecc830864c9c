//! The page in a real browser, used with the mouse and the keyboard.

use super::chromium::{Chromium, SHIFT};
use super::{AWKWARD, AWKWARD_SHOWN, TARGETS, awkward_text, long_function, page_of};
use crate::output;
use serde_json::json;

type Part = fn(&mut Chromium);

/// The lines of a column that have a solid highlight.
fn lit(browser: &mut Chromium, title: &str) -> Vec<String> {
    browser.texts(&format!("[data-title='{title}'] .row[data-colour]:not(.faint)"))
}

/// The highlighted values of a column, each once.
fn lit_values(browser: &mut Chromium, title: &str) -> Vec<String> {
    let mut values = browser.texts(&format!("[data-title='{title}'] .value[data-colour]"));
    values.dedup();
    values
}

fn open_columns(browser: &mut Chromium) -> String {
    browser.texts(".column:not(.collapsed) .head b").join(" ")
}

/// One browser serves every part, since it is slow to start.
#[test]
#[ignore = "needs Chromium"]
fn the_page_works_in_a_browser() {
    let browser = &mut Chromium::start();
    let pages = TARGETS.map(|target| output(&format!("explain sum.idom --target {target}"), ""));
    for (page, load) in pages.iter().zip(["[rdi+", "ldr "]) {
        browser.open("sum.html", page);
        a_click_highlights_every_column(browser, load);
        browser.assert_quiet();
    }
    let parts: [(String, Part); 5] = [
        (pages[0].clone(), columns_collapse_and_themes_change),
        (pages[0].clone(), the_keyboard_does_it_all),
        (page_of(&awkward_text(), AWKWARD), names_are_shown_as_text),
        (page_of(&long_function(800), "long"), what_is_left_out_is_said),
        (page_of("idom 1", "empty"), |browser| {
            assert_eq!(browser.texts("#notice"), ["The module defines no function."]);
        }),
    ];
    for (page, part) in parts {
        browser.open("part.html", &page);
        part(browser);
        browser.assert_quiet();
    }
}

/// `load` is in the target's instruction that reads an element.
fn a_click_highlights_every_column(browser: &mut Chromium, load: &str) {
    assert!(browser.texts(".row[data-colour]").is_empty());
    browser.click(".source .row", "%x: i64 = read", 0);
    assert_eq!(lit(browser, "source"), ["%x: i64 = read %place"]);
    assert_eq!(lit(browser, "IR"), ["%x: i64 = read %place"]);
    let marks = [("inline", "read"), ("loops", "load"), ("optimise", "load"), ("select", "load")];
    for (title, mark) in marks.into_iter().chain([("allocate", "load"), ("assembly", load)]) {
        let lines = lit(browser, title);
        assert!(lines.iter().any(|line| line.contains(mark)), "{title}: {lines:?}");
    }
    assert_eq!(browser.texts(".node[data-colour] text"), ["body"]);
    let background =
        |row| format!("getComputedStyle(document.querySelector('{row}')).backgroundColor");
    assert_ne!(
        browser.evaluate(&background(".row[data-colour]")),
        browser.evaluate(&background(".row"))
    );

    // A parameter has no line of its own, and is found where it is used.
    browser.click("[data-title=IR] .value", "%limit", 0);
    assert_eq!(lit_values(browser, "source"), ["%limit"]);
    assert_eq!(lit_values(browser, "inline"), ["%1"]);
    assert_eq!(lit_values(browser, "allocate")[0], "v2");
    assert!(browser.texts(".assembly .faint").iter().any(|inst| inst.starts_with("cmp ")));

    // From the assembly back to the source, in a second colour.
    browser.click(".assembly .row", "ret", SHIFT);
    assert_eq!(browser.texts(".source .row[data-colour='1']"), ["return %2"]);
    assert_eq!(lit_values(browser, "IR"), ["%limit"]);

    browser.click(".remark", "sum.idom:28", 0);
    assert_eq!(lit(browser, "source"), ["%after: i64 = call @successor(%i)"]);
    assert_eq!(lit(browser, "inline").len(), 4);
    browser.click(".remark", "sum.idom:28", 0);
    assert!(browser.texts("main [data-colour]").is_empty());

    browser.click(".stage", "IR", 0);
    browser.click(".node", "keep", 0);
    assert_eq!(lit(browser, "source"), ["%1: i64 = add %0, %x", "jump next"]);
}

fn columns_collapse_and_themes_change(browser: &mut Chromium) {
    assert_eq!(
        open_columns(browser),
        "source IR inline loops optimise select allocate layout assembly"
    );
    browser.click(".head", "tail calls", 0);
    assert!(open_columns(browser).starts_with("source IR tail calls inline"));
    browser.click("#show-ends", "", 0);
    browser.click(".head", "source", 0);
    browser.click(".stage", "analyse", 0);
    assert_eq!(open_columns(browser), "IR analyse assembly");
    assert!(browser.texts("[data-title=analyse] .label")[0].starts_with("b0:"));

    let background = "getComputedStyle(document.body).backgroundColor";
    let [light, dark] = ["light", "dark"].map(|scheme| {
        let features = json!([{ "name": "prefers-color-scheme", "value": scheme }]);
        browser.call("Emulation.setEmulatedMedia", json!({ "features": features }));
        browser.evaluate(background)
    });
    assert_ne!(light, dark);
    browser.click("#theme", "", 0);
    assert_eq!(browser.evaluate(background), light);
}

fn the_keyboard_does_it_all(browser: &mut Chromium) {
    browser.press("] ArrowRight ArrowRight ArrowDown ArrowDown ArrowDown ArrowDown Enter");
    assert_eq!(browser.evaluate("document.title"), "@successor · idom explain");
    assert_eq!(lit(browser, "source"), ["%next: i64 = add %n, %one"]);
    browser.press("v");
    assert_eq!(browser.texts("#status code"), ["%next"]);
    browser.press("v");
    assert_eq!(lit_values(browser, "IR"), ["%n"]);
    browser.press("n");
    assert_eq!(browser.texts(":focus .cursor"), ["fn @successor(%n: i64) -> i64 {"]);
    browser.press("c ArrowRight ArrowRight ArrowRight");
    assert_eq!(open_columns(browser), "source optimise select allocate assembly");
    assert_eq!(browser.texts(":focus .cursor"), ["v0 = entry"]);
    browser.press("Escape Tab");
    assert!(browser.texts("main [data-colour]").is_empty());
    assert_eq!(browser.texts(":focus b"), ["abi"]);
}

fn names_are_shown_as_text(browser: &mut Chromium) {
    let name = format!("{AWKWARD:?}");
    browser.press("3");
    browser.click("[data-title=IR] .value", "%\"</script>", 0);
    assert_eq!(lit_values(browser, "IR"), [format!("%{name}")]);
    assert_eq!(lit_values(browser, "optimise")[0], "v2");
    assert_eq!(browser.texts(".source .heading"), [AWKWARD_SHOWN]);
    assert!(browser.texts(".node title").contains(&name));
    assert_eq!(browser.evaluate("document.title"), format!("@{name} · idom explain"));
    assert_eq!(browser.evaluate("document.images.length + document.scripts.length"), 2);
}

fn what_is_left_out_is_said(browser: &mut Chromium) {
    assert_eq!(
        browser.texts("[data-title=IR] .left-out, #graph .left-out"),
        [
            "The first 200 blocks are drawn. Left out: 603 blocks.",
            "The first 3,000 lines are shown. Left out: 208 lines."
        ]
    );
    // The other columns scroll to what is chosen.
    browser.click(".source .row", "%y500:", 0);
    let is_in_view = "{
        const row = document.querySelector('.assembly .row[data-colour]').getBoundingClientRect();
        row.top > 0 && row.bottom < innerHeight
    }";
    assert_eq!(browser.evaluate(is_in_view), true);
}

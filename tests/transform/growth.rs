//! The stage's work grows near linearly with its input. The bytes that it allocates are counted.

use crate::allocator::allocated_by;
use crate::generate::engines::Engine;
use idom::Module;

/// `functions` gives the IR text for a size.
#[track_caller]
fn assert_linear(functions: impl Fn(usize) -> String) {
    let [small, large] = [30, 300].map(|size| {
        let text = format!("idom 1\n{}", functions(size));
        let module = Module::parse(&text, "growth").unwrap_or_else(|error| panic!("{error}"));
        allocated_by(|| drop(Engine::Transformed(32).load(&module)))
    });
    assert!(large < 20 * small, "30 items allocate {small} bytes, and 300 allocate {large}");
}

/// `text` once for each number, which takes the place of `#`. The next takes that of `?`.
fn repeated(count: usize, text: &str) -> String {
    let numbered = |n: usize| text.replace('#', &n.to_string()).replace('?', &(n + 1).to_string());
    (0..count).map(numbered).collect()
}

const START: &str = "fn @f(%xs: slice mut i64, %n: i64) -> i64 {
    var $sum: i64
    %zero: i64 = const 0
    %one: i64 = const 1
    %three: i64 = const 3
    set $sum, %zero
    jump loop0(%zero)\n";
const END: &str = "%result: i64 = get $sum\n return %result\n}\n";

const UPDATE: &str = "%at#: ref mut i64 = element %xs, %i#
    %x#: i64 = read %at#
    %old#: i64 = get $sum
    %new#: i64 = add %old#, %x#
    set $sum, %new#\n";

/// Loops up to `bound`, one after another.
fn sequence(count: usize, bound: &str, body: &str) -> String {
    let each = format!(
        "loop#(%i#: i64):
            %more#: bool = ult %i#, {bound}
            branch %more#, body#, loop?(%zero)
        body#:
            {body}
            %next#: i64 = add %i#, %one
            jump loop#(%next#)\n"
    );
    format!("{START}{}loop{count}(%last: i64):\n{END}", repeated(count, &each))
}

/// A switch on `%key` that leads to `low` and `high`.
fn switch(cases: usize) -> String {
    let keys = |first| Vec::from_iter((first..cases).step_by(2).map(|key| key.to_string()));
    format!("switch %key, low, [{}] => low, [{}] => high", keys(0).join(", "), keys(1).join(", "))
}

#[test]
fn many_vector_loops() {
    assert_linear(|count| sequence(count, "%n", UPDATE));
}

#[test]
fn many_unrolled_loops() {
    assert_linear(|count| sequence(count, "%three", UPDATE));
}

#[test]
fn a_deep_nest_of_loops() {
    for bound in ["%n", "%three"] {
        let each = format!(
            "next?:
                %next#: i64 = add %i#, %one
                jump loop#(%next#)
            loop#(%i#: i64):
                {UPDATE}
                %more#: bool = ult %i#, {bound}
                branch %more#, loop?(%zero), next#\n"
        );
        assert_linear(|depth| {
            let nest = repeated(depth, &each);
            format!("{START}{nest}loop{depth}(%last: i64):\n jump next{depth}\nnext0:\n{END}")
        });
    }
}

#[test]
fn a_dispatch_loop_with_many_arms() {
    assert_linear(|count| {
        let cases = repeated(count, ", [#] => arm#");
        let arms =
            repeated(count, "arm#:\n %c#: i64 = const #\n set $sum, %c#\n jump latch(%c#)\n");
        format!(
            "{START}loop0(%i: i64):
                %at: ref mut i64 = element %xs, %i
                %key: i64 = read %at
                switch %key, done{cases}
            {arms}latch(%step: i64):
                %next: i64 = add %i, %step
                jump loop0(%next)
            done:\n{END}"
        )
    });
}

#[test]
fn many_arms_that_pass_constants_to_a_huge_switch() {
    assert_linear(|count| {
        let cases = repeated(count, ", [#] => arm#");
        let arms = repeated(count, "arm#:\n %c#: i64 = const #\n jump join(%c#)\n");
        format!(
            "{START}loop0(%i: i64):
                switch %i, done{cases}
            {arms}join(%key: i64):
                {}
            low:
                jump loop0(%n)
            high:
                set $sum, %key
                jump loop0(%three)
            done:\n{END}",
            switch(count)
        )
    });
}

/// A switch is one instruction, however many cases it has.
#[test]
fn many_calls_of_a_callee_with_a_huge_switch() {
    assert_linear(|count| {
        let caller = sequence(count, "%n", "%x#: i64 = call @g(%i#)\n set $sum, %x#");
        let arms = "low:\n return %key\nhigh:\n %other: i64 = not %key\n return %other";
        format!("{caller}fn @g(%key: i64) -> i64 {{\n{}\n{arms}\n}}", switch(20 * count))
    });
}

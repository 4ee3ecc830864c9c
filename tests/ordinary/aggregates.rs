//! Structs, enums and arrays as values.

use crate::Outcome;
use crate::agree::{Random, Trial};

#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, idom::Element)]
#[repr(C)]
struct Point {
    x: i32,
    y: i64,
}

impl Point {
    fn taxicab(&self) -> i64 {
        i64::from(self.x).wrapping_abs() + self.y.wrapping_abs()
    }

    fn shift(&mut self, by: i32) {
        self.x += by;
    }
}

impl Random for Point {
    fn random(trial: &Trial) -> Point {
        Point { x: i32::random(trial), y: i64::random(trial) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, idom::Aggregate)]
struct Metres(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, idom::Element)]
#[repr(u8)]
enum Suit {
    Clubs = 2,
    Hearts,
    Spades = 200,
}

impl Random for Suit {
    fn random(trial: &Trial) -> Suit {
        [Suit::Clubs, Suit::Hearts, Suit::Spades][trial.next() as usize % 3]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, idom::Element)]
#[repr(u8)]
enum Step {
    Stop,
    Add(i32),
    Move { to: Point, is_fast: bool },
}

impl Random for Step {
    fn random(trial: &Trial) -> Step {
        match trial.next() % 5 {
            0 => Step::Stop,
            1 | 2 => Step::Add(i32::random(trial)),
            _ => Step::Move { to: Point::random(trial), is_fast: bool::random(trial) },
        }
    }
}

agree! {
    literals_and_copies: |p: &Point, x: i32| -> (Point, Point, Metres) {
        let mut moved = Point { x, ..*p };
        let before = moved;
        moved.y += 1;
        let Point { x: left, y } = moved;
        let Metres(length) = Metres(left as u32 ^ y as u32);
        (before, moved, Metres(length / 2))
    }

    defaults: |x: i32| -> (Point, Point) {
        let origin: Point = Default::default();
        (origin, Point { x, ..Default::default() })
    }

    a_type_of_the_body: |x: i32| -> i32 {
        #[derive(Clone, Copy, idom::Aggregate)]
        struct Span { start: i32, end: i32 }
        let span = Span { start: x / 2, end: x };
        span.end - span.start
    }

    results_are_borrowed: |x: i32| -> (Result<i32, u8>, bool) {
        let mut result = if x > 0 { Ok(x) } else { Err(x as u8) };
        match result.as_mut() {
            Ok(value) => *value += 1,
            Err(code) => *code ^= 3,
        }
        (result, result.as_ref().is_ok_and(|value| *value > 5))
    }

    elements_of_slices: |points: &mut [Point]| -> Point {
        let mut corner = Point::default();
        for point in points.iter_mut() {
            if *point > corner {
                std::mem::swap(point, &mut corner);
            }
        }
        corner
    }

    methods_of_rust: |points: &mut [Point], by: i32| -> i64 {
        let mut own = points[0];
        own.shift(by);
        points[0].shift(1);
        own.taxicab() + points[0].taxicab()
    }

    enums_without_fields: |suits: &mut [Suit]| -> (u32, usize) {
        let mut sum = 0;
        for suit in suits.iter_mut() {
            sum += *suit as u32;
            *suit = match *suit {
                Suit::Clubs => Suit::Spades,
                other => other,
            };
        }
        (sum, suits.iter().filter(|&&suit| suit == Suit::Spades).count())
    }

    enums_with_fields: |steps: &mut [Step]| -> (Point, Step) {
        let (mut at, mut last) = (Point { x: 0, y: 0 }, Step::Stop);
        for step in steps {
            match step {
                Step::Stop if last == Step::Stop => *step = Step::Add(at.x),
                Step::Stop => break,
                Step::Add(n) => {
                    at.x += *n;
                    *n = 0;
                }
                Step::Move { to, is_fast: true } => at = *to,
                Step::Move { to: Point { y, .. }, .. } => at.y -= *y,
            }
            last = *step;
        }
        (at, last)
    }

    arrays_are_copied: |xs: &[u8; 4], i: usize| -> ([u8; 4], [u8; 4], u32) {
        let mut copy = *xs;
        let before = copy;
        copy[i % 5] += 1;
        let mut sum = 0;
        for x in copy {
            sum += u32::from(x);
        }
        (before, copy.map(|x| x / 2), sum)
    }

    arrays_of_structs: |p: &Point, i: usize| -> [Point; 3] {
        let mut points = [*p; 3];
        points[i % 3].x = 0;
        points.reverse();
        points
    }

    slice_patterns: |xs: &[i8]| -> (i8, usize) {
        match xs {
            [] => (0, 0),
            [only] => (*only, 1),
            [0 | 1, rest @ ..] => (-1, rest.len()),
            [first, middle @ .., last] => (first + last, middle.len()),
        }
    }

    functions_take_and_give_them: |p: &Point, n: i32| -> Option<Step> {
        fn towards(to: Point, n: i32) -> Option<Step> {
            (n != 0).then_some(if n > 0 { Step::Move { to, is_fast: n > 5 } } else { Step::Add(n) })
        }
        towards(*p, n)
    }
}

#[test]
fn they_pass_to_and_from_rust() -> Outcome {
    fn further(Metres(length): Metres, step: Step) -> Option<Metres> {
        if let Step::Add(n) = step { length.checked_add_signed(n).map(Metres) } else { None }
    }
    let f = idom::jit!(|start: Metres, step: Step| further(start, step))?;
    assert_eq!(f.call(Metres(5), Step::Add(-2))?, Some(Metres(3)));
    assert_eq!(f.call(Metres(5), Step::Stop)?, None);
    Ok(())
}

#[test]
fn a_loop_cannot_keep_a_reference_into_an_enum() -> Outcome {
    let kept = idom::jit!(|steps: &[Step]| {
        let added =
            steps.iter().filter_map(|step| if let Step::Add(n) = step { Some(n) } else { None });
        added.min_by_key(|n| **n).copied()
    });
    assert_eq!(kept.map(drop).unwrap_err().kind(), idom::ErrorKind::Dangling);
    let kept = idom::jit!(|steps: &[Step]| {
        let mut first = None;
        for step in steps {
            if let Step::Move { to, .. } = step
                && first.is_none()
            {
                first = Some(to);
            }
        }
        first.map(|to| to.x)
    });
    assert_eq!(kept.map(drop).unwrap_err().kind(), idom::ErrorKind::Dangling);
    let copied = idom::jit!(|steps: &[Step]| {
        let added =
            steps.iter().filter_map(|step| if let Step::Add(n) = step { Some(n) } else { None });
        added.copied().min_by_key(|n| *n)
    })?;
    assert_eq!(copied.call(&[Step::Add(3), Step::Add(1), Step::Stop, Step::Add(7)])?, Some(1));
    Ok(())
}

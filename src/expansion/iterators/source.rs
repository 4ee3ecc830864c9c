//! What an iterator is while generating: variables that hold its state, and a way to emit one step.
//!
//! A step gives an item, or jumps to `done`, or jumps to `skip` to be tried again. So a `filter` is a
//! `continue`, and a whole chain is one loop. An iterator whose items are found by index is a
//! [`Cursor`], and most adapters keep it one. The loop then has one counter and one exit, as it would
//! if it were written by hand, which is what removes its checks and vectorises it.

use crate::__private::values::{Any, Emitter, Index, Retype, Target};
use crate::{Ty, Value};
use std::rc::Rc;

/// Where a step goes if it gives no item.
#[derive(Clone, Copy)]
pub struct Exits<'f> {
    pub done: Target<'f>,
    pub skip: Target<'f>,
}

/// The end that a step takes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Front,
    Back,
}

pub type At<'f, 'c> = Rc<dyn Fn(&mut Emitter<'_, 'f>, Index<'f>) -> Any<'f> + 'c>;
pub type Rest<'f, 'c> = Rc<dyn Fn(&mut Emitter<'_, 'f>, Index<'f>, Index<'f>) -> Any<'f> + 'c>;
pub type Apply<'f, 'c> = Rc<dyn Fn(&mut Emitter<'_, 'f>, Any<'f>, Exits<'f>) -> Any<'f> + 'c>;
pub type Step<'f, 'c> = Rc<dyn Fn(&mut Emitter<'_, 'f>, End, Exits<'f>) -> Any<'f> + 'c>;
/// Does what [`Source::begin`] does, for the iterator of an item.
pub type Expand<'f, 'c> =
    Rc<dyn Fn(&mut Emitter<'_, 'f>, Any<'f>, Target<'f>) -> (Any<'f>, Target<'f>) + 'c>;

/// Items that are found by index, from 0.
#[derive(Clone)]
pub struct Indexed<'f, 'c> {
    pub len: Index<'f>,
    /// 1 if there are 2^64 items, of which `len` counts all but one, and otherwise 0.
    pub excess: Option<Index<'f>>,
    pub at: At<'f, 'c>,
    /// Whether finding an item runs none of the user's code, so that it can be passed over.
    pub is_pure: bool,
}

/// The items of an [`Indexed`] from one variable up to another.
#[derive(Clone)]
pub struct Cursor<'f, 'c> {
    pub front: Any<'f>,
    pub back: Any<'f>,
    pub items: Indexed<'f, 'c>,
    /// What `as_slice` or `remainder` gives, from those two.
    pub rest: Option<Rest<'f, 'c>>,
}

/// A range of integers, which counts in its own place.
#[derive(Clone, Copy)]
pub struct Counter<'f> {
    pub place: Any<'f>,
    pub is_signed: bool,
    pub is_inclusive: bool,
}

/// What an adapter does with the items that pass through it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    /// It changes each, without the user's code.
    Copies,
    /// It changes each.
    Maps,
    /// It may drop some.
    Filters,
    /// What it does depends on those before.
    Remembers,
}

#[derive(Clone)]
pub enum Source<'f, 'c> {
    Cursor(Cursor<'f, 'c>),
    Counter(Counter<'f>),
    Stage(Rc<Source<'f, 'c>>, Effect, Apply<'f, 'c>),
    /// No more items than the variable says.
    Take(Rc<Source<'f, 'c>>, Any<'f>),
    Zip(Rc<Source<'f, 'c>>, Rc<Source<'f, 'c>>),
    /// The variable says whether the first is used up.
    Chain(Rc<Source<'f, 'c>>, Rc<Source<'f, 'c>>, Any<'f>),
    /// The items of an iterator for each item. It is a nest of loops, so it cannot be stepped.
    Flat(Rc<Source<'f, 'c>>, Expand<'f, 'c>),
    /// Another iterator, which goes on afterwards.
    Lent(Rc<Source<'f, 'c>>),
    /// The variable is an `Option` of the `Option` that was looked at.
    Peeking(Rc<Source<'f, 'c>>, Any<'f>),
    /// The variable says whether it has ended, after which it gives nothing more.
    Fused(Rc<Source<'f, 'c>>, Any<'f>),
    Steps(Step<'f, 'c>),
}

impl<'f> Emitter<'_, 'f> {
    /// The `usize` in a variable.
    pub fn count_in(&mut self, cell: Any<'f>) -> Index<'f> {
        self.view(cell).to()
    }

    /// `x + y`, with no instruction if one is 0.
    pub fn offset_by(&self, x: Index<'f>, y: Index<'f>) -> Index<'f> {
        match (self.known(x), self.known(y)) {
            (Some(0), _) => y,
            (_, Some(0)) => x,
            _ => self.add(x, y),
        }
    }

    /// Adds 1 to a variable, and gives what it was.
    pub fn bump(&mut self, cell: Any<'f>) -> Index<'f> {
        let old = self.count_in(cell);
        self.put(cell, self.add(old, 1).to());
        old
    }

    /// Refuses to take an item from the back.
    pub fn no_back(&self) -> Any<'f> {
        self.refuse("this iterator cannot run backwards", "put `rev` earlier in the chain")
    }
}

impl<'f: 'c, 'c> Indexed<'f, 'c> {
    /// `len` items that run none of the user's code.
    pub fn new(
        len: Index<'f>,
        at: impl Fn(&mut Emitter<'_, 'f>, Index<'f>) -> Any<'f> + 'c,
    ) -> Self {
        Indexed { len, excess: None, at: Rc::new(at), is_pure: true }
    }

    /// The index of the last item, if there is one.
    pub fn last(&self, e: &Emitter<'_, 'f>) -> Index<'f> {
        let last = e.sub(self.len, 1);
        self.excess.map_or(last, |excess| e.add(last, excess))
    }

    /// The same items, where each index goes through `index` first.
    pub fn reindexed(self, index: impl Fn(&Emitter<'_, 'f>, Index<'f>) -> Index<'f> + 'c) -> Self {
        let at = self.at;
        Indexed { at: Rc::new(move |e, position| at(e, index(e, position))), ..self }
    }

    /// The same items, as a clone of the iterator finds them.
    pub fn copy(self) -> Self {
        let at = self.at;
        let at: At<'f, 'c> = Rc::new(move |e, index| {
            let outer = std::mem::replace(&mut e.runs_copies, true);
            let item = at(e, index);
            e.runs_copies = outer;
            item
        });
        Indexed { at, ..self }
    }

    pub fn into_cursor(self, e: &mut Emitter<'_, 'f>) -> Cursor<'f, 'c> {
        Cursor { front: e.cell(e.value(0usize)), back: e.cell(self.len), items: self, rest: None }
    }

    pub fn into_source(self, e: &mut Emitter<'_, 'f>) -> Source<'f, 'c> {
        Source::Cursor(self.into_cursor(e))
    }
}

impl<'f> Counter<'f> {
    fn ends(self, e: &mut Emitter<'_, 'f>) -> [Any<'f>; 2] {
        [0, 1].map(|end| {
            let place = e.member_place(self.place, end);
            e.view(place)
        })
    }

    fn set(self, e: &mut Emitter<'_, 'f>, member: usize, value: Any<'f>) {
        let place = e.member_place(self.place, member);
        e.put(place, value);
    }

    fn is_below(self, e: &Emitter<'_, 'f>, x: Any<'f>, y: Any<'f>) -> Value<'f, 'f, bool> {
        if self.is_signed { e.lt(x, y) } else { e.lt(x.to::<u64>(), y.to::<u64>()) }
    }

    /// Whether it has an item left.
    pub fn has_more(self, e: &mut Emitter<'_, 'f>) -> Value<'f, 'f, bool> {
        let [start, end] = self.ends(e);
        if !self.is_inclusive {
            return self.is_below(e, start, end);
        }
        let place = e.member_place(self.place, 2);
        let is_spent = e.view(place).to::<bool>();
        e.not(e.or(is_spent, self.is_below(e, end, start)))
    }

    fn step(self, e: &mut Emitter<'_, 'f>, from: End, done: Target<'f>) -> Any<'f> {
        let has_more = self.has_more(e);
        e.leave_unless(has_more, done);
        let [start, end] = self.ends(e);
        let one = e.integer(start.ty(), 1);
        let (member, own, moved) = match from {
            End::Front => (0, start, e.add(start, one)),
            End::Back => (1, end, e.sub(end, one)),
        };
        if !self.is_inclusive {
            self.set(e, member, moved);
            return if from == End::Front { start } else { moved };
        }
        let is_last = e.eq(start, end);
        self.set(e, 2, is_last.to());
        self.set(e, member, e.select(is_last, own, moved));
        own
    }

    /// One of 128 bits may have more items than an index can count.
    fn is_indexed(self, e: &mut Emitter<'_, 'f>) -> bool {
        self.ends(e)[0].ty() != Ty::I128
    }

    fn indexed(self, e: &mut Emitter<'_, 'f>) -> Indexed<'f, 'f> {
        let ([start, end], has_more) = (self.ends(e), self.has_more(e));
        let starts_at_zero = e.known(start) == Some(0) && !self.is_signed;
        let distance = if starts_at_zero { end } else { e.sub(end, start) };
        let mut len = e.cast_dyn(distance.to::<u64>(), Ty::I64).to::<usize>();
        let mut excess = None;
        if self.is_inclusive && start.ty() == Ty::I64 {
            excess = Some(e.cast(e.and(has_more, e.eq(len, usize::MAX))));
            len = e.saturating_add(len, 1);
        } else if self.is_inclusive {
            len = e.add(len, 1);
        }
        if self.is_inclusive || !starts_at_zero {
            len = e.select(has_more, len, 0);
        }
        Indexed { excess, ..counting_from(start, len) }
    }
}

/// `len` integers from `start`, which wrap.
pub fn counting_from<'f, 'c>(start: Any<'f>, len: Index<'f>) -> Indexed<'f, 'c>
where
    'f: 'c,
{
    Indexed::new(len, move |e, index| {
        let offset = if start.ty().is_int() { e.cast_dyn(index, start.ty()) } else { start };
        if e.known(start) == Some(0) { offset } else { e.add(start, offset) }
    })
}

impl<'f: 'c, 'c> Source<'f, 'c> {
    /// An adapter that gives what `apply` makes of each item.
    pub fn stage(
        self,
        effect: Effect,
        apply: impl Fn(&mut Emitter<'_, 'f>, Any<'f>, Exits<'f>) -> Any<'f> + 'c,
    ) -> Self {
        Source::Stage(Rc::new(self), effect, Rc::new(apply))
    }

    /// Whether [`Self::indexed`] works, and if so whether that is pure.
    pub fn purity(&self, e: &mut Emitter<'_, 'f>) -> Option<bool> {
        match self {
            Source::Cursor(cursor) => Some(cursor.items.is_pure),
            Source::Counter(counter) => counter.is_indexed(e).then_some(true),
            Source::Stage(inner, Effect::Copies, _) => inner.purity(e),
            Source::Stage(inner, Effect::Maps, _) => inner.purity(e).map(|_| false),
            _ => None,
        }
    }

    /// The items that are left, if they are found by index. This does not use them up.
    pub fn indexed(&self, e: &mut Emitter<'_, 'f>) -> Option<Indexed<'f, 'c>> {
        let is_pure = self.purity(e)?;
        Some(match self {
            Source::Cursor(Cursor { front, back, items, .. }) => {
                let (front, back) = (e.count_in(*front), e.count_in(*back));
                let len = if e.known(front) == Some(0) { back } else { e.sub(back, front) };
                Indexed {
                    len,
                    ..items.clone().reindexed(move |e, index| e.offset_by(front, index))
                }
            }
            Source::Counter(counter) => counter.indexed(e),
            Source::Stage(inner, _, apply) => {
                let (inner, apply) = (inner.indexed(e)?, apply.clone());
                let at = inner.at.clone();
                let at: At<'f, 'c> = Rc::new(move |e, index| {
                    // Such a stage takes neither exit.
                    let (item, unused) = (at(e, index), e.target(""));
                    apply(e, item, Exits { done: unused, skip: unused })
                });
                Indexed { at, is_pure, ..inner }
            }
            _ => return None,
        })
    }

    /// The number of items that are left, if that is known without running it.
    pub fn len(&self, e: &mut Emitter<'_, 'f>) -> Option<Index<'f>> {
        match self {
            Source::Lent(inner) | Source::Stage(inner, Effect::Copies | Effect::Maps, _) => {
                inner.len(e)
            }
            _ => Some(self.indexed(e)?.len),
        }
    }

    pub fn can_step(&self) -> bool {
        match self {
            Source::Flat(..) => false,
            Source::Stage(inner, ..) | Source::Lent(inner) => inner.can_step(),
            Source::Take(inner, _) | Source::Fused(inner, _) => inner.can_step(),
            Source::Zip(first, second) | Source::Chain(first, second, _) => {
                first.can_step() && second.can_step()
            }
            _ => true,
        }
    }

    fn can_skip(&self) -> bool {
        match self {
            Source::Cursor(_) | Source::Counter(_) | Source::Peeking(..) => false,
            Source::Stage(inner, Effect::Copies | Effect::Maps, _) => inner.can_skip(),
            Source::Take(inner, _) | Source::Lent(inner) | Source::Zip(inner, _) => {
                inner.can_skip()
            }
            _ => true,
        }
    }

    /// Emits one step.
    pub fn step(&self, e: &mut Emitter<'_, 'f>, from: End, exits: Exits<'f>) -> Any<'f> {
        match (self, from) {
            (Source::Cursor(Cursor { front, back, items, .. }), _) => {
                let (first, end) = (e.count_in(*front), e.count_in(*back));
                let has_more = e.lt(first, end);
                e.leave_unless(has_more, exits.done);
                if from == End::Front {
                    e.bump(*front);
                    return (items.at)(e, first);
                }
                let last = e.sub(end, 1);
                e.put(*back, last.to());
                (items.at)(e, items.excess.map_or(last, |excess| e.add(last, excess)))
            }
            (Source::Counter(counter), _) => counter.step(e, from, exits.done),
            (Source::Lent(inner), _) => inner.step(e, from, exits),
            (Source::Steps(step), _) => step(e, from, exits),
            (Source::Stage(inner, effect, apply), _)
                if from == End::Front || *effect != Effect::Remembers =>
            {
                let item = inner.step(e, from, exits);
                apply(e, item, exits)
            }
            (Source::Fused(inner, has_ended), _) => {
                let (had_ended, ends, goes_on) =
                    (e.view(*has_ended).to(), e.target("ended"), e.target(""));
                e.leave_if(had_ended, exits.done);
                let item = inner.step(e, from, Exits { done: ends, ..exits });
                e.go(goes_on, &[], ends);
                e.put(*has_ended, e.value(true).to());
                e.go(exits.done, &[], goes_on);
                item
            }
            (Source::Chain(first, second, _), End::Back) => e.attempt(
                |e, other| second.pull(e, from, other),
                |e| first.pull(e, from, exits.done),
            ),
            (_, End::Back) => e.no_back(),
            (Source::Take(inner, left), _) => {
                let count = e.count_in(*left);
                let is_spent = e.eq(count, 0);
                e.leave_if(is_spent, exits.done);
                // As in Rust, a step that finds the end counts too, since more may come after it.
                let (ends, goes_on) = (e.target("ended"), e.target(""));
                let item = inner.step(e, from, Exits { done: ends, ..exits });
                e.go(goes_on, &[], ends);
                e.put(*left, e.sub(count, 1).to());
                e.go(exits.done, &[], goes_on);
                e.put(*left, e.sub(count, 1).to());
                item
            }
            (Source::Zip(first, second), _) => {
                let pair = [first.step(e, from, exits), second.pull(e, from, exits.done)];
                e.tuple(&pair)
            }
            (Source::Chain(first, second, is_past), _) => {
                let from_first = |e: &mut Emitter<'_, 'f>, other| {
                    let was_past = e.view(*is_past).to();
                    e.leave_if(was_past, other);
                    first.pull(e, from, other)
                };
                e.attempt(from_first, |e| {
                    e.put(*is_past, e.value(true).to());
                    second.pull(e, from, exits.done)
                })
            }
            (Source::Peeking(inner, peeked), _) => {
                let next = peek(e, inner, *peeked);
                let has_looked = e.member_place(*peeked, 0);
                e.put(has_looked, e.value(false).to());
                let is_some = e.holds(next);
                e.leave_unless(is_some, exits.done);
                e.settled(e.payload(next))
            }
            _ => e.refuse(
                "the items of `flat_map` and `flatten` cannot be taken one at a time",
                "run over them with `for`, `sum`, `fold` or the like, or write two loops",
            ),
        }
    }

    /// The next item, after any that are skipped.
    pub fn pull(&self, e: &mut Emitter<'_, 'f>, from: End, done: Target<'f>) -> Any<'f> {
        let mut skip = done;
        if self.can_skip() {
            skip = e.target("loop");
            e.fall_into(skip);
        }
        self.step(e, from, Exits { done, skip })
    }

    /// `next()` or `next_back()`.
    pub fn next(&self, e: &mut Emitter<'_, 'f>, from: End) -> Any<'f> {
        let found = |e: &mut Emitter<'_, 'f>, done| {
            let item = self.pull(e, from, done);
            e.some(item)
        };
        e.attempt(found, |e| e.none())
    }

    /// Opens a loop over the items. Gives one, and the target that starts the next trip.
    pub fn begin(&self, e: &mut Emitter<'_, 'f>, done: Target<'f>) -> (Any<'f>, Target<'f>) {
        match self {
            // These count at the end of a trip, so that the body sees one counter and not two.
            Source::Cursor(Cursor { front, back, items, .. }) => {
                let (end, again) = (e.count_in(*back), repeat(e, |e| _ = e.bump(*front)));
                let index = e.count_in(*front);
                let has_more = e.lt(index, end);
                e.leave_unless(has_more, done);
                ((items.at)(e, index), again)
            }
            &Source::Counter(counter) if !counter.is_inclusive => {
                let again = repeat(e, |e| {
                    let [start, _] = counter.ends(e);
                    counter.set(e, 0, e.add(start, e.integer(start.ty(), 1)));
                });
                let has_more = counter.has_more(e);
                e.leave_unless(has_more, done);
                (counter.ends(e)[0], again)
            }
            Source::Stage(inner, _, apply) => {
                let (item, skip) = inner.begin(e, done);
                (apply(e, item, Exits { done, skip }), skip)
            }
            Source::Fused(inner, has_ended) => {
                let had_ended = e.view(*has_ended).to();
                e.leave_if(had_ended, done);
                inner.begin(e, done)
            }
            Source::Flat(outer, expand) => {
                let (item, again) = outer.begin(e, done);
                expand(e, item, again)
            }
            Source::Take(inner, left) if !inner.can_step() => {
                let count = e.count_in(*left);
                let is_spent = e.eq(count, 0);
                e.leave_if(is_spent, done);
                let (item, again) = inner.begin(e, done);
                let (counted, body) = (e.target("next"), e.target("body"));
                e.go(body, &[], counted);
                let count = e.count_in(*left);
                e.put(*left, e.sub(count, 1).to());
                let is_last = e.eq(count, 1);
                e.leave_if(is_last, done);
                e.go(again, &[], body);
                (item, counted)
            }
            Source::Zip(first, second) if !second.can_step() => {
                let (item, again) = second.begin(e, done);
                let pair = [first.pull(e, End::Front, done), item];
                (e.tuple(&pair), again)
            }
            Source::Zip(first, second) => {
                let (item, again) = first.begin(e, done);
                let pair = [item, second.pull(e, End::Front, done)];
                (e.tuple(&pair), again)
            }
            _ => {
                let skip = repeat(e, |_| ());
                (self.step(e, End::Front, Exits { done, skip }), skip)
            }
        }
    }

    /// The parts of a chain, each of which can have a loop of its own.
    fn segments(&self) -> Vec<Source<'f, 'c>> {
        match self {
            Source::Chain(first, second, is_past) => {
                // The steps of a cursor or a counter stay at their end by themselves.
                let unless_past = |part: Source<'f, 'c>| match part {
                    Source::Cursor(_) | Source::Counter(_) => part,
                    _ => Source::Fused(Rc::new(part), *is_past),
                };
                first.segments().into_iter().map(unless_past).chain(second.segments()).collect()
            }
            Source::Stage(inner, effect, apply) if *effect != Effect::Remembers => {
                let stage = |part| Source::Stage(Rc::new(part), *effect, apply.clone());
                inner.segments().into_iter().map(stage).collect()
            }
            _ => vec![self.clone()],
        }
    }

    /// Emits `body` for each item. It may jump to the target that it is given, to go on with the next.
    pub fn for_each(
        &self,
        e: &mut Emitter<'_, 'f>,
        body: &dyn Fn(&mut Emitter<'_, 'f>, Any<'f>, Target<'f>),
    ) {
        for segment in self.segments() {
            let done = e.target("exit");
            let (item, again) = segment.begin(e, done);
            body(e, item, again);
            e.go(again, &[], done);
        }
    }
}

/// Opens the head of a loop. Gives the target that runs `latch` and goes back there.
fn repeat<'f>(e: &mut Emitter<'_, 'f>, latch: impl FnOnce(&mut Emitter<'_, 'f>)) -> Target<'f> {
    let (head, again) = (e.target("loop"), e.target("next"));
    e.go(head, &[], again);
    latch(e);
    e.go(head, &[], head);
    again
}

/// The `Option` that `inner` gives next, which stays in the variable `peeked`.
pub fn peek<'f>(e: &mut Emitter<'_, 'f>, inner: &Source<'f, '_>, peeked: Any<'f>) -> Any<'f> {
    let tag = e.member_place(peeked, 0);
    let has_looked = e.view(tag).to::<bool>();
    e.when(e.not(has_looked), |e| {
        let next = inner.next(e, End::Front);
        e.put(peeked, e.some(next));
    });
    let peeked = e.view(peeked);
    e.payload(peeked)
}

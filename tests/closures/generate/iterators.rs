//! Iterator chains: a source, some adapters, and a consumer or a loop. Each has a few items at most.
//!
//! In these [tables](super::templates), marks say what an iterator is able to do in generated code,
//! which is a little less than in Rust. `-` stands for no mark.
//!
//! | Mark | The iterator |
//! |---|---|
//! | `>` | gives one item at a time, which `flat_map` and `flatten` do not |
//! | `<` | runs backwards too |
//! | `#` | finds its items by index, and so knows its length |
//! | `!` | does that with no closure |

use super::expressions::Wanted;
use super::macros::Name;
use super::scope::Construct;
use super::templates::{Bindings, rules};
use super::types::Ty;
use super::types::Typing::Own;
use super::{Generator, control};

/// What an iterator gives, or a closure takes.
#[derive(Clone, PartialEq)]
pub enum Item {
    Value(Ty),
    Reference(Box<Item>),
    Pair(Box<[Item; 2]>),
}

impl Item {
    /// The item that `text` describes, such as `usize,&T`.
    fn parse(g: &mut Generator, bindings: &mut Bindings, text: &'static str) -> Item {
        if let Some((left, right)) = text.split_once(',') {
            return Item::Pair(Box::new([left, right].map(|part| Item::parse(g, bindings, part))));
        }
        match text.strip_prefix('&').filter(|rest| !rest.starts_with('[')) {
            Some(rest) => Item::Reference(Box::new(Item::parse(g, bindings, rest))),
            None if text == "@" => bindings.item.clone().unwrap(),
            None => Item::Value(bindings.ty(g, text)),
        }
    }

    /// A pattern that takes it apart. Its names are declared, and added to `bound`.
    pub fn pattern(&self, g: &mut Generator, bound: &mut Vec<Name>) -> String {
        match self {
            Item::Reference(inner) => format!("&({})", inner.pattern(g, bound)),
            Item::Pair(parts) => {
                format!("({}, {})", parts[0].pattern(g, bound), parts[1].pattern(g, bound))
            }
            Item::Value(ty) => {
                let name = g.variable_name();
                if bound.contains(&name) {
                    return "_".to_owned();
                }
                bound.push(name);
                g.declare(name, *ty, Own)
            }
        }
    }
}

/// Its abilities and its item.
///
/// The `filter` keeps Rust's `last` from running `chunk_by` backwards, which calls its closure less often.
const SOURCES: &str = "
    <>#! usize = (`%3`..`%9`)
    <>#! i16 = (`i16` % 4..`i16` % 8)
    <>#! u8 = (`u8` | 0xf8..=u8::MAX)
    <> I = (`I` & 1..=`I` & 7)
    <> I = (`#I`::MAX - 3..`#I`::MAX)
    > I = (`I` & 7..).take(`%6`)
    <>#! &E = `&[E]`.iter()
    <>#! &E = `&[E]`.into_iter()
    <>#! E = `&[E]`.iter().`?copied cloned`()
    <>#! &T = `[T; 3]`.iter()
    <>#! T = `[T; 3]`.into_iter()
    <>#! T = `Option<T>`.into_iter()
    <>#! &[E] = `&[E]`.`?windows chunks chunks_exact rchunks`(`%3` + 1)
    > &[E] = `&[E]`.`?split split_inclusive`(`|&E|bool`)
    > &[E] = `&[E]`.splitn(`%4`, `|&E|bool`)
    > &[E] = `&[E]`.chunk_by(`|&E,&E|bool`).filter(|_| true)
    <> char = \"aé €7\\u{1f600}\".chars()
    <> char = ('a'..`?'e' 'a'`).into_iter()
    > usize = \"a,é,,€ b\".split(`:|char|bool`).map(|p| p.len())
    > usize = \"a,é,,€ b\".splitn(`%4`, `?',' 'é'`).map(|p| p.len())
    <> usize,char = \"é1€z\".char_indices()
    <>#! T = std::iter::once(`T`)
    <>#! T = std::iter::repeat_n(`T`, `%4`)
    > T = std::iter::repeat(`T`).take(`%4`)
    > T = std::iter::from_fn(`||Option<T>`).take(`%5`)
    > T = std::iter::successors(`Option<T>`, `|&T|Option<T>`).take(`%5`)
    > E = `&[E]`.iter().copied().cycle().take(`%9`)
";

/// The abilities that it needs, those that it keeps, and its item.
///
/// Whether Rust calls a closure for an item that `skip`, `step_by` or `zip` drops depends on the
/// types in the chain, unless there is a `filter`. Where `take` or `zip` runs backwards, Rust calls
/// it for the items past the end, and generated code does not. So those need `!`.
const ADAPTERS: &str = "
    - <># T = .map(`|@|T`)
    - <># N = .map(`|@|N`)
    - <># @ = .inspect(`|&@|()`)
    - <> @ = .filter(`|&@|bool`)
    - <> @ = .filter(`|&@|bool`)
    - <> T = .filter_map(`|@|Option<T>`)
    - - T = .flat_map(`|@|Option<T>`)
    - - T = .map(`|@|[T; 3]`).flatten()
    - > T = .map_while(`|@|Option<T>`)
    - > @ = .`?take_while skip_while`(`|&@|bool`)
    - > I = .map(`|@|I`).scan(`I`, |p, q| { *p ^= q; (*p & 7 != 0).then_some(*p) })
    - >#! @ = .take(`%5`)
    - > @ = .filter(|_| true).skip(`%5`)
    - > @ = .filter(|_| true).step_by(`%3` + 1)
    ! <>#! @ = .`?skip take`(`%5`)
    ! <>#! @ = .step_by(`%3` + 1)
    < <>#! @ = .rev()
    < <>#! @ = .rev()
    - <> @ = .fuse()
    > > @ = .peekable()
    - > usize,@ = .enumerate()
    # <>#! usize,@ = .enumerate()
    - > @,&E = .filter(|_| true).zip(`&[E]`)
    ! <>#! @,&E = .zip(`&[E]`.iter())
    ! ># @,T = .zip((0..`%7`).map(`|usize|T`))
    - > @,u32 = .zip(1_u32..)
    > <> T = .map(`|@|T`).chain(`[T; 3]`)
    > <> E = .map(`|@|E`).chain(`&[E]`.iter().copied())
";

/// The abilities that it needs, the item that it needs, and its result.
///
/// The `filter` keeps Rust's `eq` from comparing the lengths first, and then calling no closure.
const CONSUMERS: &str = "
    - N N = .`?sum product`::<`#N`>()
    - @ A = .fold(`A`, `|A,@|A`)
    < @ A = .rfold(`A`, `|A,@|A`)
    - @ usize = .count()
    # @ usize = .len()
    - @ bool = .`?any all`(`|@|bool`)
    - O bool = .filter(|_| true).`?eq ne`(`[O; 3]`)
    - @ Option<usize> = .position(`|@|bool`)
    <# @ Option<usize> = .rposition(`|@|bool`)
    - @ Option<T> = .find_map(`|@|Option<T>`)
    - @ Option<T> = .try_fold(`T`, `|T,@|Option<T>`)
    > @ Option<T> = .next().map(`|@|T`)
    - @ Option<T> = .last().map(`|@|T`)
    < @ Option<T> = .try_rfold(`T`, `|T,@|Option<T>`)
    < @ Option<T> = .filter(|_| true).nth_back(`%4`).map(`|@|T`)
    > @ Option<T> = .nth(`%4`).map(`|@|T`)
    < @ Option<T> = .next_back().map(`|@|T`)
    - @ Option<T> = .find(`|&@|bool`).map(`|@|T`)
    < @ Option<T> = .rfind(`|&@|bool`).map(`|@|T`)
    - @ Option<T> = .`?min_by_key max_by_key`(`|&@|O`).map(`|@|T`)
    - T Option<T> = .`?min_by max_by`(`|&T,&T|Ordering`)
    - T Option<T> = .reduce(`|T,T|T`)
    - O Option<O> = .`?min max`()
";

struct Chain {
    text: String,
    item: Item,
    abilities: String,
}

impl Chain {
    fn new(g: &mut Generator) -> Chain {
        let (head, text) = g.pick(&Vec::from_iter(rules(SOURCES)));
        let ((abilities, item), mut bindings) =
            (head.split_once(' ').unwrap(), Bindings::default());
        let (text, item) = (bindings.fill(g, text), Item::parse(g, &mut bindings, item));
        let mut chain = Chain { text, item, abilities: abilities.to_owned() };
        for _ in 0..g.random.u32(..4) {
            let (keeps, item, text) = g.pick(&chain.rules(ADAPTERS));
            let mut bindings = chain.append(g, Bindings::default(), text);
            chain.item = Item::parse(g, &mut bindings, item);
            chain.abilities.retain(|ability| keeps.contains(ability));
        }
        chain
    }

    /// The other columns of those rules for which it has the abilities.
    fn rules(&self, table: &'static str) -> Vec<(&'static str, &'static str, &'static str)> {
        let usable = |(head, text): (&'static str, _)| {
            let (needs, rest) = head.split_once(' ')?;
            let (second, third) = rest.split_once(' ')?;
            let is_able = needs.chars().all(|need| need == '-' || self.abilities.contains(need));
            is_able.then_some((second, third, text))
        };
        rules(table).filter_map(usable).collect()
    }

    fn append(
        &mut self,
        g: &mut Generator,
        mut bindings: Bindings,
        text: &'static str,
    ) -> Bindings {
        bindings.item = Some(self.item.clone());
        self.text += &bindings.fill(g, text);
        bindings
    }

    /// Ends with the consumer `text`, after a `map` if that needs another `item`.
    fn consume(
        mut self,
        g: &mut Generator,
        mut bindings: Bindings,
        item: &'static str,
        text: &'static str,
    ) -> String {
        if item != "@" {
            let needed = bindings.ty(g, item);
            if self.item != Item::Value(needed) {
                self.append(g, Bindings::matching("A", needed).unwrap(), ".map(`|@|A`)");
            }
        }
        self.append(g, bindings, text);
        self.text
    }
}

pub fn consumed(g: &mut Generator, (ty, _): Wanted) -> Option<String> {
    Bindings::matching("A", ty)?;
    Some(g.lending(|g| {
        let chain = Chain::new(g);
        let fitting = |(item, result, text)| Some((item, Bindings::matching(result, ty)?, text));
        let consumers = Vec::from_iter(chain.rules(CONSUMERS).into_iter().filter_map(fitting));
        let (item, bindings, text) = g.pick(&consumers);
        chain.consume(g, bindings, item, text)
    }))
}

/// A chain with any consumer, and its type.
pub fn any_consumed(g: &mut Generator) -> (String, Ty) {
    g.lending(|g| {
        let (chain, mut bindings) = (Chain::new(g), Bindings::default());
        let (item, result, text) = g.pick(&chain.rules(CONSUMERS));
        let ty = bindings.ty(g, result);
        (chain.consume(g, bindings, item, text), ty)
    })
}

/// A statement that runs through a chain.
pub fn loop_(g: &mut Generator, (): ()) -> Option<String> {
    Some(g.lending(|g| {
        let mut chain = Chain::new(g);
        if g.one_in(5) {
            chain.append(g, Bindings::default(), ".for_each(`|@|()`);");
            return chain.text;
        }
        let next = if chain.abilities.contains('<') && g.one_in(3) { "next_back" } else { "next" };
        let (label, pattern, body) = g.borrowing(|g| {
            let (label, mut bound) = (g.enter(Construct::Loop, None), Vec::new());
            let pattern = chain.item.pattern(g, &mut bound);
            (label, pattern, super::statements::trace(g, &bound) + &control::body(g))
        });
        let (text, rest) = (chain.text, "note(items.count() as u64);");
        // An iterator that gets a name may borrow a temporary, which a `match` keeps alive.
        let named = |end, code| format!("match {text}{end} {{ mut items => {{ {code} }} }};");
        // Rust leaves open what an iterator gives after its first `None`. A bare `fuse` would trust a
        // `zip` to stay ended, though that calls its first side again.
        let fuse = match next {
            _ if chain.abilities.contains('#') => "",
            "next" => ".map_while(|item| Some(item)).fuse()",
            _ => ".fuse()",
        };
        let can_step = chain.abilities.contains('>');
        match g.random.u32(..5) {
            0 if can_step => {
                named("", format!("{label}while let Some({pattern}) = items.{next}() {{ {body} }}"))
            }
            1 if can_step => named(fuse, format!(
                "items.{next}(); {label}for {pattern} in items.by_ref().take(2) {{ {body} }} {rest}"
            )),
            _ => format!("{label}for {pattern} in {text} {{ {body} }}"),
        }
    }))
}

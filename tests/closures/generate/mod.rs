//! Writes a random closure that is valid Rust, always ends, and is in the macro language.
//!
//! rustc says what a closure means, so the generator knows only enough to keep it valid: the types
//! of names, which names hide which, and where a jump may go. It has few names and labels, so that
//! they often collide.
//!
//! Each construct is a [`Form`]: a function that gives source text, or `None` where it does not
//! fit. To add one, write that function, and list it in [`expressions::FORMS`] or
//! [`statements::FORMS`]. A method needs only a line in one of the tables of [`templates`].

mod closures;
mod control;
mod expressions;
mod functions;
mod iterators;
mod library;
mod literals;
mod macros;
mod patterns;
mod scope;
mod statements;
mod templates;
mod types;
mod values;

use fastrand::Rng;
use macros::Macros;
use scope::Scope;
use types::{Ty, Typing};

/// About how many forms with parts one closure has.
const FUEL: u32 = 22;
const MAX_DEPTH: u32 = 5;

/// How often to try a construct, and the function that writes it.
type Form<Wanted> = (u32, fn(&mut Generator, Wanted) -> Option<String>);

struct Generator {
    random: Rng,
    fuel: u32,
    depth: u32,
    scope: Scope,
    macros: Macros,
}

/// Statements that define some `macro_rules!`, through which one closure comes to `both!`.
pub fn closure(seed: u64) -> String {
    let mut random = Rng::with_seed(seed);
    let (macros, scope) = (Macros::new(&mut random), Scope::default());
    let mut generator = Generator { random, fuel: FUEL, depth: 0, scope, macros };
    let closure = functions::closure(&mut generator);
    format!("let (config, words) = surroundings(); {}", generator.macros.around(&closure))
}

impl Generator {
    fn one_in(&mut self, count: u32) -> bool {
        self.random.u32(..count) == 0
    }

    fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.random.usize(..options.len())].clone()
    }

    fn pick_any<T: Clone>(&mut self, options: &[T]) -> Option<T> {
        (!options.is_empty()).then(|| self.pick(options))
    }

    /// Tries `forms` at random until one fits. A form that gives `None` must have changed nothing.
    fn form<Wanted: Copy>(&mut self, forms: &[Form<Wanted>], wanted: Wanted) -> String {
        let total = forms.iter().map(|(weight, _)| weight).sum::<u32>();
        self.depth += 1;
        let text = loop {
            let (roll, mut sum) = (self.random.u32(..total), 0);
            let chosen = forms.iter().find(|(weight, _)| {
                sum += weight;
                roll < sum
            });
            if let Some(text) = chosen.and_then(|(_, write)| write(self, wanted)) {
                break text;
            }
        };
        self.depth -= 1;
        text
    }

    /// Whether there is room for one more form with parts, which is then paid for.
    fn spend(&mut self) -> bool {
        let has_room = self.fuel > 0 && self.random.u32(..MAX_DEPTH + 1) >= self.depth;
        self.fuel -= u32::from(has_room);
        has_room
    }

    /// An expression of type `ty`, which may need parentheses.
    fn expr(&mut self, ty: Ty, typing: Typing) -> String {
        let forms = match (self.spend(), ty.is_scalar()) {
            (true, true) if self.random.bool() => expressions::SCALAR_FORMS,
            (true, _) => expressions::FORMS,
            (false, true) => expressions::SCALAR_LEAVES,
            (false, false) => expressions::LEAVES,
        };
        self.form(forms, (ty, typing))
    }

    /// An expression of type `ty` that can stand beside any operator.
    fn operand(&mut self, ty: Ty, typing: Typing) -> String {
        let text = self.expr(ty, typing);
        let is_atom = text.chars().all(|c| c.is_alphanumeric() || "_$".contains(c));
        if is_atom { text } else { format!("({text})") }
    }

    /// Runs `write`, and then forgets the names and labels that it declared.
    fn scoped<T>(&mut self, write: impl FnOnce(&mut Generator) -> T) -> T {
        let outer = self.scope.clone();
        let written = write(self);
        self.scope = outer;
        written
    }
}

//! Messages for the most common typos: a sigil that is missing or wrong, and a label without its
//! colon.

use super::cursor::Cursor;
use super::lexer::Token;
use super::types::PARENS;
use crate::error::{ErrorKind, Report};
use crate::print::Space;

impl Cursor<'_> {
    /// The report for a name at the cursor that lacks the sigil of `space`, or has another.
    pub fn wrong_sigil(&self, space: Space) -> Option<Report> {
        let (noun, subject) = match space {
            Space::Symbol => ("name", "a function or data item"),
            Space::Value => ("value", "a value"),
            Space::Variable => ("variable", "a variable"),
            Space::Block => ("label", "a block's label"),
        };
        let wanted = space.sigil();
        let message = match (&self.token, self.ahead()) {
            // A word before a proper name is a stray one.
            (Token::Word(name), [next]) if space != Space::Block && next != Token::Mark(wanted) => {
                format!("the {noun} `{name}` needs its `{wanted}`: write `{wanted}{name}`")
            }
            (&Token::Mark(found @ ("%" | "$" | "@")), [Token::Word(name)]) if found != wanted => {
                match space {
                    Space::Block => format!("{subject} has no `{found}`: write `{name}`"),
                    _ => format!(
                        "{subject} starts with `{wanted}`, not `{found}`: write `{wanted}{name}`"
                    ),
                }
            }
            _ => return None,
        };
        Some(self.report(ErrorKind::Syntax, self.at, message))
    }

    /// The report for a line of a function that has failed to parse, if it starts with one of the
    /// typos. The cursor is at its start, and `is_label` says whether a word may be a label there.
    pub fn typo_in_line(&self, is_label: impl Fn(&str) -> bool) -> Option<Report> {
        use Token::{End, LineBreak, Mark, Word};
        let mut rest = self.clone();
        if matches!(self.token, Mark("%" | "$" | "@")) {
            rest.advance();
        }
        let has_sigil = rest.at != self.at;
        let Word(name) = rest.token else { return None };
        let message = match (rest.ahead(), has_sigil) {
            ([Mark("="), _], _) => return self.wrong_sigil(Space::Value),
            ([Mark(":"), LineBreak | End] | [Mark("("), _] | [Word("cold"), _], true) => {
                return self.wrong_sigil(Space::Block).filter(|_| is_label(name));
            }
            ([Mark(":"), _], _) if rest.states_type() => return self.wrong_sigil(Space::Value),
            ([Mark(":"), Word(_) | Mark("%")], false) => {
                format!("the label `{name}` needs a line of its own")
            }
            _ if !has_sigil && is_label(name) && rest.is_label_without_colon() => {
                format!("the label `{name}` needs a `:` at the end of its line")
            }
            _ => return None,
        };
        Some(self.report(ErrorKind::Syntax, self.at, message))
    }

    /// Whether a name, a colon and a type come next.
    fn states_type(&self) -> bool {
        let mut rest = self.clone();
        rest.advance();
        rest.eat(":") && rest.ty().is_ok()
    }

    fn is_label_without_colon(&self) -> bool {
        let mut rest = self.clone();
        let param = |cursor: &mut Self| {
            cursor.ident(Space::Value)?;
            cursor.expect(":")?;
            cursor.ty()
        };
        if rest.ident(Space::Block).is_err() || rest.is("(") && rest.list(PARENS, param).is_err() {
            return false;
        }
        rest.eat("cold");
        rest.is_at_line_end()
    }
}

//! The text format.

use crate::error::Error;
use wast::lexer::Lexer;
use wast::parser::{self, ParseBuffer};

/// Turns a module in the text format into its binary.
///
/// # Errors
/// If the text is malformed. It is not validated.
pub fn assemble(text: &str) -> Result<Vec<u8>, Error> {
    let text = without_mark(text);
    let encode = || parser::parse::<wast::Wat>(&tokens(text)?)?.encode();
    encode().map_err(|mut error| {
        error.set_text(text);
        error.into()
    })
}

pub(crate) fn without_mark(text: &str) -> &str {
    text.strip_prefix('\u{feff}').unwrap_or(text)
}

/// The specification allows any character in a name, even those that reorder text.
pub(crate) fn tokens(text: &str) -> Result<ParseBuffer<'_>, wast::Error> {
    let mut lexer = Lexer::new(text);
    lexer.allow_confusing_unicode(true);
    ParseBuffer::new_with_lexer(lexer)
}

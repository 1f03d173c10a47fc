//! Programs given on the command line: what plainly stands in them.

pub mod applescript;
pub mod awk;
mod calls;
mod known_calls;
mod lexer;
mod requests;
pub mod sed;
mod values;

pub use lexer::Language;

use super::Category;
use super::effects::Effects;
use crate::shell::{Origin, Stream, Word};

/// Judges `program`, which runs unless something in it is flagged.
pub fn judge(language: Language, program: &Word, effects: &mut Effects) {
    effects.is(Category::Unknown);
    let is_one_expansion = !program.text.contains(['\n', ';']) && program.text.starts_with(['$', '`', '{']);
    if program.is_computed() && (program.origin > Origin::Computed && program.text == "{}" || is_one_expansion) {
        return effects.is_opaque("runs a program that is computed");
    }
    calls::flag(language, &program.text, effects);
}

/// Judges the program that an interpreter reads from its standard input.
pub fn judge_input(language: Language, input: &Stream, effects: &mut Effects) {
    match input {
        Stream::Text(program) => judge(language, program, effects),
        Stream::List(lines) => judge(language, &Word::lines(lines), effects),
        Stream::Nothing | Stream::File(_) => effects.is(Category::Unknown),
        Stream::Paths(_) | Stream::Unknown => effects.is_opaque("runs whatever code is piped into it"),
    }
}

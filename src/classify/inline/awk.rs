//! What an awk program does besides printing.

use super::lexer::{Language, Token, tokens};
use crate::classify::Category;
use crate::classify::effects::Effects;
use crate::shell::{Nested, Word};

pub fn judge(program: &Word, effects: &mut Effects) {
    effects.is(if program.is_computed() { Category::Unknown } else { Category::SafeRead });
    if !effects.budget.spend(program.text.len() * 8) {
        return;
    }
    let tokens = tokens(Language::Awk, &program.text);
    // The depth of parentheses in a `print` statement, where `>` at depth 0 redirects.
    let mut printing: Option<usize> = None;
    for (at, token) in tokens.iter().enumerate() {
        let (before, after) = (&tokens[..at], &tokens[at + 1..]);
        match (token, after) {
            (Token::Name("print" | "printf"), _) => printing = Some(0),
            (Token::Mark('('), _) => printing = printing.map(|depth| depth + 1),
            (Token::Mark(')'), _) => printing = printing.map(|depth| depth.saturating_sub(1)),
            (Token::Mark('\n'), _) if matches!(before, [.., Token::Mark(',')]) => {}
            (Token::Mark(';' | '\n' | '}'), _) => printing = None,
            (Token::Mark('>'), [Token::Mark('>'), ..]) => {}
            (Token::Mark('>'), _) if printing == Some(0) => effects.writes(&leading_string(after)),
            (Token::Mark('<'), [Token::Text(file), ..])
                if before.iter().rev().take(2).any(|it| *it == Token::Name("getline")) =>
            {
                effects.reads(file);
            }
            (Token::Name("system"), [Token::Mark('('), command @ ..]) => run(leading_string(command), effects),
            (Token::Mark('|'), [Token::Mark('|'), ..]) => {}
            (Token::Mark('|'), _) if matches!(before, [.., Token::Mark('|')]) => {}
            (Token::Mark('|'), [Token::Name("getline"), ..]) => match before {
                [.., Token::Mark(_), Token::Text(command)] => run(command.clone(), effects),
                _ => run(Word::computed("{}"), effects),
            },
            (Token::Mark('|'), _) => match leading_string(after) {
                shell if shell.text.ends_with("sh") => effects.is_opaque("pipes what it prints into a shell"),
                command => run(command, effects),
            },
            (Token::Mark('@'), _) => effects.is(Category::Unknown),
            _ => {}
        }
    }
}

fn run(command: Word, effects: &mut Effects) {
    effects.is(Category::Unknown);
    effects.runs(Nested::script(command));
}

/// The value of the expression that starts `tokens`, which is known if it is one string.
fn leading_string(tokens: &[Token]) -> Word {
    match tokens {
        [Token::Text(text)] | [Token::Text(text), Token::Mark(')' | ';' | '\n' | '}'), ..] => text.clone(),
        [Token::Text(start), ..] => {
            let mut word = start.clone();
            word.append(&Word::computed("{}"));
            word
        }
        _ => Word::computed("{}"),
    }
}

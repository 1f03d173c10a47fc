//! What an AppleScript hands to a shell, or tells the Finder to delete.

use super::lexer::{Language, Token, tokens};
use crate::classify::Category;
use crate::classify::effects::Effects;
use crate::shell::{Nested, Word};

pub fn judge(script: &Word, effects: &mut Effects) {
    // Its strings are written as JavaScript's are, which `osascript` also runs.
    let tokens = tokens(Language::JavaScript, &script.text);
    for at in (0..tokens.len()).take_while(|_| effects.budget.remains()) {
        let code = match &tokens[at..] {
            [Token::Name("do"), Token::Name("shell"), Token::Name("script"), code @ ..]
            | [Token::Name("do"), Token::Name("script"), code @ ..]
            | [Token::Name("doShellScript"), Token::Mark('('), code @ ..] => code,
            [Token::Name("empty"), Token::Name("trash"), ..] | [Token::Name("empty"), _, Token::Name("trash"), ..] => {
                effects.does(Category::Destructive, "empties the trash");
                continue;
            }
            _ => continue,
        };
        match code {
            [Token::Text(line), rest @ ..] if !matches!(rest, [Token::Mark('&' | '+'), ..]) => {
                effects.runs(Nested::script(line.clone()));
            }
            _ => effects.is_opaque("hands a shell code that is computed"),
        }
    }
}

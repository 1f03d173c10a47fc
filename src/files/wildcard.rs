//! Shell wildcards, matched without compiling: a command's patterns are each used once.

/// Whether `name` matches `pattern`, which may hold `*`, `?`, `[...]` and backslash escapes.
///
/// A bracket stands for any one character, so the answer errs towards a match.
pub fn matches(pattern: &str, name: &str) -> bool {
    // Most patterns are a name, `*.ending` or `start*`.
    let is_plain = |text: &&str| !text.contains(['*', '?', '[', '\\']);
    if is_plain(&pattern) {
        return pattern == name;
    } else if let Some(ending) = pattern.strip_prefix('*').filter(is_plain) {
        return name.ends_with(ending);
    } else if let Some(start) = pattern.strip_suffix('*').filter(is_plain) {
        return name.starts_with(start);
    }
    let name: Vec<char> = name.chars().collect();
    matches_sequence(
        &tokens(pattern),
        &name,
        |token| *token == Token::Run,
        |token, character| match token {
            Token::Exactly(expected) => expected == character,
            _ => true,
        },
    )
}

/// Matches `items` against `pattern`, in which an element that `is_run` stands for any number of items.
pub fn matches_sequence<P, T>(
    pattern: &[P],
    items: &[T],
    is_run: impl Fn(&P) -> bool,
    fits: impl Fn(&P, &T) -> bool,
) -> bool {
    let (mut at, mut item, mut retry) = (0, 0, None);
    while item < items.len() {
        match (pattern.get(at), retry) {
            (Some(element), _) if is_run(element) => (at, retry) = (at + 1, Some((at + 1, item))),
            (Some(element), _) if fits(element, &items[item]) => (at, item) = (at + 1, item + 1),
            (_, Some((after_run, start))) => (at, item, retry) = (after_run, start + 1, Some((after_run, start + 1))),
            (_, None) => return false,
        }
    }
    pattern[at..].iter().all(is_run)
}

/// Whether `pattern` has a wildcard that is not escaped.
pub fn is_pattern(pattern: &str) -> bool {
    pattern.contains(['*', '?', '[']) && tokens(pattern).iter().any(|token| !matches!(token, Token::Exactly(_)))
}

/// A pattern that matches `text` alone.
pub fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if matches!(character, '*' | '?' | '[' | '\\') {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

/// The reverse of [`escape`].
pub fn unescape(pattern: &str) -> std::borrow::Cow<'_, str> {
    if !pattern.contains('\\') {
        return pattern.into();
    }
    let mut characters = pattern.chars();
    std::iter::from_fn(|| characters.next().map(|first| if first == '\\' { characters.next() } else { Some(first) }))
        .flatten()
        .collect()
}

#[derive(PartialEq)]
enum Token {
    Exactly(char),
    One,
    Run,
}

fn tokens(pattern: &str) -> Vec<Token> {
    let last_bracket = pattern.rfind(']').unwrap_or(0);
    let mut characters = pattern.char_indices();
    let mut tokens = Vec::new();
    while let Some((at, character)) = characters.next() {
        tokens.push(match character {
            '*' => Token::Run,
            '?' => Token::One,
            '[' if last_bracket > at + 1 => {
                characters.by_ref().skip(1).find(|(_, inner)| *inner == ']');
                Token::One
            }
            '\\' => Token::Exactly(characters.next().map_or('\\', |(_, escaped)| escaped)),
            other => Token::Exactly(other),
        });
    }
    tokens
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wildcards_match_as_in_the_shell() {
        for (pattern, name) in [(".e*", ".env"), ("*.e?v", ".env"), (".[a-z]nv", ".env"), (r"\[id]", "[id]")] {
            assert!(matches(pattern, name), "{pattern} {name}");
        }
        for (pattern, name) in [("*.ts", ".env"), (r"\*", "a"), ("a*b", "abc"), ("[", "a")] {
            assert!(!matches(pattern, name), "{pattern} {name}");
        }
    }

    #[test]
    fn escaping_round_trips() {
        for text in ["plain", "a*b?[c]", r"back\slash"] {
            assert!(!is_pattern(&escape(text)));
            assert_eq!(unescape(&escape(text)), text);
        }
    }
}

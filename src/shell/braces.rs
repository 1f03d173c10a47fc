//! Brace expansion: `a{b,c}` is `ab ac`.

use super::script::{Part, Piece, Spelling};

const MAX_WORDS: usize = 256;
/// Longer words are not expanded, which keeps the search for a pair of braces cheap.
const MAX_ATOMS: usize = 2048;

#[derive(Clone, Copy)]
enum Atom<'a> {
    Character(char),
    Part(&'a Part),
}

/// Whether `word` may hold a brace expansion.
pub fn has_braces(word: &Spelling) -> bool {
    let bare = |needle: &str| {
        word.iter().any(|part| matches!(&part.piece, Piece::Text(text) if !part.quoted && text.contains(needle)))
    };
    bare("{") && (bare(",") || bare(".."))
}

/// The words that `word` expands to, or `None` if they are too many.
pub fn expand(word: &Spelling) -> Option<Vec<Spelling>> {
    let mut atoms = Vec::new();
    for part in word {
        match &part.piece {
            Piece::Text(text) if !part.quoted => atoms.extend(text.chars().take(MAX_ATOMS).map(Atom::Character)),
            Piece::Text(text) if text.len() > MAX_ATOMS => return None,
            _ => atoms.push(Atom::Part(part)),
        }
        if atoms.len() >= MAX_ATOMS {
            return None;
        }
    }
    let (mut pending, mut words) = (vec![atoms], Vec::new());
    while let Some(atoms) = pending.pop() {
        let Some((open, close, choices)) = first_choice(&atoms) else {
            words.push(rejoin(&atoms));
            continue;
        };
        if words.len() + pending.len() + choices.len() > MAX_WORDS {
            return None;
        }
        pending.extend(choices.iter().rev().map(|choice| [&atoms[..open], choice, &atoms[close + 1..]].concat()));
    }
    Some(words)
}

/// A pair of braces that holds a list or a range, with what it offers.
fn first_choice<'a>(atoms: &[Atom<'a>]) -> Option<(usize, usize, Vec<Vec<Atom<'a>>>)> {
    let mut open: Vec<Vec<usize>> = Vec::new();
    for (at, atom) in atoms.iter().enumerate() {
        match atom {
            Atom::Character('{') => open.push(vec![at]),
            Atom::Character(',') => open.last_mut().into_iter().for_each(|marks| marks.push(at)),
            Atom::Character('}') => {
                let Some(mut marks) = open.pop() else { continue };
                marks.push(at);
                let choices = match marks[..] {
                    [start, end] => range(&atoms[start + 1..end]),
                    _ => Some(marks.windows(2).map(|pair| atoms[pair[0] + 1..pair[1]].to_vec()).collect()),
                };
                if let Some(choices) = choices {
                    return Some((marks[0], at, choices));
                }
            }
            _ => {}
        }
    }
    None
}

/// The items of `1..5` or `a..e`. A long range of numbers is stood for by its two ends.
fn range<'a>(atoms: &[Atom]) -> Option<Vec<Vec<Atom<'a>>>> {
    let characters =
        atoms.iter().map(|atom| if let Atom::Character(character) = atom { Some(*character) } else { None });
    let text: String = characters.collect::<Option<_>>()?;
    let mut ends = text.split("..");
    let (first, last) = (ends.next()?, ends.next()?);
    let items: Vec<String> = match (first.parse::<i64>(), last.parse::<i64>(), first.as_bytes(), last.as_bytes()) {
        (Ok(from), Ok(to), ..) if from.abs_diff(to) < 16 => {
            (from.min(to)..=from.max(to)).map(|n| n.to_string()).collect()
        }
        (Ok(_), Ok(_), ..) => vec![first.to_owned(), last.to_owned()],
        (_, _, &[from], &[to]) if from.is_ascii_alphabetic() && to.is_ascii_alphabetic() => {
            (from.min(to)..=from.max(to)).map(|letter| char::from(letter).to_string()).collect()
        }
        _ => return None,
    };
    Some(items.iter().map(|item| item.chars().map(Atom::Character).collect()).collect())
}

fn rejoin(atoms: &[Atom]) -> Spelling {
    let mut parts: Spelling = Vec::new();
    for atom in atoms {
        match (atom, parts.last_mut()) {
            (Atom::Character(next), Some(Part { piece: Piece::Text(text), quoted: false })) => text.push(*next),
            (Atom::Character(next), _) => parts.push(Part { piece: Piece::Text(next.to_string()), quoted: false }),
            (Atom::Part(part), _) => parts.push((*part).clone()),
        }
    }
    parts
}

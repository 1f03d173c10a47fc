//! The copy of a script that tree-sitter sees.
//!
//! Bytes that crash the grammar, or that it reads differently from bash, become an ordinary word character. Offsets
//! stay the same, and every word is read from the original, so only the structure comes from the copy.

const FILLER: u8 = b'%';
const MAX_DELIMITERS: usize = 8;

/// Makes the copy.
pub fn mask(text: &str) -> Vec<u8> {
    let mut bytes = text.as_bytes().to_vec();
    let has_conditions = text.contains("[[") || text.contains("((");
    let mut at = 0;
    while at < bytes.len() {
        if bytes[at].is_ascii_alphanumeric() {
            at += 1;
            continue;
        }
        let before = at.checked_sub(1).map_or(b' ', |before| bytes[before]);
        let next = bytes.get(at + 1).copied().unwrap_or(b'\n');
        let length = match bytes[at] {
            // The scanner passes code points to `isdigit`, which reads out of bounds. Bash has no blank but the three.
            byte if !byte.is_ascii() || (byte.is_ascii_control() && !is_blank(byte)) => 1,
            // The grammar takes an escaped blank for a blank.
            b'\\' if matches!(next, b' ' | b'\t') => 2,
            b'\\' if at + 1 == bytes.len() => 1,
            b'\\' if next.is_ascii_graphic() => {
                at += 2;
                continue;
            }
            // `[` is an ordinary command, in which `>` redirects and `||` ends it.
            b'[' if is_blank(next) && (is_blank(before) || b";&|(`".contains(&before)) => 1,
            // Only a brace on its own opens a group.
            b'{' if !is_blank(next) && next != b'(' && (is_blank(before) || b";&|(".contains(&before)) => 1,
            // After these the grammar looks for a regular expression, even among a command's arguments.
            b'=' if !has_conditions && is_blank(before) && matches!(next, b'=' | b'~') => 1,
            // A `$` that starts no expansion is text.
            b'$' if before != b'$' && before != b'{' && b"/|;,.:%^+=~]\\ \t\n".contains(&next) => {
                usize::from(!bytes[at + 1..].starts_with(b"\\\n"))
            }
            _ => 0,
        };
        bytes[at..at + length].fill(FILLER);
        at += length.max(1);
    }
    hide_false_delimiters(&mut bytes, text);
    bytes
}

/// The grammar ends a here-document at any line that starts with its delimiter, even after blanks.
fn hide_false_delimiters(bytes: &mut [u8], text: &str) {
    let is_name = |character: char| character.is_ascii_alphanumeric() || character == '_';
    let mut delimiters = Vec::new();
    for opening in text.split("<<").skip(1) {
        let name =
            opening.trim_start_matches(['-', ' ', '\'', '"', '\\']).split(|c| !is_name(c)).next().unwrap_or_default();
        // No keyword starts with a capital, so changing that letter changes no structure.
        if name.starts_with(char::is_uppercase) && !delimiters.contains(&name) && delimiters.len() < MAX_DELIMITERS {
            delimiters.push(name);
        }
    }
    let indents: &[char] = if !delimiters.is_empty() && text.contains("<<-") { &['\t'] } else { &[] };
    let mut start = 0;
    for line in text.split('\n').take_while(|_| !delimiters.is_empty()) {
        let word = line.trim_ascii_start();
        let is_end = |name: &&str| {
            line.trim_start_matches(indents)
                .strip_prefix(name)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with(')'))
        };
        if delimiters.iter().any(|name| word.starts_with(name)) && !delimiters.iter().any(is_end) {
            bytes[start + line.len() - word.len()] = b'_';
        }
        start += line.len() + 1;
    }
}

/// The characters that separate words in bash.
pub fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n')
}

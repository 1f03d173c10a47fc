//! Whether text for a database client changes anything.

const READING: &[&str] = &[
    "SELECT",
    "WITH",
    "VALUES",
    "TABLE",
    "SHOW",
    "DESCRIBE",
    "DESC",
    "EXPLAIN",
    "USE",
    "BEGIN",
    "START",
    "COMMIT",
    "END",
    "ROLLBACK",
    "SET",
    "PRAGMA",
    "ANALYZE",
    "HELP",
    "STATUS",
    "FROM",
    "SUMMARIZE",
    "GO",
    "PRINT",
    "EXIT",
    "QUIT",
    "DECLARE",
    "FETCH",
    "COPY",
];
const WRITING: &[&str] =
    &["INSERT", "UPDATE", "DELETE", "MERGE", "DROP", "ALTER", "CREATE", "TRUNCATE", "INTO", "GRANT"];
const WRITING_FUNCTIONS: &[&str] =
    &["PG_TERMINATE_BACKEND", "SETVAL", "LO_UNLINK", "DBLINK_EXEC", "PG_DROP_REPLICATION_SLOT"];
/// A client's own commands that run a file or load data.
const LOADING: &[&str] = &["\\i", "\\ir", "\\include", "\\gexec", "\\.", ".read", ".import", ".restore"];
/// A client's own commands that run the rest of their line in a shell.
const SHELLING: &[&str] = &["\\!", ".shell", ".system"];
/// Words after which a statement says which rows, and no longer which table.
const ROW_CLAUSES: &[&str] = &["SET", "WHERE", "VALUES", "SELECT", "RETURNING", "("];

/// What a piece of SQL does.
#[derive(Debug, Default, PartialEq)]
pub struct Summary {
    /// The verb and object of each statement that changes something, as `DELETE FROM ORDERS`.
    pub changes: Vec<String>,
    /// Commands that the client hands to a shell.
    pub shell_commands: Vec<String>,
    /// Statements that move to another database or schema.
    pub connections: Vec<String>,
}

impl Summary {
    fn end_statement(&mut self, words: &[String]) {
        let moves = words.iter().take(2).any(|word| matches!(word.as_str(), "USE" | "SEARCH_PATH"));
        self.connections.extend(moves.then(|| words.join(" ")));
        self.changes.extend(change(words));
    }
}

pub fn summarise(sql: &str) -> Summary {
    let mut summary = Summary::default();
    // Servers disagree on whether a backslash escapes a quote, and either reading may uncover a statement.
    for backslash_escapes in [false, true].into_iter().take(if sql.contains("\\'") { 2 } else { 1 }) {
        read(sql, backslash_escapes, &mut summary);
    }
    summary.changes.dedup();
    summary
}

fn read(sql: &str, backslash_escapes: bool, summary: &mut Summary) {
    let mut words: Vec<String> = Vec::new();
    let mut rest = sql;
    let past =
        |text: &str, from: usize, end: &str| text[from..].find(end).map_or(text.len(), |at| from + at + end.len());
    while let Some(first) = rest.chars().next() {
        let length = match first {
            '-' if rest.starts_with("--") => past(rest, 0, "\n"),
            '/' if rest.starts_with("/*") && !rest.starts_with("/*!") => past(rest, 2, "*/"),
            '\'' => quoted_length(rest, backslash_escapes),
            '\\' | '.' if first == '\\' || words.is_empty() => {
                let name = &rest[..rest[1..].find([' ', '\n', ';', '\\']).map_or(rest.len(), |at| at + 1)];
                let ends: &[char] = if SHELLING.contains(&name) { &['\n'] } else { &['\n', ';', '\\'] };
                // `\G` and `\g` end a statement, and the next may follow on the same line.
                let takes_line = !name.eq_ignore_ascii_case("\\g");
                let length =
                    if takes_line { rest[name.len()..].find(ends).unwrap_or(rest.len() - name.len()) } else { 0 };
                let (line, argument) = (&rest[..name.len() + length], &rest[name.len()..name.len() + length]);
                summary.end_statement(&std::mem::take(&mut words));
                if LOADING.contains(&name) || (name == "\\copy" && !argument.to_ascii_uppercase().contains(" TO ")) {
                    summary.changes.push(line.trim_end().to_owned());
                } else if SHELLING.contains(&name) {
                    summary.shell_commands.push(argument.to_owned());
                } else if matches!(name, "\\c" | "\\connect" | "\\u" | ".open") {
                    summary.connections.push(line.trim_end().to_owned());
                }
                line.len()
            }
            ';' => {
                summary.end_statement(&std::mem::take(&mut words));
                1
            }
            '"' | '`' => {
                let length = past(rest, 1, &rest[..1]);
                words.push(rest[..length].to_owned());
                length
            }
            _ if first.is_alphanumeric() || matches!(first, '_' | '$') => {
                let length = rest.find(|c: char| !c.is_alphanumeric() && !"_$.".contains(c)).unwrap_or(rest.len());
                words.push(rest[..length].to_ascii_uppercase());
                length
            }
            '=' | '(' if !words.is_empty() => {
                words.push(first.to_string());
                1
            }
            _ => first.len_utf8(),
        };
        rest = &rest[length..];
    }
    summary.end_statement(&words);
}

fn quoted_length(text: &str, backslash_escapes: bool) -> usize {
    let mut escaped = false;
    let end = text[1..].find(|character| {
        let closes = character == '\'' && !escaped;
        escaped = backslash_escapes && character == '\\' && !escaped;
        closes
    });
    end.map_or(text.len(), |end| end + 2)
}

/// The verb and object of a statement, if it changes something.
fn change(words: &[String]) -> Option<String> {
    let has = |wanted: &str| words.iter().any(|word| word == wanted);
    let verb = words.first()?.as_str();
    let inner = (1..words.len()).find(|&at| {
        let is_call = words.get(at + 1).is_some_and(|next| next == "(");
        let is_lock = matches!(words[at - 1].as_str(), "FOR" | "KEY");
        let word = words[at].as_str();
        (WRITING.contains(&word) && !is_call && !is_lock) || WRITING_FUNCTIONS.contains(&word)
    });
    let start = match verb {
        "SHOW" | "DESCRIBE" | "DESC" | "HELP" => return None,
        "EXPLAIN" if !has("ANALYZE") => return None,
        "PRAGMA" if has("=") && !has("FOREIGN_KEYS") && !has("BUSY_TIMEOUT") => 0,
        "SET" if has("GLOBAL") || has("PERSIST") || has("PASSWORD") => 0,
        "COPY" if !has("TO") || has("PROGRAM") => 0,
        _ if READING.contains(&verb) => inner?,
        _ => 0,
    };
    let changes_rows = matches!(words[start].as_str(), "INSERT" | "UPDATE" | "DELETE");
    let head = words[start..].iter().take_while(|word| !changes_rows || !ROW_CLAUSES.contains(&word.as_str()));
    let head = head.map(String::as_str).collect::<Vec<_>>().join(" ");
    let changes_every_row = matches!(words[start].as_str(), "DELETE" | "UPDATE") && !has("WHERE");
    Some(if changes_every_row { head + " (every row)" } else { head })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_is_named_by_its_verb_and_object() {
        let sql = "BEGIN; insert into plans(name) values ('a;b'); -- drop table x\nDELETE FROM orders; COMMIT";
        assert_eq!(summarise(sql).changes, ["INSERT INTO PLANS", "DELETE FROM ORDERS (every row)"]);
    }
}

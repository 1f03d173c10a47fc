//! The calls in an inline program that delete, write, read or run something.

use std::collections::HashMap;

use super::lexer::Language::{JavaScript, Perl, Php, Python, Ruby};
use super::lexer::{Language, Token, tokens};
use crate::classify::effects::{Access, Effects};
use crate::classify::{Category, sql};
use crate::files::wildcard;
use crate::shell::{Nested, Origin, Word};

/// How many tokens of a call's arguments are read.
const MAX_ARGUMENT_TOKENS: usize = 256;

#[derive(Clone, Copy)]
enum Does {
    /// Uses the file in its first argument, or the one that it is a method of.
    File(Access),
    /// Deletes a file, or a tree if its options say `recursive`.
    Remove,
    /// Opens its first argument in the mode that the second gives.
    Open,
    /// Uses its first argument in this way, and writes its second.
    Transfer(Access),
    /// Runs a command line, or a program with arguments.
    Run,
    Eval,
    Query,
}

/// Calls by language. `*.name` is any call of that name, and `name` one that is no method.
const CALLS: &[(Language, &str, Does)] = &[
    (Python, "*.rmtree *.remove_tree", Does::File(Access::DeleteTree)),
    (Python, "os.remove remove *.unlink", Does::File(Access::Delete)),
    (Python, "os.truncate", Does::File(Access::Wipe)),
    (Python, "*.write_text *.write_bytes *.to_csv", Does::File(Access::Write)),
    (Python, "*.read_text *.read_bytes *.dotenv_values *.load_dotenv *.read_csv", Does::File(Access::Read)),
    (Python, "*.open", Does::Open),
    (Python, "shutil.copy shutil.copy2 *.copyfile *.copytree", Does::Transfer(Access::Read)),
    (Python, "shutil.move os.rename os.replace", Does::Transfer(Access::Alter)),
    (Python, "os.system system *.popen *.Popen *.check_output *.check_call *.getoutput *.getstatusoutput", Does::Run),
    (Python, "subprocess.run subprocess.call os.execvp os.execv pty.spawn", Does::Run),
    (Python, "exec eval", Does::Eval),
    (Python, "*.execute *.executescript *.executemany", Does::Query),
    (JavaScript, "*.rmSync *.rm *.rmdirSync *.rmdir Deno.remove Deno.removeSync", Does::Remove),
    (
        JavaScript,
        "*.rimraf *.rimrafSync rimraf.sync *.removeSync fs-extra.remove *.emptyDirSync *.emptyDir",
        Does::File(Access::DeleteTree),
    ),
    (JavaScript, "*.unlinkSync *.unlink", Does::File(Access::Delete)),
    (JavaScript, "*.truncateSync fs.truncate", Does::File(Access::Wipe)),
    (
        JavaScript,
        "*.writeFileSync *.writeFile *.appendFileSync *.appendFile *.createWriteStream",
        Does::File(Access::Write),
    ),
    (JavaScript, "*.writeTextFile *.writeTextFileSync Bun.write", Does::File(Access::Write)),
    (
        JavaScript,
        "*.readFileSync *.readFile *.createReadStream *.readTextFile *.readTextFileSync Bun.file",
        Does::File(Access::Read),
    ),
    (JavaScript, "*.openSync fs.open", Does::Open),
    (JavaScript, "*.copyFileSync *.copyFile *.cpSync", Does::Transfer(Access::Read)),
    (JavaScript, "*.renameSync fs.rename", Does::Transfer(Access::Alter)),
    (
        JavaScript,
        "*.execSync *.execFileSync *.execFile *.spawnSync *.spawn child_process.exec *.execa Deno.Command",
        Does::Run,
    ),
    (JavaScript, "eval", Does::Eval),
    (JavaScript, "*.query *.$executeRawUnsafe", Does::Query),
    (Ruby, "*.rm_rf *.rm_r *.remove_dir *.remove_entry *.remove_entry_secure *.rmtree", Does::File(Access::DeleteTree)),
    (Ruby, "File.delete *.unlink FileUtils.rm *.rm_f", Does::File(Access::Delete)),
    (Ruby, "File.truncate", Does::File(Access::Wipe)),
    (Ruby, "File.write IO.write File.binwrite", Does::File(Access::Write)),
    (Ruby, "File.read IO.read File.readlines IO.readlines File.foreach File.binread", Does::File(Access::Read)),
    (Ruby, "*.open File.new", Does::Open),
    (Ruby, "FileUtils.cp FileUtils.cp_r", Does::Transfer(Access::Read)),
    (Ruby, "FileUtils.mv File.rename", Does::Transfer(Access::Alter)),
    (Ruby, "system exec spawn Kernel.system IO.popen *.capture2 *.capture3 *.popen3", Does::Run),
    (Ruby, "eval", Does::Eval),
    (Ruby, "*.execute", Does::Query),
    (Perl, "*.rmtree *.remove_tree", Does::File(Access::DeleteTree)),
    (Perl, "unlink", Does::File(Access::Delete)),
    (Perl, "truncate", Does::File(Access::Wipe)),
    (Perl, "open", Does::Open),
    (Perl, "rename", Does::Transfer(Access::Alter)),
    (Perl, "system exec", Does::Run),
    (Php, "unlink", Does::File(Access::Delete)),
    (Php, "file_put_contents", Does::File(Access::Write)),
    (Php, "file_get_contents readfile file parse_ini_file", Does::File(Access::Read)),
    (Php, "fopen", Does::Open),
    (Php, "copy", Does::Transfer(Access::Read)),
    (Php, "rename", Does::Transfer(Access::Alter)),
    (Php, "system exec shell_exec passthru popen proc_open", Does::Run),
    (Php, "eval", Does::Eval),
    (Php, "*.query *.exec", Does::Query),
];
/// Calls that give back the path they are given.
const PATH_MAKERS: &[&str] =
    &["Path", "Pathname", "new", "str", "expanduser", "abspath", "expand_path", "resolve", "join"];
/// Names that show a program to work through many files.
const LISTERS: &[&str] = &[
    "glob",
    "rglob",
    "iglob",
    "globSync",
    "listdir",
    "scandir",
    "iterdir",
    "walk",
    "readdir",
    "readdirSync",
    "Dir",
    "find",
    "for",
    "forEach",
    "each",
    "foreach",
    "while",
    "map",
    "array_map",
    "stdin",
    "ARGV",
];

pub fn flag(language: Language, source: &str, effects: &mut Effects) {
    let mut pending = vec![source.to_owned()];
    while let Some(source) = pending.pop().filter(|source| effects.budget.spend(source.len() * 8)) {
        let tokens = tokens(language, &source);
        let lists = tokens.iter().any(|token| matches!(token, Token::Name(name) if LISTERS.contains(name)));
        let mut program = Program { language, source: &source, tokens: &tokens, lists, variables: HashMap::new() };
        for at in (0..tokens.len()).take_while(|_| effects.budget.remains()) {
            pending.extend(program.step(at, effects));
        }
    }
}

struct Program<'a> {
    language: Language,
    source: &'a str,
    tokens: &'a [Token<'a>],
    lists: bool,
    /// The variables that hold a known string or list.
    variables: HashMap<&'a str, Vec<Word>>,
}

impl<'a> Program<'a> {
    /// Looks at one token. Gives any literal code that the program evaluates.
    fn step(&mut self, at: usize, effects: &mut Effects) -> Option<String> {
        let name = match &self.tokens[at] {
            Token::Name(name) => *name,
            Token::Shell(command) => {
                effects.runs(Nested::script(command.clone()));
                return None;
            }
            // PHP names a callback in a string.
            Token::Text(name) if self.language == Php && name.text == "unlink" && self.lists => {
                effects.deletes(&Word::supplied(Vec::new()), false);
                return None;
            }
            _ => return None,
        };
        let next = |offset: usize| self.tokens.get(at + offset);
        if next(1) == Some(&Token::Mark('=')) && !matches!(next(2), Some(Token::Mark('=' | '>' | '~'))) {
            let value = self.arguments(at + 2).first().map(|tokens| self.values(tokens)).unwrap_or_default();
            effects.budget.spend(value.iter().map(Word::size).sum());
            self.variables.insert(name, value);
            return None;
        }
        if next(1) == Some(&Token::Name("in")) || next(1) == Some(&Token::Name("of")) {
            self.variables.remove(name);
        }
        let has_parentheses = next(1) == Some(&Token::Mark('('));
        let is_key = matches!(next(1), Some(Token::Mark(':' | '=' | ']' | ',')));
        if !has_parentheses && (is_key || !matches!(self.language, Ruby | Perl)) {
            return None;
        }
        let does = self.call(at, name)?;
        let arguments = self.arguments(at + 1 + usize::from(has_parentheses));
        self.apply(does, at, &arguments, effects)
    }

    fn call(&self, at: usize, name: &str) -> Option<Does> {
        let before = &self.tokens[..at];
        let owner = match before {
            [.., Token::Name("def" | "function" | "sub")] => return None,
            [.., Token::Name(owner), Token::Mark('.')]
            | [.., Token::Name(owner), Token::Mark(':'), Token::Mark(':')] => Some(*owner),
            // `require("fs").rm` and `__import__("os").system`
            [.., Token::Text(module), Token::Mark(')'), Token::Mark('.')] => {
                Some(module.text.trim_start_matches("node:"))
            }
            [.., Token::Mark('.')] if !matches!(self.language, Perl | Php) => Some("?"),
            [.., Token::Mark('-'), Token::Mark('>')] => Some("?"),
            _ => None,
        };
        let fits = |call: &str| match call.split_once('.') {
            // A module may have been imported under another name, or the function on its own.
            Some((module, function)) if function == name => {
                module == "*" || owner == Some(module) || self.may_come_from(module, owner, name)
            }
            Some(_) => false,
            None => call == name && owner.is_none(),
        };
        let mut calls = CALLS.iter().filter(|(language, calls, _)| *language == self.language && calls.contains(name));
        calls.find(|(_, calls, _)| calls.split(' ').any(fits)).map(|(.., does)| *does)
    }

    fn may_come_from(&self, module: &str, owner: Option<&str>, name: &str) -> bool {
        match (self.language, owner) {
            (Python, Some(alias)) => self.source.contains(&format!("{module} as {alias}")),
            (Python, None) => self.source.contains(&format!("from {module} import")),
            (JavaScript, _) => {
                module == "child_process" && name == "exec" && owner != Some("?") && self.source.contains(module)
            }
            _ => false,
        }
    }

    /// The tokens of each argument of the call or the assignment whose first argument starts at `start`.
    fn arguments(&self, start: usize) -> Vec<&'a [Token<'a>]> {
        let tokens = self.tokens.get(start..).unwrap_or_default();
        let in_parentheses = self.tokens.get(start - 1) == Some(&Token::Mark('('));
        split(&tokens[..tokens.len().min(MAX_ARGUMENT_TOKENS)], in_parentheses)
    }

    /// The strings of a list, or else the one value.
    fn values(&self, tokens: &[Token]) -> Vec<Word> {
        match tokens {
            [Token::Mark('[' | '('), items @ ..] => {
                split(items, true).into_iter().map(|item| self.value(item)).collect()
            }
            [Token::Name(name)] if self.variables.contains_key(name) => self.variables[name].clone(),
            [Token::Text(text), Token::Mark('.'), Token::Name("split"), ..] if text.is_literal() => {
                text.text.split_whitespace().map(Word::literal).collect()
            }
            _ => vec![self.value(tokens)],
        }
    }

    fn value(&self, tokens: &[Token]) -> Word {
        match tokens {
            [Token::Name("sys"), _, Token::Name("executable")] => return Word::literal("python"),
            [Token::Name("process"), _, Token::Name("execPath")] => return Word::literal("node"),
            _ => {}
        }
        let mut word = Word::default();
        let joins_paths = tokens.contains(&Token::Name("join")) || tokens.contains(&Token::Name("resolve"));
        for (at, token) in tokens.iter().enumerate() {
            let next = tokens.get(at + 1);
            match token {
                Token::Text(text) => word.append(text),
                Token::Name(name) if PATH_MAKERS.contains(name) && next == Some(&Token::Mark('(')) => {}
                Token::Name("os" | "path" | "pathlib" | "File" | "Pathname") if next == Some(&Token::Mark('.')) => {}
                Token::Name(name) if self.variables.get(name).is_some_and(|it| it.len() == 1) => {
                    word.append(&self.variables[name][0])
                }
                Token::Name("glob" | "rglob" | "globSync") | Token::Name("Dir") => {
                    let pattern = tokens[at..]
                        .iter()
                        .find_map(|token| if let Token::Text(text) = token { Some(text) } else { None });
                    return Word::supplied(pattern.map(|pattern| pattern.text.clone()).into_iter().collect());
                }
                // Perl's `<*.txt>` and `@files`
                Token::Mark('<' | '@') if at == 0 => return Word::supplied(Vec::new()),
                Token::Mark('/') => word.append(&Word::literal("/")),
                Token::Mark(',') if joins_paths => word.append(&Word::literal("/")),
                Token::Mark('(' | ')' | '.' | '+') => {}
                _ => {
                    word.append(&Word::computed("{}"));
                    break;
                }
            }
        }
        if word.text.is_empty() { Word::computed("{}") } else { word }
    }

    /// What a method such as `Path("x").unlink()` is called on.
    fn receiver(&self, at: usize) -> Word {
        let before = &self.tokens[at.saturating_sub(MAX_ARGUMENT_TOKENS)..at.saturating_sub(1)];
        let mut depth = 0;
        let length = before.iter().rev().position(|token| {
            depth += i32::from(*token == Token::Mark(')')) - i32::from(*token == Token::Mark('('));
            depth == 0
        });
        let start = before.len().saturating_sub(length.unwrap_or(0) + 1);
        let is_made = matches!(before[..start], [.., Token::Name(name)] if !PATH_MAKERS.contains(&name))
            && before.len() - start > 1;
        if is_made { Word::computed("{}") } else { self.value(&before[start..]) }
    }

    fn apply(&self, does: Does, at: usize, arguments: &[&[Token]], effects: &mut Effects) -> Option<String> {
        let argument = |index: usize| self.value(arguments.get(index).copied().unwrap_or_default());
        let is_method = matches!(self.tokens[..at], [.., Token::Mark('.')]);
        let is_keyword = |tokens: &&[Token]| matches!(tokens, [Token::Name(_), Token::Mark('='), ..]);
        let acts_on_receiver = is_method
            && (matches!(self.tokens[at], Token::Name("write_text" | "write_bytes"))
                || arguments.iter().all(is_keyword));
        let target = if acts_on_receiver { self.receiver(at) } else { argument(0) };
        match does {
            Does::File(access) => self.touch(access, target, effects),
            Does::Remove => {
                let is_recursive = arguments.iter().any(|tokens| tokens.contains(&Token::Name("recursive")));
                self.touch(if is_recursive { Access::DeleteTree } else { Access::Delete }, target, effects);
            }
            Does::Open if self.language == Perl => {
                self.open_in_perl(&argument(1), arguments.get(2).map(|_| argument(2)), effects)
            }
            Does::Open => {
                let is_mode =
                    |text: &str| text.len() <= 3 && !text.is_empty() && text.chars().all(|c| "rwaxbt+".contains(c));
                let mut texts = arguments.iter().copied().flatten();
                let writes = texts.any(|token| matches!(token, Token::Text(mode) if is_mode(&mode.text) && mode.text.contains(['w', 'a', 'x', '+'])));
                let file = if is_method && is_mode(&target.text) { self.receiver(at) } else { target };
                self.touch(if writes { Access::Write } else { Access::Read }, file, effects);
            }
            Does::Transfer(access) => {
                self.touch(access, argument(0), effects);
                self.touch(Access::Write, argument(1), effects);
            }
            Does::Run => self.run(arguments, effects),
            Does::Eval if target.is_literal() => return Some(target.text),
            Does::Eval => effects.is_opaque("evaluates code that is computed"),
            Does::Query if target.is_literal() && !self.source.contains(":memory:") => {
                let is_statement = |change: &&String| {
                    ["INSERT ", "UPDATE ", "DELETE ", "DROP ", "TRUNCATE ", "ALTER "]
                        .iter()
                        .any(|verb| change.starts_with(verb))
                };
                if let Some(change) = sql::summarise(&target.text).changes.iter().find(is_statement) {
                    effects.does(Category::Database, format!("changes a database with {change}"));
                }
            }
            Does::Query => {}
        }
        None
    }

    fn touch(&self, access: Access, file: Word, effects: &mut Effects) {
        let file = match file.text.strip_prefix('~') {
            Some(rest) if file.is_literal() => Word::literal(format!("{}{rest}", effects.site.places.home.display())),
            _ if file.origin == Origin::Computed && self.lists => Word::supplied(file.patterns()),
            _ if file.is_literal() && self.language == Perl && wildcard::is_pattern(&file.text) => {
                Word::glob(&file.text)
            }
            _ => file,
        };
        effects.touches(access, &file);
    }

    /// `open(F, ">file")`, `open(F, ">", "file")` and `open(F, "command |")`.
    fn open_in_perl(&self, mode: &Word, file: Option<Word>, effects: &mut Effects) {
        let marks = mode.text.len() - mode.text.trim_start_matches(['<', '>', '+', '|', ' ']).len();
        let file = file.unwrap_or_else(|| mode.after(marks));
        if mode.text.contains('|') {
            let command = file.text.trim_end_matches('|');
            effects.runs(Nested::script(if file.is_literal() {
                Word::literal(command)
            } else {
                Word::computed(command)
            }));
        } else {
            self.touch(if mode.text.contains('>') { Access::Write } else { Access::Read }, file, effects);
        }
    }

    fn run(&self, arguments: &[&[Token]], effects: &mut Effects) {
        let is_positional = |tokens: &&&[Token]| {
            !matches!(tokens, [Token::Mark('{' | '(' | '$'), ..] | [Token::Name(_), Token::Mark('=' | ':'), ..])
        };
        let Some((first, more)) = arguments.split_first() else { return };
        let mut words = self.values(first);
        let is_list = words.len() > 1 || matches!(first, [Token::Mark('['), ..]);
        let takes_more = |tokens: &&&[Token]| match self.language {
            Ruby | Perl => true,
            JavaScript => matches!(tokens, [Token::Mark('['), ..]),
            _ => false,
        };
        words.extend(more.iter().filter(is_positional).filter(takes_more).flat_map(|tokens| self.values(tokens)));
        effects.runs(match &words[..] {
            [line] if !is_list => Nested::script(line.clone()),
            _ => Nested::words(words),
        });
    }
}

/// Splits `tokens` at their outermost commas, up to the end of the list or the statement.
fn split<'t, 'a>(tokens: &'t [Token<'a>], in_brackets: bool) -> Vec<&'t [Token<'a>]> {
    let (mut items, mut start, mut depth) = (Vec::new(), 0, 0);
    let mut end = tokens.len();
    for (at, token) in tokens.iter().enumerate() {
        match token {
            Token::Mark('(' | '[' | '{') => depth += 1,
            Token::Mark(')' | ']' | '}') if depth > 0 => depth -= 1,
            Token::Mark(',') if depth == 0 => {
                items.push(&tokens[start..at]);
                start = at + 1;
            }
            Token::Mark('\n') if in_brackets && at == start => start += 1,
            Token::Mark('\n') if in_brackets => {}
            Token::Mark(')' | ']' | '}' | ';' | '\n') | Token::Name("or" | "if" | "unless") if depth == 0 => {
                end = at;
                break;
            }
            _ => {}
        }
    }
    items.extend(tokens.get(start..end).filter(|last| !last.is_empty()));
    items
}

//! Statements that start with a keyword, lowered to the groups, loops and functions that the walk knows.

use super::parser::{Mode, Parser, blanks};
use super::tokens::{ends_word, leading};
use super::{Element, Term, Token};
use crate::shell::Span;
use crate::shell::script::{BlockId, Body, Link, Part, Piece, Stage};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Keyword {
    If,
    Each,
    /// `for` or `while`.
    Loop,
    Do,
    Try,
    Function,
    Param,
    /// `switch`, `class` or `enum`.
    Clauses,
    /// A block with a name, such as `process` or `trap`.
    Named,
}

impl Keyword {
    pub fn named(word: &str) -> Option<Self> {
        Some(match word.get(..word.len().min(16))?.to_ascii_lowercase().as_str() {
            "if" => Self::If,
            "foreach" => Self::Each,
            "for" | "while" => Self::Loop,
            "do" => Self::Do,
            "try" => Self::Try,
            "function" | "filter" => Self::Function,
            "param" => Self::Param,
            "switch" | "class" | "enum" => Self::Clauses,
            "begin" | "process" | "end" | "dynamicparam" | "trap" | "data" => Self::Named,
            _ => return None,
        })
    }

    /// The keywords that carry it on after a block.
    fn sequels(self) -> &'static [&'static str] {
        match self {
            Self::If => &["elseif", "else"],
            Self::Try => &["catch", "finally"],
            Self::Do => &["while", "until"],
            _ => &[],
        }
    }
}

fn stage(link: Link, body: Body) -> Stage {
    Stage { link, body, ..Stage::default() }
}

/// The stages of a block that may not run.
fn perhaps(block: BlockId) -> [Stage; 2] {
    [Stage::default(), stage(Link::And, Body::Group(block))]
}

impl Parser<'_> {
    /// A keyword's statement needs no separator after its last bracket.
    pub(super) fn end_if_complete(&mut self) {
        let Mode::Keyword(keyword) = self.frame.mode else { return };
        let is_complete = match self.frame.tokens.last().map(|token| &token.term) {
            Some(Term::Block(_)) => {
                let next = leading(&self.rest()[blanks(self.rest(), true)..], |c| !ends_word(c) && c != '[');
                match keyword.sequels().iter().find(|sequel| next.eq_ignore_ascii_case(sequel)) {
                    Some(sequel) => {
                        self.at += blanks(self.rest(), true);
                        return self.take(Term::Bare((*sequel).to_owned()), sequel.len());
                    }
                    None => true,
                }
            }
            _ => matches!(keyword, Keyword::Do | Keyword::Param),
        };
        if is_complete {
            self.end_statement(0);
        }
    }

    pub(super) fn control(&mut self, keyword: Keyword, tokens: Vec<Token>, span: &Span) -> Body {
        let is_whole = match tokens.last().map(|token| &token.term) {
            Some(Term::Block(_)) => keyword != Keyword::Do,
            Some(Term::Group(_)) => keyword == Keyword::Do,
            last => keyword == Keyword::Param && matches!(last, Some(Term::Arguments(_))),
        };
        // `switch -File` reads a file that nothing here would report.
        let reads_file =
            |token: &Token| token.term.constant().is_some_and(|it| it.starts_with("-f") || it.starts_with("-F"));
        if !is_whole || tokens.iter().any(reads_file) {
            self.doubt(span.clone());
        }
        let substitutions = std::mem::take(&mut self.frame.substitutions);
        let (mut stages, mut variable, mut previous) = (Vec::new(), None, "");
        for token in &tokens {
            match (&token.term, keyword) {
                (Term::Group(block), Keyword::Each) => {
                    variable = self.declared(*block).map(|(name, _)| name);
                    self.frame.substitutions.push(*block);
                }
                (Term::Group(block), _) => {
                    let link = if previous == "elseif" { Link::Or } else { Link::Then };
                    stages.push(Stage { substitutions: vec![*block], ..stage(link, Body::Test) });
                }
                (Term::Arguments(blocks), _) => {
                    let names = blocks.iter().filter_map(|block| self.declared(*block)).collect();
                    let body = Body::Element(Element::Parameters(names));
                    stages.push(Stage { substitutions: blocks.clone(), ..stage(Link::Then, body) });
                }
                (Term::Block(block), Keyword::If) => {
                    stages.push(stage(if previous == "else" { Link::Or } else { Link::And }, Body::Group(*block)));
                }
                (Term::Block(block), Keyword::Try | Keyword::Named | Keyword::Clauses) if previous != "finally" => {
                    stages.extend(perhaps(*block));
                }
                (Term::Block(block), _) => stages.push(stage(Link::Then, Body::Group(*block))),
                (Term::Text(_), _) if !substitutions.is_empty() => self.doubt(token.span.clone()),
                _ => {}
            }
            previous = token.term.constant().unwrap_or_default();
        }
        let body = self.block(stages);
        match keyword {
            Keyword::Each | Keyword::Loop | Keyword::Do => {
                Body::Loop { each: variable.map(|it| (it, Vec::new())), body }
            }
            Keyword::Function => {
                let name = tokens.get(1).and_then(|name| name.term.constant()).unwrap_or_default();
                Body::Function { name: name.rsplit(':').next().unwrap_or(name).to_owned(), body }
            }
            _ => Body::Group(body),
        }
    }

    /// The variable that a parameter's declaration, or the head of a `foreach`, names, and whether it is a switch.
    fn declared(&self, block: BlockId) -> Option<(String, bool)> {
        let Body::Element(Element::Expression(tokens) | Element::Assignment { target: tokens, .. }) =
            &self.blocks[block].last()?.body
        else {
            return None;
        };
        let is_switch =
            tokens.iter().any(|it| matches!(&it.term, Term::Type(name) if name.eq_ignore_ascii_case("switch")));
        tokens
            .iter()
            .find_map(|it| if let Term::Variable(name) = &it.term { Some((name.clone(), is_switch)) } else { None })
    }

    /// `return`, `exit` or `throw` with its `value`. What is thrown may be caught, so the walk goes on after it.
    pub(super) fn jump(&mut self, keyword: &[Token], value: BlockId) -> Body {
        let mut stages = vec![stage(Link::Then, Body::Group(value))];
        if let [Token { term: Term::Bare(name), span }] = keyword
            && name != "throw"
        {
            let words = vec![vec![Part { piece: Piece::Text(name.clone()), quoted: true }]];
            stages.push(Stage {
                span: span.clone(),
                ..stage(Link::Then, Body::Simple { assignments: Vec::new(), words })
            });
        }
        Body::Group(self.block(stages))
    }
}

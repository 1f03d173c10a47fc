//! Lowering simple commands: their words, assignments and redirections.

use std::ops::Range;

use super::{Draft, Lowering};
use crate::shell::script::{Assigned, Assignment, Body, Part, Piece, Redirect, RedirectKind, Spelling};
use crate::shell::spell::Quoting;
use crate::shell::tree::{Kind, NodeId};
use crate::shell::{Span, audit};

/// Words that bash never runs as a command, so finding one there means that the grammar misread the script.
const RESERVED: &[&str] = &[
    "if", "then", "elif", "else", "fi", "for", "while", "until", "do", "done", "case", "esac", "in", "select",
    "function", "coproc", "{", "}", "!", "[[", "]]",
];

impl Lowering<'_> {
    pub(super) fn simple(&mut self, draft: &mut Draft, id: NodeId) {
        draft.open = false;
        let kind = self.tree.nodes[id].kind;
        if kind == Kind::Assignment {
            return self.assignment(draft, id);
        }
        for child in self.tree.children(id) {
            match self.tree.nodes[child].kind {
                Kind::Assignment => {
                    self.end_word(draft);
                    // Without a command, each assignment sees the one before it.
                    draft.open &= kind != Kind::Assignments;
                    self.assignment(draft, child);
                }
                Kind::FileRedirect | Kind::Herestring => self.redirect(draft, child),
                // `time (...)`
                Kind::Subshell => {
                    self.end_word(draft);
                    self.compound(draft, child);
                }
                Kind::Comment => {}
                _ => self.word(draft, child),
            }
        }
    }

    pub(super) fn word(&mut self, draft: &mut Draft, id: NodeId) {
        match &mut draft.word {
            Some(word) if self.continues(word, id) => word.end = self.tree.nodes[id].after,
            _ => {
                self.end_word(draft);
                draft.word = Some(self.whole(id));
            }
        }
    }

    /// Whether no blank stands between the word so far and the node `next`.
    fn continues(&self, word: &Range<NodeId>, next: NodeId) -> bool {
        let gap = self.text.get(self.extent(word).end..self.span(next).start).unwrap_or(" ");
        gap.split("\\\n").all(str::is_empty) && !self.text(next).starts_with([' ', '\t'])
    }

    fn extent(&self, nodes: &Range<NodeId>) -> Span {
        let mut last = nodes.start;
        while self.tree.nodes[last].after < nodes.end {
            last = self.tree.nodes[last].after;
        }
        self.span(nodes.start).start..self.span(last).end
    }

    pub(super) fn end_word(&mut self, draft: &mut Draft) {
        let Some(nodes) = draft.word.take() else { return };
        let span = self.extent(&nodes);
        let stage = draft.current(&span);
        let spelling = self.spell(nodes, span.clone(), Quoting::None, &mut stage.substitutions);
        let typed = self.text.get(span.clone()).unwrap_or_default();
        let Body::Simple { words, .. } = &mut stage.body else { return self.distrust(span) };
        let follows_time = matches!(&words[..], [only] if is_text(only, "time"));
        if (words.is_empty() || follows_time) && RESERVED.contains(&typed) {
            self.distrust(span);
        }
        words.push(spelling);
    }

    fn assignment(&mut self, draft: &mut Draft, id: NodeId) {
        let span = self.span(id);
        let stage = draft.current(&span);
        let typed = self.text.get(span.clone()).unwrap_or_default();
        let name = typed.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next().unwrap_or_default();
        let value = if !typed[name.len()..].starts_with('=') {
            self.holes(self.inside(id), &mut stage.substitutions);
            Assigned::Part
        } else if let Some(array) = self.tree.child(id, Kind::Array) {
            let items = self.tree.children(array);
            let items: Vec<_> =
                items.filter(|&item| !matches!(self.tree.nodes[item].kind, Kind::Token | Kind::Comment)).collect();
            Assigned::Array(items.into_iter().map(|item| self.spell_node(item, &mut stage.substitutions)).collect())
        } else {
            let value = span.start + name.len() + 1..span.end;
            Assigned::Scalar(self.spell(self.inside(id), value, Quoting::None, &mut stage.substitutions))
        };
        if name.is_empty() || name.starts_with(|c: char| c.is_ascii_digit()) {
            self.distrust(span);
        }
        if let Body::Simple { assignments, .. } = &mut stage.body {
            assignments.push(Assignment { name: name.to_owned(), value });
        }
    }

    pub(super) fn redirect(&mut self, draft: &mut Draft, id: NodeId) {
        self.end_word(draft);
        let mut children =
            self.tree.children(id).filter(|&child| self.tree.nodes[child].kind != Kind::Descriptor).peekable();
        let operator = children.next().and_then(|operator| self.text.get(self.span(operator))).unwrap_or_default();
        let stage = draft.current(&self.span(id));
        if let Some(first) = children.next_if(|_| !operator.ends_with('-')) {
            let mut nodes = self.whole(first);
            while let Some(next) = children.next_if(|&next| self.continues(&nodes, next)) {
                nodes.end = self.tree.nodes[next].after;
            }
            let span = self.extent(&nodes);
            let names_descriptor = self.text.get(span.clone()).is_some_and(|target| {
                target.trim_end_matches('-').bytes().all(|byte| byte.is_ascii_digit()) || target.contains('$')
            });
            let word = self.spell(nodes, span, Quoting::None, &mut stage.substitutions);
            let kind = match operator {
                "<<<" => Some(RedirectKind::Feed),
                "<" => Some(RedirectKind::Read),
                ">>" | "&>>" => Some(RedirectKind::Append),
                "<&" => None,
                ">&" if names_descriptor => None,
                _ => Some(RedirectKind::Write),
            };
            stage.redirects.extend(kind.map(|kind| Redirect { kind, word }));
        }
        // The grammar counts the command's later arguments as further targets.
        for argument in children {
            self.word(draft, argument);
        }
    }

    pub(super) fn heredoc(&mut self, draft: &mut Draft, id: NodeId) {
        let start = self.tree.child(id, Kind::HeredocStart);
        let body = audit::heredoc_body(self.tree, id, self.text.as_bytes());
        let (Some(start), Some(span), Some(body)) = (start, body, self.tree.child(id, Kind::HeredocBody)) else {
            return self.distrust(self.span(id));
        };
        let stage = draft.current(&self.span(start));
        let word = if audit::heredoc_delimiter(self.text(start).as_bytes()).1 {
            vec![Part { piece: Piece::Text(self.text.get(span).unwrap_or_default().to_owned()), quoted: true }]
        } else {
            self.spell(self.inside(body), span, Quoting::Heredoc, &mut stage.substitutions)
        };
        stage.redirects.push(Redirect { kind: RedirectKind::Feed, word });
    }
}

fn is_text(spelling: &Spelling, expected: &str) -> bool {
    matches!(&spelling[..], [Part { piece: Piece::Text(text), quoted: false }] if text == expected)
}

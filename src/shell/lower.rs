//! From the syntax tree to blocks of stages.
//!
//! The grammar binds `&&`, `|` and redirections in another order than bash does, and files the rest of a line under
//! its here-document. So those nodes are read in the order of the text, and their nesting is ignored.

use std::ops::Range;

use super::script::{Assigned, Assignment, BlockId, Body, Link, Part, Piece, Redirect, RedirectKind, Spelling, Stage};
use super::spell::{Hole, Quoting, spell};
use super::tree::{Kind, NodeId, Tree};
use super::{Span, audit};
use crate::budget::{Budget, Limit, MAX_DEPTH};

/// Words that bash never runs as a command, so finding one there means that the grammar misread the script.
const RESERVED: &[&str] = &[
    "if", "then", "elif", "else", "fi", "for", "while", "until", "do", "done", "case", "esac", "in", "select",
    "function", "coproc", "{", "}", "!", "[[", "]]",
];

/// Gives the script's blocks and the first doubt about them, or `None` if the budget runs out.
pub fn lower(tree: &Tree, text: &str, depth: usize, budget: &Budget) -> Option<(Vec<Vec<Stage>>, Option<Span>)> {
    let mut lowering = Lowering { tree, text, budget, depth, blocks: Vec::new(), pending: Vec::new(), doubt: None };
    lowering.defer(0..tree.nodes.len());
    while let Some((block, nodes, depth)) = lowering.pending.pop() {
        if depth > MAX_DEPTH {
            budget.exceed(Limit::Depth);
        }
        lowering.depth = depth + 1;
        lowering.blocks[block] = lowering.block(nodes)?;
    }
    Some((lowering.blocks, lowering.doubt))
}

struct Lowering<'a> {
    tree: &'a Tree,
    text: &'a str,
    budget: &'a Budget,
    depth: usize,
    blocks: Vec<Vec<Stage>>,
    pending: Vec<(BlockId, Range<NodeId>, usize)>,
    doubt: Option<Span>,
}

/// A block that is being read.
#[derive(Default)]
struct Draft {
    stages: Vec<Stage>,
    link: Link,
    negated: bool,
    /// Whether a redirection or a word that comes next belongs to the last stage.
    open: bool,
    /// The nodes of the word being read. The grammar splits a word at a line continuation.
    word: Option<Range<NodeId>>,
}

impl Draft {
    fn start(&mut self, span: Span, body: Body) {
        let (link, negated) = (std::mem::take(&mut self.link), std::mem::take(&mut self.negated));
        self.stages.push(Stage { link, negated, span, body, ..Stage::default() });
        self.open = true;
    }

    fn current(&mut self, span: &Span) -> &mut Stage {
        if !self.open {
            self.start(span.clone(), Body::Simple { assignments: Vec::new(), words: Vec::new() });
        }
        let stage = self.stages.last_mut().expect("an open draft has a stage");
        stage.span.end = stage.span.end.max(span.end);
        stage
    }
}

impl Lowering<'_> {
    fn defer(&mut self, nodes: Range<NodeId>) -> BlockId {
        let block = self.add(Vec::new());
        self.pending.push((block, nodes, self.depth));
        block
    }

    fn add(&mut self, stages: Vec<Stage>) -> BlockId {
        self.blocks.push(stages);
        self.blocks.len() - 1
    }

    fn span(&self, id: NodeId) -> Span {
        self.tree.nodes[id].span.clone()
    }

    fn text(&self, id: NodeId) -> &str {
        self.text.get(self.span(id)).unwrap_or_default()
    }

    fn inside(&self, id: NodeId) -> Range<NodeId> {
        id + 1..self.tree.nodes[id].after
    }

    fn whole(&self, id: NodeId) -> Range<NodeId> {
        id..self.tree.nodes[id].after
    }

    fn distrust(&mut self, span: Span) {
        self.doubt.get_or_insert(span);
    }

    fn block(&mut self, nodes: Range<NodeId>) -> Option<Vec<Stage>> {
        let mut draft = Draft::default();
        let mut id = nodes.start;
        while id < nodes.end {
            let (kind, after) = (self.tree.nodes[id].kind, self.tree.nodes[id].after);
            if !self.budget.remains() {
                return None;
            }
            match kind {
                Kind::Sequence | Kind::Error => {}
                Kind::Comment | Kind::Descriptor | Kind::HeredocStart | Kind::HeredocBody | Kind::HeredocEnd => {}
                Kind::Heredoc => self.heredoc(&mut draft, id),
                Kind::FileRedirect | Kind::Herestring => self.redirect(&mut draft, id),
                Kind::Token => self.operator(&mut draft, id),
                Kind::Word | Kind::Verbatim | Kind::Expansion | Kind::Substitution => self.word(&mut draft, id),
                Kind::Command | Kind::Declaration | Kind::Assignment | Kind::Assignments => self.simple(&mut draft, id),
                _ => self.compound(&mut draft, id),
            }
            self.end_word(&mut draft);
            id = if matches!(kind, Kind::Sequence | Kind::Error | Kind::Heredoc) { id + 1 } else { after };
        }
        Some(draft.stages)
    }

    fn operator(&mut self, draft: &mut Draft, id: NodeId) {
        match self.text(id) {
            "&&" => draft.link = Link::And,
            "||" => draft.link = Link::Or,
            "|" | "|&" => draft.link = Link::Pipe,
            "!" => draft.negated = true,
            "&" => {
                let first = draft.stages.iter().rposition(|stage| stage.link == Link::Then).unwrap_or(0);
                let job = draft.stages.split_off(first);
                let span = job.first().map_or(0, |stage| stage.span.start)..self.span(id).end;
                let job = self.add(job);
                draft.start(span, Body::Subshell(job));
            }
            "<<" | "<<-" => return,
            _ => {}
        }
        draft.open = false;
    }

    fn simple(&mut self, draft: &mut Draft, id: NodeId) {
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

    fn word(&mut self, draft: &mut Draft, id: NodeId) {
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

    fn end_word(&mut self, draft: &mut Draft) {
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

    fn redirect(&mut self, draft: &mut Draft, id: NodeId) {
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

    fn heredoc(&mut self, draft: &mut Draft, id: NodeId) {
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

    fn compound(&mut self, draft: &mut Draft, id: NodeId) {
        let mut substitutions = Vec::new();
        let body = match self.tree.nodes[id].kind {
            Kind::Group if !self.text(id).starts_with("((") => Body::Group(self.defer(self.inside(id))),
            Kind::Subshell => Body::Subshell(self.defer(self.inside(id))),
            Kind::If => Body::Group(self.conditional(id)),
            Kind::Case => Body::Group(self.cases(id, &mut substitutions)),
            Kind::For | Kind::CountingFor | Kind::While => self.repetition(id, &mut substitutions),
            Kind::Function => {
                let name = self.tree.child(id, Kind::Word).unwrap_or(id);
                let body = self.defer(self.tree.nodes[name].after..self.tree.nodes[id].after);
                Body::Function { name: self.text(name).to_owned(), body }
            }
            kind => {
                if kind == Kind::Test && !self.text(id).starts_with("[[") {
                    self.distrust(self.span(id));
                }
                self.holes(self.inside(id), &mut substitutions);
                Body::Test
            }
        };
        draft.start(self.span(id), body);
        draft.current(&self.span(id)).substitutions = substitutions;
    }

    fn group(&mut self, link: Link, nodes: Range<NodeId>) -> Stage {
        Stage { link, body: Body::Group(self.defer(nodes)), ..Stage::default() }
    }

    fn token(&self, parent: NodeId, text: &str) -> Option<NodeId> {
        self.tree.children(parent).find(|&id| self.tree.nodes[id].kind == Kind::Token && self.text(id) == text)
    }

    /// `if a; then b; elif c; then d; else e; fi` becomes `a && b || c && d || e`.
    fn conditional(&mut self, id: NodeId) -> BlockId {
        let clauses = self.tree.children(id).filter(|&child| self.tree.nodes[child].kind == Kind::Clause);
        let mut stages = Vec::new();
        for clause in std::iter::once(id).chain(clauses) {
            let link = if clause == id { Link::Then } else { Link::Or };
            let end = self.tree.child(clause, Kind::Clause).unwrap_or(self.tree.nodes[clause].after);
            let then = self.token(clause, "then");
            stages.push(self.group(link, clause + 1..then.unwrap_or(end)));
            stages.extend(then.map(|then| self.group(Link::And, then..end)));
        }
        self.add(stages)
    }

    /// Each item of a `case` becomes `test && item`.
    fn cases(&mut self, id: NodeId, substitutions: &mut Vec<BlockId>) -> BlockId {
        let mut stages = Vec::new();
        for child in self.tree.children(id) {
            let nodes = self.whole(child);
            let body = self.token(child, ")").filter(|_| self.tree.nodes[child].kind == Kind::CaseItem);
            self.holes(nodes.start..body.unwrap_or(nodes.end), substitutions);
            if let Some(body) = body {
                stages.extend([Stage::default(), self.group(Link::And, body..nodes.end)]);
            }
        }
        self.add(stages)
    }

    fn repetition(&mut self, id: NodeId, substitutions: &mut Vec<BlockId>) -> Body {
        let last = self.tree.children(id).last().unwrap_or(id);
        let (head, body) = (id + 1..last, self.inside(last));
        match self.tree.nodes[id].kind {
            Kind::While => {
                let link = if self.text(id).starts_with("until") { Link::Or } else { Link::And };
                let stages = vec![self.group(Link::Then, head), self.group(link, body)];
                Body::Loop { each: None, body: self.add(stages) }
            }
            Kind::For => {
                let words = self.tree.children(id).take_while(|&child| child != last);
                let words: Vec<_> =
                    words.filter(|&word| !matches!(self.tree.nodes[word].kind, Kind::Token | Kind::Comment)).collect();
                let each = words.split_first().map(|(&variable, items)| {
                    let mut items: Vec<_> = items.iter().map(|&item| self.spell_node(item, substitutions)).collect();
                    if items.is_empty() {
                        items.push(vec![Part { piece: Piece::Unknown(self.span(variable)), quoted: true }]);
                    }
                    (self.text(variable).to_owned(), items)
                });
                Body::Loop { each, body: self.defer(body) }
            }
            _ => {
                self.holes(head, substitutions);
                Body::Loop { each: None, body: self.defer(body) }
            }
        }
    }

    /// The expansions among `nodes`, in order. Each outermost substitution becomes a block in `substitutions`.
    fn holes(&mut self, nodes: Range<NodeId>, substitutions: &mut Vec<BlockId>) -> Vec<Hole> {
        let mut holes = Vec::new();
        let mut id = nodes.start;
        while id < nodes.end {
            let node = &self.tree.nodes[id];
            let block = (node.kind == Kind::Substitution).then(|| self.defer(self.inside(id)));
            substitutions.extend(block);
            if matches!(node.kind, Kind::Substitution | Kind::Expansion) {
                holes.push(Hole { span: self.trimmed(self.span(id)), block });
            }
            id = if block.is_some() { node.after } else { id + 1 };
        }
        holes
    }

    /// The grammar lets some tokens start with the blanks before them.
    fn trimmed(&self, span: Span) -> Span {
        span.end - self.text.as_bytes()[span.clone()].trim_ascii_start().len()..span.end
    }

    fn spell_node(&mut self, id: NodeId, substitutions: &mut Vec<BlockId>) -> Spelling {
        self.spell(self.whole(id), self.span(id), Quoting::None, substitutions)
    }

    fn spell(
        &mut self,
        nodes: Range<NodeId>,
        span: Span,
        quoting: Quoting,
        substitutions: &mut Vec<BlockId>,
    ) -> Spelling {
        let holes = self.holes(nodes, substitutions);
        let span = if quoting == Quoting::None { self.trimmed(span) } else { span };
        spell(self.text, span.clone(), quoting, &holes).unwrap_or_else(|| {
            self.distrust(span.clone());
            vec![Part { piece: Piece::Unknown(span), quoted: true }]
        })
    }
}

fn is_text(spelling: &Spelling, expected: &str) -> bool {
    matches!(&spelling[..], [Part { piece: Piece::Text(text), quoted: false }] if text == expected)
}

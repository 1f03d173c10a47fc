//! Lowering groups, conditions, loops and functions.

use std::ops::Range;

use super::{Draft, Lowering};
use crate::shell::script::{BlockId, Body, Link, Part, Piece, Stage};
use crate::shell::tree::{Kind, NodeId};

impl Lowering<'_> {
    pub(super) fn compound(&mut self, draft: &mut Draft, id: NodeId) {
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
}

//! From the syntax tree to blocks of stages.
//!
//! The grammar binds `&&`, `|` and redirections in another order than bash does, and files the rest of a line under
//! its here-document. So those nodes are read in the order of the text, and their nesting is ignored.

mod compound;
mod simple;

use std::ops::Range;

use super::Span;
use super::script::{BlockId, Body, Link, Part, Piece, Spelling, Stage};
use super::spell::{Hole, Quoting, spell};
use super::tree::{Kind, NodeId, Tree};
use crate::budget::{Budget, Limit, MAX_DEPTH};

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

//! tree-sitter's syntax tree, copied by a cursor into one flat list.

use std::cell::RefCell;
use std::ops::ControlFlow;
use std::sync::LazyLock;

use tree_sitter::{Language, ParseOptions, Parser};

use super::Span;
use crate::budget::Budget;

/// The grammar's node kinds that lowering tells apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A list, a pipeline or another node whose children are read in order, since its shape cannot be trusted.
    Sequence,
    Command,
    /// `export`, `local`, `unset` and their kin.
    Declaration,
    Assignment,
    Assignments,
    Array,
    FileRedirect,
    Descriptor,
    Herestring,
    Heredoc,
    HeredocStart,
    HeredocBody,
    HeredocEnd,
    Test,
    Group,
    Subshell,
    If,
    /// `elif` or `else`.
    Clause,
    Case,
    CaseItem,
    For,
    CountingFor,
    While,
    Do,
    Function,
    Substitution,
    /// `${...}` or arithmetic.
    Expansion,
    /// `'...'` or `$'...'`.
    Verbatim,
    Comment,
    /// Any other named node: a word or a part of one.
    Word,
    /// A keyword or an operator.
    Token,
    Error,
}

impl Kind {
    fn named(name: &str) -> Self {
        match name {
            "program" | "list" | "pipeline" | "redirected_statement" | "negated_command" => Self::Sequence,
            "command" => Self::Command,
            "declaration_command" | "unset_command" => Self::Declaration,
            "variable_assignment" => Self::Assignment,
            "variable_assignments" => Self::Assignments,
            "array" => Self::Array,
            "file_redirect" => Self::FileRedirect,
            "file_descriptor" => Self::Descriptor,
            "herestring_redirect" => Self::Herestring,
            "heredoc_redirect" => Self::Heredoc,
            "heredoc_start" => Self::HeredocStart,
            "heredoc_body" => Self::HeredocBody,
            "heredoc_end" => Self::HeredocEnd,
            "test_command" => Self::Test,
            "compound_statement" => Self::Group,
            "subshell" => Self::Subshell,
            "if_statement" => Self::If,
            "elif_clause" | "else_clause" => Self::Clause,
            "case_statement" => Self::Case,
            "case_item" => Self::CaseItem,
            "for_statement" => Self::For,
            "c_style_for_statement" => Self::CountingFor,
            "while_statement" => Self::While,
            "do_group" => Self::Do,
            "function_definition" => Self::Function,
            "command_substitution" | "process_substitution" => Self::Substitution,
            "expansion" | "arithmetic_expansion" => Self::Expansion,
            "raw_string" | "ansi_c_string" => Self::Verbatim,
            "comment" => Self::Comment,
            _ => Self::Word,
        }
    }
}

/// An index into [`Tree::nodes`].
pub type NodeId = usize;

/// One node. Its descendants follow it directly.
#[derive(Debug)]
pub struct Node {
    pub kind: Kind,
    pub span: Span,
    /// The first node after its descendants.
    pub after: NodeId,
}

/// The nodes of a script, parents before children.
pub struct Tree {
    pub nodes: Vec<Node>,
    /// Where the grammar first gave up.
    pub error: Option<Span>,
}

static KINDS: LazyLock<Vec<Kind>> = LazyLock::new(|| {
    let language = Language::new(tree_sitter_bash::LANGUAGE);
    let kind = |id| match language.node_kind_for_id(id) {
        Some(name) if language.node_kind_is_named(id) => Kind::named(name),
        _ => Kind::Token,
    };
    (0..language.node_kind_count() as u16).map(kind).collect()
});

thread_local! {
    static PARSER: RefCell<Option<Parser>> = const { RefCell::new(None) };
}

/// The most bars in one line, or in lines that end with one. Some may be quoted, which only overstates it.
fn longest_pipeline(text: &[u8]) -> usize {
    let lengths = text.split(|byte| *byte == b'\n').scan(0, |carried, line| {
        let length = *carried + line.iter().filter(|byte| **byte == b'|').count();
        let goes_on = line.trim_ascii_end().ends_with(b"\\")
            || (line.trim_ascii_end().ends_with(b"|") && !line.starts_with(b"|"));
        *carried = if goes_on { length } else { 0 };
        Some(length)
    });
    lengths.max().unwrap_or(0).min(1 << 15)
}

impl Tree {
    /// Parses masked text, or gives `None` if the budget runs out.
    pub fn parse(masked: &[u8], budget: &Budget) -> Option<Self> {
        let mut parser = PARSER.take().or_else(|| {
            let mut parser = Parser::new();
            parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok().map(|()| parser)
        })?;
        // The grammar's time grows with the square of a pipeline's length, in one step that cannot be interrupted.
        budget.take_steps(longest_pipeline(masked).pow(2) / 16).then_some(())?;
        let mut progress =
            |_: &_| if budget.take_steps(20) { ControlFlow::Continue(()) } else { ControlFlow::Break(()) };
        // The scanner can rescan long runs of text between two progress calls, so the input is cut off as well.
        let mut input = |at: usize, _| match masked.get(at..) {
            Some(rest) if masked.len() <= 1024 || budget.take_steps(10) => &rest[..rest.len().min(1024)],
            _ => &[],
        };
        let options = ParseOptions::new().progress_callback(&mut progress);
        // A parser that was stopped would resume its old text, so it is not kept.
        let tree = parser.parse_with_options(&mut input, None, Some(options))?;
        PARSER.set(Some(parser));
        Self::copy(&tree, budget)
    }

    fn copy(tree: &tree_sitter::Tree, budget: &Budget) -> Option<Self> {
        let has_error = tree.root_node().has_error();
        let mut error = None;
        let mut nodes: Vec<Node> = Vec::with_capacity(tree.root_node().descendant_count());
        let mut parents: Vec<NodeId> = Vec::new();
        let mut cursor = tree.walk();
        loop {
            if nodes.len().is_multiple_of(64) && !budget.take_steps(8) {
                return None;
            }
            let node = cursor.node();
            let kind = KINDS.get(usize::from(node.kind_id())).copied().unwrap_or(Kind::Error);
            if has_error && error.is_none() && (kind == Kind::Error || node.is_missing()) {
                error = Some(node.byte_range());
            }
            nodes.push(Node { kind, span: node.byte_range(), after: nodes.len() + 1 });
            if cursor.goto_first_child() {
                parents.push(nodes.len() - 1);
                continue;
            }
            while !cursor.goto_next_sibling() {
                let Some(parent) = parents.pop() else {
                    let error = has_error.then(|| error.unwrap_or(nodes[0].span.clone()));
                    return Some(Self { nodes, error });
                };
                cursor.goto_parent();
                nodes[parent].after = nodes.len();
            }
        }
    }

    /// The children of `parent`.
    pub fn children(&self, parent: NodeId) -> impl Iterator<Item = NodeId> {
        let end = self.nodes[parent].after;
        let within = move |id: NodeId| (id < end).then_some(id);
        std::iter::successors(within(parent + 1), move |&id| within(self.nodes[id].after))
    }

    /// The first child of `parent` that is of `kind`.
    pub fn child(&self, parent: NodeId, kind: Kind) -> Option<NodeId> {
        self.children(parent).find(|&id| self.nodes[id].kind == kind)
    }
}

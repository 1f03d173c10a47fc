//! Parsing. Bash is parsed behind the guards that tree-sitter-bash needs: a masked copy, a deadline, no recursion and an audit.

use super::script::{Dialect, Script};
use super::tree::Tree;
use super::{audit, cmd, lower, mask, powershell};
use crate::budget::{Budget, Limit, MAX_COMMAND_BYTES};

/// Each round can uncover a newline that an earlier misreading hid.
const MAX_REPAIRS: usize = 8;

/// Parses `text`, found `depth` levels inside another script, or gives `None` if the budget runs out.
pub fn parse(text: String, dialect: Dialect, depth: usize, budget: &Budget) -> Option<Script> {
    if text.len() > MAX_COMMAND_BYTES {
        budget.exceed(Limit::Size);
    }
    if !budget.spend(text.len()) {
        return None;
    }
    match dialect {
        Dialect::Bash => bash(text, depth, budget),
        Dialect::PowerShell => powershell::parse(text, depth, budget),
        Dialect::Cmd => cmd::parse(text, depth, budget),
    }
}

fn bash(text: String, depth: usize, budget: &Budget) -> Option<Script> {
    let mut masked = mask::mask(&text);
    let mut repairs = 0;
    let (tree, unrepaired) = loop {
        let tree = Tree::parse(&masked, budget)?;
        let newlines = audit::swallowed_newlines(&tree, &masked);
        if newlines.is_empty() || repairs == MAX_REPAIRS {
            break (tree, newlines.into_iter().next());
        }
        for newline in newlines {
            masked[newline.clone()].fill(b' ');
            masked[newline.start] = b';';
        }
        repairs += 1;
    };
    let nul = text.find('\0').map(|at| at..at + 1);
    let doubt = tree.error.clone().or(unrepaired).or(nul).or_else(|| audit::doubt(&tree, text.as_bytes()));
    let (blocks, lowering_doubt) = lower::lower(&tree, &text, depth, budget)?;
    Some(Script { text, dialect: Dialect::Bash, blocks, doubt: doubt.or(lowering_doubt) })
}

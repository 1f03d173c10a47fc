//! What PowerShell's assignments and parameters put into variables.

use std::rc::Rc;

use super::elements::ITEM;
use super::expressions::{Evaluation, TABLE, is_table};
use super::{Context, Walk};
use crate::shell::powershell::{Element, Term, Token};
use crate::shell::script::{BlockId, Body, Stage};
use crate::shell::state::ARGUMENTS;
use crate::shell::{Stream, Word};

/// A table with a longer key is not followed.
const MAX_KEY_BYTES: usize = 128;

impl<'a> Walk<'a> {
    pub(super) fn assignment(
        &mut self,
        evaluation: &mut Evaluation<'a>,
        stage: &Stage,
        target: &'a [Token],
        block: BlockId,
        replaces: bool,
    ) {
        let context = evaluation.context.clone();
        let value = replaces.then(|| self.captured(&context, block));
        let target =
            &target[target.iter().take_while(|it| matches!(it.term, Term::Type(_) | Term::Arguments(_))).count()..];
        let terms: Vec<&Term> = target.iter().take(3).map(|token| &token.term).collect();
        match terms[..] {
            [Term::Variable(name)] => {
                // `+=` on a string or an array: whichever it is, the old items and the new are all that it names.
                let added = self
                    .state
                    .get(name)
                    .filter(|old| old.len() != 1)
                    .map(|old| [old, &self.captured(&context, block)[..]].concat());
                self.assign_variable(name, value.or(added.filter(|all| all.len() <= 8)));
                self.keep_entries(&context, name, block);
                if let [Stage { body: Body::Element(Element::Expression(tokens)), .. }] =
                    &context.script.blocks[block][..]
                    && let [Token { term: Term::Block(stored), .. }] = tokens[..]
                {
                    self.stored_blocks.insert((context.script, name, stored));
                }
            }
            [Term::Variable(name), key @ (Term::Member(_) | Term::Index(_))]
                if self.state.get(name).is_some_and(|it| is_table(it)) =>
            {
                let key = match key {
                    Term::Member(key) => Word::literal(key),
                    Term::Index(key) => Word::joined(&self.captured(&context, *key)),
                    _ => Word::default(),
                };
                match key.is_literal() && key.text.len() <= MAX_KEY_BYTES {
                    true => self.state.set(&format!("{name}.{}", key.text.to_lowercase()), value),
                    false => self.assign_variable(name, None),
                }
            }
            _ => {
                let owner = self.expression(evaluation);
                for token in target {
                    if let Term::Variable(name) = &token.term
                        && name != ITEM
                    {
                        self.assign_variable(name, None);
                    }
                }
                // Setting a property may change a file, as `IsReadOnly` does.
                if let Some(Term::Member(name)) = target.last().map(|token| &token.term) {
                    self.show_call(&context, &stage.span, Word::literal(format!(".set_{name}")), owner);
                }
            }
        }
        self.output = Stream::Unknown;
    }

    pub(super) fn assign_variable(&mut self, name: &str, value: Option<Vec<Word>>) {
        if name == "$erroractionpreference" {
            let stops = |word: &Word| word.text.eq_ignore_ascii_case("stop");
            self.state.exits_on_failure = value.as_ref().is_some_and(|value| value.iter().any(stops));
        }
        if self.state.get(name).is_some_and(|old| is_table(old)) {
            let prefix = format!("{name}.");
            Rc::make_mut(&mut self.state.variables).retain(|key, _| !key.starts_with(&prefix));
        }
        // A table counts as known only once its entries are.
        self.state.set(name, value.filter(|value| !is_table(value)));
        if !name.starts_with('$') {
            self.state.export(name);
        }
    }

    /// If `block` is a hash table with plain keys, keeps its entries under `name`.
    fn keep_entries(&mut self, context: &Context<'a>, name: &str, block: BlockId) -> Option<()> {
        let [Stage { body: Body::Element(Element::Expression(tokens)), .. }] = &context.script.blocks[block][..] else {
            return None;
        };
        let ([Token { term: Term::Table(table), .. }]
        | [Token { term: Term::Type(_), .. }, Token { term: Term::Table(table), .. }]) = &tokens[..]
        else {
            return None;
        };
        for entry in &context.script.blocks[*table] {
            let Body::Element(Element::Assignment { target, value, .. }) = &entry.body else { return None };
            let key = format!(
                "{name}.{}",
                target.first()?.term.constant().filter(|key| key.len() <= MAX_KEY_BYTES)?.to_lowercase()
            );
            self.state.set(&key, Some(self.captured(context, *value)));
            self.state.get(&key)?;
        }
        self.state.set(name, Some(vec![Word::computed(TABLE)]));
        Some(())
    }

    /// Gives each parameter the argument that follows its name, or else the next one that follows none.
    pub(super) fn take_arguments(&mut self, parameters: &[(String, bool)]) {
        let Some(arguments) = self.state.get(ARGUMENTS).cloned() else {
            return parameters.iter().for_each(|(name, _)| self.assign_variable(name, None));
        };
        let (mut free, mut unnamed): (Vec<_>, Vec<&Word>) = (parameters.iter().collect(), Vec::new());
        let mut words = arguments.iter().peekable();
        while let Some(word) = words.next().filter(|_| self.budget.remains()) {
            let Some(given) = word.text.strip_prefix('-') else {
                unnamed.push(word);
                continue;
            };
            let given = format!("${}", given.to_lowercase());
            let exact = free.iter().position(|(name, _)| *name == given);
            if let Some(at) = exact.or_else(|| free.iter().position(|(name, _)| name.starts_with(&given))) {
                let (name, is_switch) = free.remove(at);
                let value = words.next_if(|next| !is_switch && !next.text.starts_with('-'));
                self.assign_variable(name, value.map(|value| vec![value.clone()]));
            }
        }
        for ((name, _), value) in free.into_iter().filter(|(_, is_switch)| !is_switch).zip(unnamed) {
            self.assign_variable(name, Some(vec![value.clone()]));
        }
    }
}

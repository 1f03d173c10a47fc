//! Running one element of PowerShell or of cmd: a command, an expression or an assignment.

use std::rc::Rc;

use super::expressions::{Evaluation, TABLE, is_table};
use super::{Context, Task, Walk};
use crate::shell::powershell::{Argument, Element, Invocation, Term, Token, invoke};
use crate::shell::script::{BlockId, Body, Link, RedirectKind, Stage};
use crate::shell::state::ARGUMENTS;
use crate::shell::{Command, Dialect, Origin, Redirection, SCRIPT_BLOCK, Stream, Word, windows};

/// The variable that holds a pipeline's current item.
pub(super) const ITEM: &str = "$_";
/// The parameters with which `Invoke-Command` names another machine.
const HOSTS: &[&str] = &["ComputerName", "HostName", "Session", "VMName", "ContainerId", "ConnectionUri"];

impl<'a> Walk<'a> {
    pub(super) fn element(&mut self, context: Context<'a>, stage: &'a Stage, element: &'a Element) {
        let (Element::Command(tokens) | Element::Expression(tokens) | Element::Assignment { target: tokens, .. }) =
            element
        else {
            if let Element::Parameters(names) = element {
                self.take_arguments(names);
            }
            return;
        };
        let (mut evaluation, first_task) = (Evaluation::new(&context, tokens), self.tasks.len());
        match element {
            Element::Assignment { target, value, replaces } => {
                self.assignment(&mut evaluation, stage, target, *value, *replaces);
            }
            Element::Expression(_) => {
                let value = self.expression(&mut evaluation);
                let (_, mut redirections) = self.arguments(&mut evaluation);
                let is_empty = value.iter().all(|word| word.text.is_empty());
                redirections.iter_mut().for_each(|redirection| redirection.only_empties &= is_empty);
                if !redirections.is_empty() {
                    let input = Stream::of(value.clone());
                    let command = self.command(&context, &stage.span, vec![Word::literal("Write-Output")]);
                    self.dispatch(&context, Command { redirections, input, dialect: Dialect::PowerShell, ..command });
                }
                self.output = Stream::of(value);
            }
            _ => self.invocation(&mut evaluation, stage),
        }
        if evaluation.blocks.is_empty() {
            return;
        }
        // A script block is followed where it is written, as a loop, whoever may come to run it.
        let piped = if context.input == Stream::Nothing { Vec::new() } else { evaluation.context.input.values() };
        let inner = Context { input: Stream::Nothing, ..evaluation.context };
        let before = self.state.get(ITEM).map(|item| item.to_vec());
        let blocks = evaluation.blocks.into_iter().rev();
        let each =
            blocks.map(|(block, items)| Task::Each(inner.clone(), block, items.unwrap_or_else(|| piped.clone())));
        self.tasks
            .splice(first_task..first_task, std::iter::once(Task::Resume(before, self.output.clone())).chain(each));
    }

    /// Runs a script block for each of `items`, or with none, for items of which nothing is known.
    pub(super) fn each(&mut self, context: Context<'a>, block: BlockId, items: Vec<Word>) {
        self.state.set(ARGUMENTS, None);
        if items.len() > 1 && items.iter().all(Word::is_literal) {
            return self.repeat(context, Some(ITEM), items, block);
        }
        let item = Word::any_of(&items);
        let item = if item.is_literal() { item } else { Word::like(ITEM, Origin::Supplied, item.patterns()) };
        self.state.set(ITEM, Some(vec![item]));
        self.repeat(context, None, Vec::new(), block);
    }

    fn arguments(&mut self, evaluation: &mut Evaluation<'a>) -> (Vec<Argument>, Vec<Redirection>) {
        let (mut arguments, mut redirections, mut adds) = (Vec::new(), Vec::new(), false);
        while let Some(&token) = evaluation.tokens.peek().filter(|_| self.budget.remains()) {
            if !matches!(token.term, Term::Parameter(..) | Term::Splat(_) | Term::Comma | Term::Redirect(_)) {
                let mut values = self.operand(evaluation);
                match arguments.last_mut().filter(|_| std::mem::take(&mut adds)) {
                    Some(Argument::Values(earlier, _)) => earlier.append(&mut values),
                    _ => {
                        let is_bare =
                            matches!(token.term, Term::Bare(_)) || evaluation.context.script.dialect == Dialect::Cmd;
                        arguments.push(Argument::Values(values, is_bare));
                    }
                }
                continue;
            }
            evaluation.tokens.next();
            match &token.term {
                Term::Parameter(name, has_colon) => {
                    let touches_next = evaluation
                        .tokens
                        .peek()
                        .is_some_and(|next| next.span.start == token.span.end && matches!(next.term, Term::Bare(_)));
                    arguments.push(Argument::Parameter(name.clone(), *has_colon || touches_next));
                }
                Term::Splat(name) => arguments.extend(self.splat(name)),
                Term::Redirect(kind) => {
                    let files =
                        self.operand(evaluation).into_iter().filter(|file| !file.text.eq_ignore_ascii_case("nul"));
                    redirections.extend(files.map(|file| Redirection {
                        file: windows::path(&file, false, self.start),
                        writes: *kind != RedirectKind::Read,
                        only_empties: *kind == RedirectKind::Write,
                    }));
                }
                _ => adds = true,
            }
        }
        (arguments, redirections)
    }

    /// The arguments that `@name` stands for.
    fn splat(&self, name: &str) -> Vec<Argument> {
        let unknown = || vec![Word::like(format!("@{}", name.trim_start_matches('$')), Origin::Supplied, Vec::new())];
        let Some(value) = self.state.get(name) else { return vec![Argument::Values(unknown(), false)] };
        if !is_table(value) {
            self.budget.spend(value.iter().map(Word::size).sum());
            return value.iter().map(|word| Argument::Values(vec![word.clone()], false)).collect();
        }
        let entries = self.state.variables.iter().filter_map(|(key, entry)| {
            let key = key.strip_prefix(name)?.strip_prefix('.')?;
            let value = entry.value.as_deref().map_or_else(unknown, <[Word]>::to_vec);
            self.budget.spend(value.iter().map(Word::size).sum());
            Some([Argument::Parameter(key.to_owned(), true), Argument::Values(value, false)])
        });
        entries.flatten().collect()
    }

    fn invocation(&mut self, evaluation: &mut Evaluation<'a>, stage: &'a Stage) {
        let (mut arguments, mut redirections) = self.arguments(evaluation);
        let context = evaluation.context.clone();
        let dialect = context.script.dialect;
        let name = match (!arguments.is_empty()).then(|| arguments.remove(0)) {
            Some(Argument::Values(mut name, _)) if name.len() == 1 => name.remove(0),
            None => Word::literal("echo"),
            _ => Word::computed(context.script.text.get(stage.span.clone()).unwrap_or_default()),
        };
        let name = match self.state.variables.get(&format!("alias:{}", name.text.to_lowercase())) {
            Some(alias) => alias.value.as_deref().map_or_else(|| Word::computed(&name.text), Word::any_of),
            None if name.text == SCRIPT_BLOCK && name.is_computed() => {
                arguments.clear();
                Word::literal("Invoke-Command")
            }
            None => name,
        };
        let is_function = self.functions.iter().any(|function| function.name.eq_ignore_ascii_case(&name.text));
        let Invocation { words, roles, dialect: spoken } = invoke(name, &arguments, dialect, is_function, self.start);
        let prints_nothing =
            matches!(&words[..], [name, file] if name.text == "type" && file.text.eq_ignore_ascii_case("nul"));
        redirections.iter_mut().for_each(|redirection| redirection.only_empties &= prints_nothing);
        let input = match redirections.iter().find(|redirection| !redirection.writes) {
            Some(redirection) => Stream::File(Rc::new(redirection.file.clone())),
            None if stage.link != Link::Pipe && dialect == Dialect::PowerShell => Stream::Nothing,
            None => match &context.input {
                Stream::List(lines) if roles.is_empty() => Stream::text(Word::lines(lines)),
                input => input.clone(),
            },
        };
        let command = self.command(&context, &stage.span, words);
        let command = Command { redirections, roles, input: input.clone(), dialect: spoken, ..command };
        if command.is_cmdlet("Invoke-Command") {
            // With a host first, the script block is the second operand.
            let by_position = command.operands().next().filter(|_| command.operands().count() > 1);
            let host = HOSTS.iter().find_map(|name| command.parameter(name).next()).or(by_position);
            evaluation.context.host = host.map(|host| Rc::from(host.text.as_str())).or(context.host.clone());
        }
        let given: Vec<Word> = command.parameter("InputObject").cloned().collect();
        if !given.is_empty() {
            evaluation.blocks.iter_mut().for_each(|(_, items)| *items = Some(given.clone()));
        }
        self.dispatch(&Context { input, ..context }, command);
    }

    fn assignment(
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
            }
            [Term::Variable(name), key @ (Term::Member(_) | Term::Index(_))]
                if self.state.get(name).is_some_and(|it| is_table(it)) =>
            {
                let key = match key {
                    Term::Member(key) => Word::literal(key),
                    Term::Index(key) => Word::joined(&self.captured(&context, *key)),
                    _ => Word::default(),
                };
                match key.is_literal() {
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
            let key = format!("{name}.{}", target.first()?.term.constant()?.to_lowercase());
            self.state.set(&key, Some(self.captured(context, *value)));
            self.state.get(&key)?;
        }
        self.state.set(name, Some(vec![Word::computed(TABLE)]));
        Some(())
    }

    /// Gives each parameter the argument that follows its name, or else the next one that follows none.
    fn take_arguments(&mut self, names: &[String]) {
        let Some(arguments) = self.state.get(ARGUMENTS).cloned() else {
            return names.iter().for_each(|name| self.assign_variable(name, None));
        };
        let (mut free, mut unnamed): (Vec<&String>, Vec<&Word>) = (names.iter().collect(), Vec::new());
        let mut words = arguments.iter().peekable();
        while let Some(word) = words.next().filter(|_| self.budget.remains()) {
            let Some(given) = word.text.strip_prefix('-') else {
                unnamed.push(word);
                continue;
            };
            let value = words.next_if(|next| !next.text.starts_with('-'));
            let given = format!("${}", given.to_lowercase());
            let exact = free.iter().position(|name| **name == given);
            if let Some(at) = exact.or_else(|| free.iter().position(|name| name.starts_with(&given))) {
                self.assign_variable(free.remove(at), value.map(|value| vec![value.clone()]));
            }
        }
        for (name, value) in free.into_iter().zip(unnamed) {
            self.assign_variable(name, Some(vec![value.clone()]));
        }
    }
}

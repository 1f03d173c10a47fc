//! Running one element of PowerShell or of cmd: a command, an expression or an assignment.

use std::rc::Rc;

use super::expressions::{Evaluation, is_table};
use super::{Context, Task, Walk};
use crate::budget::{Limit, MAX_ARGUMENTS};
use crate::shell::powershell::{Argument, Element, Invocation, Term, invoke, names_let_through};
use crate::shell::script::{BlockId, Link, RedirectKind, Stage};
use crate::shell::state::ARGUMENTS;
use crate::shell::{Command, Dialect, Origin, Redirection, Role, SCRIPT_BLOCK, Stream, Word, windows};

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
        let piped =
            if evaluation.context.input == Stream::Nothing { Vec::new() } else { evaluation.context.input.values() };
        self.budget.spend(piped.iter().map(Word::size).sum::<usize>().saturating_mul(evaluation.blocks.len()));
        let inner = Context { input: Stream::Nothing, ..evaluation.context };
        let before = self.state.get(ITEM).map(|item| item.to_vec());
        let blocks = evaluation.blocks.into_iter().rev().take_while(|_| self.budget.exceeded().is_none());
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
        let mut is_past_parameters = false;
        while let Some(&token) = evaluation.tokens.peek().filter(|_| self.budget.remains()) {
            if !matches!(token.term, Term::Parameter(..) | Term::Splat(_) | Term::Comma | Term::Redirect(_)) {
                is_past_parameters |= matches!(&token.term, Term::Bare(text) if text == "--");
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
                Term::Parameter(name, has_colon) if std::mem::take(&mut adds) || (is_past_parameters && !has_colon) => {
                    arguments.push(Argument::Values(vec![Word::literal(format!("-{name}"))], false));
                }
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
                        appends: *kind == RedirectKind::Append,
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
        let count = |argument: &Argument| if let Argument::Values(values, _) = argument { values.len() } else { 1 };
        if arguments.iter().map(count).sum::<usize>() > MAX_ARGUMENTS {
            return self.budget.exceed(Limit::Arguments);
        }
        let is_function = self.functions.iter().any(|function| function.name.eq_ignore_ascii_case(&name.text));
        let Invocation { mut words, mut roles, dialect: spoken } =
            invoke(name, &arguments, dialect, is_function, self.start);
        if let ([name, _], [(block, _)]) = (&words[..], &evaluation.blocks[..])
            && name.text == "Where-Object"
            && !roles.is_empty()
            && let Some(names) = names_let_through(&context.script.blocks[*block])
        {
            words[1] = Word::literal("Name");
            roles.extend(names.iter().flat_map(|_| [Role::Parameter, Role::Value]));
            words.extend(names.into_iter().flat_map(|name| [Word::literal("-Like"), Word::literal(name)]));
        }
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
            evaluation.context.input = Stream::of(given);
        }
        self.dispatch(&Context { input, ..context }, command);
    }
}

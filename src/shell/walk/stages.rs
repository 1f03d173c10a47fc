//! Running one stage: expanding its words, showing the command, and entering whatever that runs.

use std::rc::Rc;

use super::{Context, Task, Walk};
use crate::budget::{Limit, MAX_DEPTH};
use crate::shell::expand::Expander;
use crate::shell::script::{Assigned, Assignment, Body, RedirectKind, Spelling, Stage};
use crate::shell::{
    Code, Command, Dialect, Nested, Origin, Redirection, Span, Stream, Word, builtins, parse, powershell,
};

impl<'a> Walk<'a> {
    fn expander<'e>(&'e self, context: &Context<'a>) -> Expander<'e> {
        let Self { state, outputs, start, budget, .. } = self;
        Expander { script: context.script, state, outputs, start: *start, budget }
    }

    pub(super) fn words(&self, context: &Context<'a>, spellings: &[Spelling]) -> Vec<Word> {
        let words = self.expander(context).words(spellings);
        match context.placeholder.as_deref() {
            Some((placeholder, value)) => words.iter().map(|word| word.replacing(placeholder, value)).collect(),
            None => words,
        }
    }

    pub(super) fn stage(&mut self, mut context: Context<'a>, stage: &'a Stage) {
        self.output = Stream::Unknown;
        if let Body::Simple { assignments, words } = &stage.body {
            let words = self.words(&context, words);
            let redirections = self.redirect(&mut context, stage, builtins::prints_nothing(&words));
            let assignments = self.assign(&context, assignments, &words);
            let command = Command { assignments, redirections, ..self.command(&context, &stage.span, words) };
            return self.dispatch(&context, command);
        }
        let redirections = self.redirect(&mut context, stage, false);
        if !redirections.is_empty() {
            self.dispatch(&context, Command { redirections, ..self.command(&context, &stage.span, Vec::new()) });
        }
        match &stage.body {
            // A group that lowering made up has no span, and is no level of its own.
            Body::Group(block) => self.enter(if stage.span.is_empty() { context } else { context.deeper() }, *block),
            Body::Subshell(block) => self.enter_subshell(context, *block),
            Body::Loop { each, body } => self.start_loop(context, each.as_ref(), *body),
            Body::Function { name, body } => self.define(context, name, *body),
            Body::Element(element) => self.element(context, stage, element),
            Body::Test | Body::Simple { .. } => {}
        }
    }

    /// The files that `stage` opens. Its standard input goes into `context`.
    fn redirect(&self, context: &mut Context<'a>, stage: &Stage, is_silent: bool) -> Vec<Redirection> {
        let mut redirections = Vec::new();
        for redirect in &stage.redirects {
            let expander = self.expander(context);
            let writes = matches!(redirect.kind, RedirectKind::Write | RedirectKind::Append);
            let only_empties = is_silent && redirect.kind == RedirectKind::Write;
            if redirect.kind == RedirectKind::Feed {
                context.input = Stream::text(expander.whole(&redirect.word));
            } else if let Some(stream) = expander.piped(&redirect.word) {
                context.input = if writes { context.input.clone() } else { stream };
            } else {
                for file in self.words(context, std::slice::from_ref(&redirect.word)) {
                    if !writes {
                        context.input = Stream::File(Rc::new(file.clone()));
                    }
                    let appends = redirect.kind == RedirectKind::Append;
                    redirections.push(Redirection { file, writes, appends, only_empties });
                }
            }
        }
        redirections
    }

    fn assign(&mut self, context: &Context<'a>, assignments: &[Assignment], words: &[Word]) -> Vec<(String, Word)> {
        let stays = words.first().is_none_or(|name| builtins::declares(&name.text));
        let mut assigned = Vec::new();
        for Assignment { name, value } in assignments {
            let value = match value {
                Assigned::Scalar(spelling) => Some(vec![self.expander(context).whole(spelling)]),
                Assigned::Array(spellings) => Some(self.words(context, spellings)),
                Assigned::Part => None,
            };
            let first = value.as_ref().and_then(|words| words.first().cloned());
            if stays {
                // `${name:=default}` assigns to an empty variable unseen, so an empty value is not followed.
                self.state.set(name, value.filter(|_| first.as_ref().is_some_and(|word| !word.text.is_empty())));
            }
            assigned.push((name.clone(), first.unwrap_or_else(|| Word::computed(format!("${name}")))));
        }
        assigned
    }

    pub(super) fn command(&self, context: &Context<'a>, span: &Span, words: Vec<Word>) -> Command {
        // A name in capitals may have been exported before the script began.
        let is_capitals = |name: &str| name.starts_with(char::is_uppercase) && !name.contains(char::is_lowercase);
        let exported = self.state.variables.iter().filter(|(name, variable)| variable.exported || is_capitals(name));
        let exported = exported.map(|(name, variable)| {
            let value = variable.value.as_ref().and_then(|words| words.first().cloned());
            (name.clone(), value.unwrap_or_else(|| Word::computed(format!("${name}"))))
        });
        let exported: Vec<_> = exported.collect();
        self.budget.spend(size_of::<Command>() + exported.iter().map(|(_, value)| value.size()).sum::<usize>());
        Command {
            words,
            roles: Vec::new(),
            dialect: Dialect::Bash,
            assignments: Vec::new(),
            exported,
            redirections: Vec::new(),
            input: context.input.clone(),
            folders: self.state.folders.clone(),
            host: context.host.clone(),
            span: context.locate(span),
            parent: context.parent,
            script_owner: context.script_owner,
            is_piped: context.forked,
            upstream: context.upstream.clone(),
            relies_from: context.relies_from,
            missing: context.missing.clone(),
            is_function: false,
            forks_itself: false,
        }
    }

    pub(super) fn dispatch(&mut self, context: &Context<'a>, mut command: Command) {
        let name = command.words.first().map_or("", |name| name.text.as_str());
        let is_bash = command.dialect == Dialect::Bash;
        let is_named = |defined: &str| if is_bash { defined == name } else { defined.eq_ignore_ascii_case(name) };
        // Which definition is in force may depend on a condition, so each of them is followed.
        for (index, function) in self.functions.iter().enumerate().filter(|(_, function)| is_named(function.name)) {
            command.is_function = true;
            command.forks_itself |= is_bash && function.running && context.forked && command.words.len() == 1;
            if !function.running {
                self.tasks.push(Task::Call(index, context.clone(), Some(command.words[1..].to_vec())));
            }
        }
        if matches!(name, "break" | "continue" | "return") {
            self.leave_early();
        }
        let apply = if is_bash { builtins::apply } else { powershell::builtins::apply };
        apply(&command, &mut self.state, &mut self.made_folders, self.start);
        let outer = Rc::new(command);
        let sequel = self.visitor.command(Rc::clone(&outer));
        let inner = Context { span: Some(outer.span.clone()), parent: Some(self.commands), ..context.deeper() };
        self.commands += 1;
        self.output = sequel.prints;
        let nested = sequel.runs.into_iter().rev().map(|nested| Task::Nested(inner.clone(), outer.clone(), nested));
        self.tasks.extend(nested);
    }

    pub(super) fn nested(&mut self, mut context: Context<'a>, outer: &Command, nested: Nested) {
        let state = nested.enter(&self.state, outer);
        let before = std::mem::replace(&mut self.state, state);
        if !nested.shares_shell {
            self.tasks.push(Task::Restore(before));
        }
        context.input = nested.input.unwrap_or(context.input);
        context.host = nested.host.map(Rc::from).or(context.host);
        context.placeholder = nested.placeholder.or(context.placeholder);
        if nested.is_project_script {
            context.script_owner = context.parent;
        }
        match nested.code {
            Code::Words(_) if context.depth > MAX_DEPTH => self.budget.exceed(Limit::Depth),
            Code::Words(mut words) => {
                if let Some((placeholder, value)) = context.placeholder.clone().as_deref() {
                    let hides_more = |word: &Word| {
                        word.is_computed() && word.text.contains(placeholder) && word.origin != Origin::Supplied
                    };
                    context.placeholder.take_if(|_| words.iter().any(hides_more));
                    words.iter_mut().for_each(|word| *word = word.replacing(placeholder, value));
                }
                self.budget.spend(words.iter().map(Word::size).sum());
                let command = self.command(&context, &outer.span, words);
                self.dispatch(
                    &context,
                    Command { assignments: nested.assignments, dialect: nested.dialect, ..command },
                );
            }
            Code::Script(code) => {
                // Text with a placeholder in it is still the text that was typed.
                let holds_placeholder =
                    code.origin == Origin::Supplied && code.text.contains("{}") && context.placeholder.is_some();
                if holds_placeholder {
                    context.placeholder = context.placeholder.map(|pair| Rc::new(("{}".to_owned(), pair.1.clone())));
                } else if code.is_computed() {
                    self.visitor.unreadable(outer.span.clone(), "hands a shell code that is computed");
                }
                if let Some(script) = parse(code.text, nested.dialect, context.depth, self.budget) {
                    self.enter_script(Context { script: self.scripts.alloc(script), ..context });
                }
            }
        }
    }
}

//! Following a script as bash would, on a stack of tasks.

use std::rc::Rc;

use typed_arena::Arena;

use super::expand::{Expander, Outputs};
use super::script::{Assigned, Assignment, BlockId, Body, Link, RedirectKind, Script, Spelling, Stage};
use super::state::{ARGUMENTS, Start, State};
use super::{Code, Command, Nested, Origin, Redirection, Span, Stream, Visitor, Word, builtins, parse};
use crate::budget::{Budget, Limit, MAX_DEPTH};
use crate::files::Spot;

/// How many rounds of `for` loops are followed one by one. Later loops are followed for all their items at once.
const MAX_UNROLLED: usize = 128;

/// Shows `visitor` every simple command that `text` would run. It stops early if `budget` runs out.
pub fn walk(text: &str, start: Start, budget: &Budget, visitor: &mut dyn Visitor) {
    let scripts = Arena::new();
    let Some(script) = parse(text.to_owned(), 0, budget) else { return };
    let mut walk = Walk {
        scripts: &scripts,
        start,
        budget,
        visitor,
        tasks: Vec::new(),
        state: State::new(Spot::exact(start.cwd)),
        output: Stream::Nothing,
        outputs: Outputs::new(),
        functions: Vec::new(),
        made_folders: Vec::new(),
        commands: 0,
        unrolled: 0,
    };
    let context = Context {
        script: scripts.alloc(script),
        depth: 0,
        input: Stream::Nothing,
        span: None,
        parent: None,
        script_owner: None,
        host: None,
        placeholder: None,
        forked: false,
    };
    walk.enter_script(context);
    walk.run();
}

/// Where a piece of a script stands.
#[derive(Clone)]
struct Context<'a> {
    script: &'a Script,
    depth: usize,
    input: Stream,
    /// The span of the outermost command, if `script` was found inside one.
    span: Option<Span>,
    parent: Option<usize>,
    script_owner: Option<usize>,
    host: Option<Rc<str>>,
    placeholder: Option<Rc<(String, Word)>>,
    /// Whether a pipe or a substitution has forked the shell since the function that holds this piece was called.
    forked: bool,
}

impl Context<'_> {
    fn deeper(&self) -> Self {
        Self { depth: self.depth + 1, ..self.clone() }
    }

    fn locate(&self, span: &Span) -> Span {
        self.span.as_ref().unwrap_or(span).clone()
    }
}

enum Task<'a> {
    /// Goes on with a block.
    Block(Context<'a>, Progress<'a>),
    /// Runs a stage whose substitutions have run.
    Stage(Context<'a>, &'a Stage),
    /// Runs a substitution.
    Substitute(Context<'a>, BlockId),
    /// Keeps what a substitution printed.
    Capture(&'a Script, BlockId),
    /// Runs what a command handed back.
    Nested(Context<'a>, Rc<Command>, Nested),
    /// Leaves a subshell.
    Restore(State),
    /// Starts a loop's next round.
    Round(Context<'a>, Round<'a>),
    /// Runs a function.
    Call(usize, Context<'a>, Option<Vec<Word>>),
    /// Leaves a function.
    Return(usize, State),
}

/// How far a block has come.
#[derive(Default)]
struct Progress<'a> {
    stages: &'a [Stage],
    next: usize,
    /// The states that skip to the next `&&`, and to the next `||`.
    succeeded: Option<State>,
    failed: Option<State>,
}

struct Round<'a> {
    body: BlockId,
    variable: Option<&'a str>,
    /// The items still to come, last first.
    items: Vec<Word>,
    /// Whether the last item is repeated until the state no longer changes.
    repeats: bool,
    /// What holds before every round so far, and wherever one was left early.
    known: State,
    /// `known` when the last round began.
    began: Option<State>,
}

struct Function<'a> {
    name: &'a str,
    body: BlockId,
    context: Context<'a>,
    called: bool,
    running: bool,
}

struct Walk<'a> {
    scripts: &'a Arena<Script>,
    start: Start<'a>,
    budget: &'a Budget,
    visitor: &'a mut dyn Visitor,
    tasks: Vec<Task<'a>>,
    state: State,
    /// What the last stage printed.
    output: Stream,
    outputs: Outputs,
    functions: Vec<Function<'a>>,
    made_folders: Vec<Spot>,
    commands: usize,
    unrolled: usize,
}

impl<'a> Walk<'a> {
    fn run(&mut self) {
        let mut checked_functions = 0;
        while self.budget.remains() {
            match self.tasks.pop() {
                Some(task) => self.perform(task),
                // A function that no command names may still be called by a computed name, or by bash itself.
                None if checked_functions < self.functions.len() => {
                    let function = &self.functions[checked_functions];
                    if !function.called {
                        self.tasks.push(Task::Call(checked_functions, function.context.clone(), None));
                    }
                    checked_functions += 1;
                }
                None => break,
            }
        }
    }

    fn perform(&mut self, task: Task<'a>) {
        match task {
            Task::Block(context, progress) => self.advance(context, progress),
            Task::Stage(context, stage) => self.stage(context, stage),
            Task::Substitute(context, block) => {
                self.tasks.push(Task::Capture(context.script, block));
                self.enter_subshell(Context { forked: true, ..context }, block);
            }
            Task::Capture(script, block) => drop(self.outputs.insert((script, block), self.output.clone())),
            Task::Nested(context, outer, nested) => self.nested(context, &outer, nested),
            Task::Restore(state) => self.state = state,
            Task::Round(context, round) => self.round(context, round),
            Task::Call(function, caller, arguments) => self.call(function, caller, arguments),
            Task::Return(function, before) => {
                self.functions[function].running = false;
                self.state.merge(&before);
                self.state.set(ARGUMENTS, before.get(ARGUMENTS).map(|arguments| arguments.to_vec()));
                self.output = Stream::Unknown;
            }
        }
    }

    fn enter_script(&mut self, context: Context<'a>) {
        if let Some(doubt) = &context.script.doubt {
            self.visitor.unreadable(context.locate(doubt), "does not parse");
        }
        self.enter(context, 0);
    }

    fn enter(&mut self, context: Context<'a>, block: BlockId) {
        if context.depth > MAX_DEPTH {
            self.budget.exceed(Limit::Depth);
        }
        let progress = Progress { stages: &context.script.blocks[block], ..Progress::default() };
        self.tasks.push(Task::Block(context, progress));
    }

    fn enter_subshell(&mut self, context: Context<'a>, block: BlockId) {
        self.tasks.push(Task::Restore(self.state.clone()));
        self.enter(context.deeper(), block);
    }

    fn advance(&mut self, context: Context<'a>, mut progress: Progress<'a>) {
        let (stages, index) = (progress.stages, progress.next);
        if stages[..index].last().is_some_and(|stage| stage.negated) {
            self.state.settle();
        }
        let Some(stage) = stages.get(index) else {
            self.follow(Link::Then, &mut progress);
            if stages.iter().skip(1).any(|stage| stage.link != Link::Pipe) || stages.is_empty() {
                self.output = Stream::Unknown;
            }
            return;
        };
        self.follow(stage.link, &mut progress);
        if stage.link == Link::Then {
            self.state.settle();
        }
        let mut inner = context.clone();
        progress.next += 1;
        self.tasks.push(Task::Block(context, progress));
        if stage.link == Link::Pipe {
            inner.input = std::mem::take(&mut self.output);
        }
        if stage.link == Link::Pipe || stages.get(index + 1).is_some_and(|next| next.link == Link::Pipe) {
            inner.forked = true;
            self.tasks.push(Task::Restore(self.state.clone()));
        }
        let substitutions = stage.substitutions.iter().rev().map(|&block| Task::Substitute(inner.clone(), block));
        self.tasks.extend(std::iter::once(Task::Stage(inner.clone(), stage)).chain(substitutions));
    }

    /// Moves the state across an operator, setting aside the state that skips the next stage.
    fn follow(&mut self, link: Link, progress: &mut Progress) {
        let set_aside = |slot: &mut Option<State>, state: State| match slot {
            Some(earlier) => earlier.merge(&state),
            None => *slot = Some(state),
        };
        let arriving = match link {
            Link::Pipe => return,
            Link::Then => [progress.succeeded.take(), progress.failed.take()],
            Link::And => {
                set_aside(&mut progress.failed, self.state.failed());
                self.state = self.state.succeeded();
                [progress.succeeded.take(), None]
            }
            Link::Or => {
                set_aside(&mut progress.succeeded, self.state.succeeded());
                self.state = self.state.failed();
                [progress.failed.take(), None]
            }
        };
        arriving.iter().flatten().for_each(|state| self.state.merge(state));
    }

    fn expander<'e>(&'e self, context: &Context<'a>) -> Expander<'e> {
        let Self { state, outputs, start, budget, .. } = self;
        Expander { script: context.script, state, outputs, start: *start, budget }
    }

    fn words(&self, context: &Context<'a>, spellings: &[Spelling]) -> Vec<Word> {
        let words = self.expander(context).words(spellings);
        match context.placeholder.as_deref() {
            Some((placeholder, value)) => words.iter().map(|word| word.replacing(placeholder, value)).collect(),
            None => words,
        }
    }

    fn stage(&mut self, mut context: Context<'a>, stage: &'a Stage) {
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
            Body::Function { name, body } => {
                let is_this = |known: &Function| std::ptr::eq(known.name, name.as_str());
                if !self.functions.iter().any(is_this) {
                    self.functions.push(Function { name, body: *body, context, called: false, running: false });
                }
            }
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
                    redirections.push(Redirection { file, writes, only_empties });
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

    fn command(&self, context: &Context<'a>, span: &Span, words: Vec<Word>) -> Command {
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
            is_function: false,
            forks_itself: false,
        }
    }

    fn dispatch(&mut self, context: &Context<'a>, mut command: Command) {
        let name = command.words.first().map_or("", |name| name.text.as_str());
        // Which definition is in force may depend on a condition, so each of them is followed.
        for (index, function) in self.functions.iter().enumerate().filter(|(_, function)| function.name == name) {
            command.is_function = true;
            command.forks_itself |= function.running && context.forked && command.words.len() == 1;
            if !function.running {
                self.tasks.push(Task::Call(index, context.clone(), Some(command.words[1..].to_vec())));
            }
        }
        if matches!(name, "break" | "continue" | "return") {
            self.leave_early();
        }
        builtins::apply(&command, &mut self.state, &mut self.made_folders, self.start);
        let outer = Rc::new(command);
        let sequel = self.visitor.command(Rc::clone(&outer));
        let inner = Context { span: Some(outer.span.clone()), parent: Some(self.commands), ..context.deeper() };
        self.commands += 1;
        self.output = sequel.prints;
        let nested = sequel.runs.into_iter().rev().map(|nested| Task::Nested(inner.clone(), outer.clone(), nested));
        self.tasks.extend(nested);
    }

    /// Lets the present state reach the end of every loop and function that is under way.
    fn leave_early(&mut self) {
        for task in &mut self.tasks {
            if let Task::Round(_, Round { known: end, .. }) | Task::Return(_, end) = task {
                let arguments = end.get(ARGUMENTS).map(|arguments| arguments.to_vec());
                end.merge(&self.state);
                end.set(ARGUMENTS, arguments);
            }
        }
    }

    fn nested(&mut self, mut context: Context<'a>, outer: &Command, nested: Nested) {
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
                self.dispatch(&context, Command { assignments: nested.assignments, ..command });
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
                if let Some(script) = parse(code.text, context.depth, self.budget) {
                    self.enter_script(Context { script: self.scripts.alloc(script), ..context });
                }
            }
        }
    }

    fn call(&mut self, index: usize, caller: Context<'a>, arguments: Option<Vec<Word>>) {
        let function = &mut self.functions[index];
        (function.called, function.running) = (true, true);
        let Context { script, span, .. } = function.context.clone();
        let body = function.body;
        self.tasks.push(Task::Return(index, self.state.clone()));
        self.state.set(ARGUMENTS, arguments);
        self.enter(Context { script, span, forked: false, ..caller.deeper() }, body);
    }

    fn start_loop(&mut self, context: Context<'a>, each: Option<&'a (String, Vec<Spelling>)>, body: BlockId) {
        let mut items = each.map(|(_, items)| self.words(&context, items)).unwrap_or_default();
        let variable = each.map(|(variable, _)| variable.as_str());
        let repeats =
            items.is_empty() || !items.iter().all(Word::is_literal) || self.unrolled + items.len() > MAX_UNROLLED;
        if !repeats {
            self.unrolled += items.len();
            items.reverse();
        } else if let Some(variable) = variable.filter(|_| items.len() != 1 || items[0].origin != Origin::Wildcard) {
            let patterns = items.iter().flat_map(Word::patterns).collect();
            items = vec![Word::like(format!("${variable}"), Origin::Supplied, patterns)];
        }
        let round = Round { body, variable, items, repeats, known: self.state.clone(), began: None };
        self.tasks.push(Task::Round(context, round));
    }

    fn round(&mut self, context: Context<'a>, mut round: Round<'a>) {
        self.state.settle();
        let left_early = round.began.as_ref().is_some_and(|began| *began != round.known);
        round.known.merge(&self.state);
        let done = if round.repeats { round.began.as_ref() == Some(&round.known) } else { round.items.is_empty() };
        if round.repeats || left_early || done {
            self.state = round.known.clone();
        }
        self.output = Stream::Unknown;
        if done {
            return;
        }
        round.began = Some(round.known.clone());
        let item = if round.repeats { round.items.last().cloned() } else { round.items.pop() };
        if let Some(variable) = round.variable {
            self.state.set(variable, item.map(|item| vec![item]));
        }
        let body = round.body;
        self.tasks.push(Task::Round(context.clone(), round));
        self.enter(context.deeper(), body);
    }
}

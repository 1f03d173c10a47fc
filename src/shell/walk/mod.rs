//! Following a script as its shell would, on a stack of tasks.

mod assignments;
mod conditions;
mod elements;
mod expressions;
mod repeats;
mod stages;

use std::collections::BTreeSet;
use std::ops::Range;
use std::rc::Rc;

use repeats::{Function, Round};
use typed_arena::Arena;

use super::expand::Outputs;
use super::script::{BlockId, Link, Script, Stage};
use super::state::{ARGUMENTS, Start, State};
use super::{Command, Dialect, Nested, Span, Stream, Visitor, Word, parse};
use crate::budget::{Budget, Limit, MAX_DEPTH};
use crate::files::Spot;

/// Shows `visitor` every simple command that `text` would run. It stops early if `budget` runs out.
pub fn walk(text: &str, dialect: Dialect, start: Start, budget: &Budget, visitor: &mut dyn Visitor) {
    let scripts = Arena::new();
    let Some(script) = parse(text.to_owned(), dialect, 0, budget) else { return };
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
        stored_blocks: BTreeSet::new(),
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
        upstream: 0..0,
        relies_from: 0,
        missing: None,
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
    upstream: Range<usize>,
    relies_from: usize,
    missing: Option<Rc<str>>,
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
    /// Runs a script block for each of these items.
    Each(Context<'a>, BlockId, Vec<Word>),
    /// Goes on after a script block, with the `$_` and the output from before it.
    Resume(Option<Vec<Word>>, Stream),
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
    /// The first command of the present pipeline, and of the present run of `&&` if that began in this block.
    pipeline: usize,
    chain: Option<usize>,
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
    /// The script blocks that were put into variables, each with its script and the variable.
    stored_blocks: BTreeSet<(*const Script, &'a str, BlockId)>,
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
                match context.script.dialect {
                    Dialect::PowerShell => self.enter(Context { forked: true, ..context.deeper() }, block),
                    _ => self.enter_subshell(Context { forked: true, ..context }, block),
                }
            }
            Task::Capture(script, block) => drop(self.outputs.insert((script, block), self.output.clone())),
            Task::Nested(context, outer, nested) => self.nested(context, &outer, nested),
            Task::Restore(state) => self.state = state,
            Task::Round(context, round) => self.round(context, round),
            Task::Each(context, block, items) => self.each(context, block, items),
            Task::Resume(item, output) => {
                self.state.set(elements::ITEM, item);
                self.output = output;
            }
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
            self.state.cannot_fail = false;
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
        self.state.cannot_fail = false;
        let mut inner = context.clone();
        match stage.link {
            Link::Pipe => inner.upstream = progress.pipeline..self.commands,
            _ => progress.pipeline = self.commands,
        }
        let follows_or = stages[..index].last().is_some_and(|previous| previous.link == Link::Or);
        if stage.link == Link::Or || follows_or || (stage.link == Link::Then && index > 0) {
            progress.chain = Some(self.commands);
        }
        inner.relies_from = progress.chain.unwrap_or(inner.relies_from);
        inner.missing = conditions::missing_file(context.script, &stages[..=index]).map(Rc::from).or(inner.missing);
        progress.next += 1;
        self.tasks.push(Task::Block(context, progress));
        if stage.link == Link::Pipe {
            inner.input = std::mem::take(&mut self.output);
        }
        if stage.link == Link::Pipe || stages.get(index + 1).is_some_and(|next| next.link == Link::Pipe) {
            inner.forked = true;
            // PowerShell runs a whole pipeline in one process.
            if inner.script.dialect != Dialect::PowerShell {
                self.tasks.push(Task::Restore(self.state.clone()));
            }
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
}

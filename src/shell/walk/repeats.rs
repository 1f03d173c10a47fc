//! Loops and functions, whose bodies run any number of times.

use super::{Context, Task, Walk};
use crate::shell::script::{BlockId, Spelling};
use crate::shell::state::{ARGUMENTS, State};
use crate::shell::{Dialect, Origin, Stream, Word};

/// How many rounds of `for` loops are followed one by one. Later loops are followed for all their items at once.
const MAX_UNROLLED: usize = 128;

pub(super) struct Round<'a> {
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

pub(super) struct Function<'a> {
    pub name: &'a str,
    body: BlockId,
    pub context: Context<'a>,
    pub called: bool,
    pub running: bool,
}

impl<'a> Walk<'a> {
    pub(super) fn define(&mut self, context: Context<'a>, name: &'a str, body: BlockId) {
        if !self.functions.iter().any(|known| std::ptr::eq(known.name, name)) {
            self.functions.push(Function { name, body, context, called: false, running: false });
        }
    }

    /// Lets the present state reach the end of every loop and function that is under way.
    pub(super) fn leave_early(&mut self) {
        for task in &mut self.tasks {
            if let Task::Round(_, Round { known: end, .. }) | Task::Return(_, end) = task {
                let arguments = end.get(ARGUMENTS).map(|arguments| arguments.to_vec());
                end.merge(&self.state);
                end.set(ARGUMENTS, arguments);
            }
        }
    }

    pub(super) fn call(&mut self, index: usize, caller: Context<'a>, arguments: Option<Vec<Word>>) {
        let function = &mut self.functions[index];
        (function.called, function.running) = (true, true);
        let Context { script, span, .. } = function.context.clone();
        let body = function.body;
        self.tasks.push(Task::Return(index, self.state.clone()));
        self.state.set(ARGUMENTS, arguments);
        self.enter(Context { script, span, forked: false, ..caller.deeper() }, body);
    }

    pub(super) fn start_loop(
        &mut self,
        context: Context<'a>,
        each: Option<&'a (String, Vec<Spelling>)>,
        body: BlockId,
    ) {
        let items = each.map(|(variable, items)| match context.script.dialect {
            Dialect::PowerShell => self.state.get(variable).map(|items| items.to_vec()).unwrap_or_default(),
            _ => self.words(&context, items),
        });
        self.repeat(context, each.map(|(variable, _)| variable.as_str()), items.unwrap_or_default(), body);
    }

    /// Runs `body` with each of `items` in `variable`.
    pub(super) fn repeat(
        &mut self,
        context: Context<'a>,
        variable: Option<&'a str>,
        mut items: Vec<Word>,
        body: BlockId,
    ) {
        let repeats =
            items.is_empty() || !items.iter().all(Word::is_literal) || self.unrolled + items.len() > MAX_UNROLLED;
        if !repeats {
            self.unrolled += items.len();
            items.reverse();
        } else if let Some(variable) = variable.filter(|_| items.len() != 1 || items[0].origin != Origin::Wildcard) {
            let patterns = items.iter().flat_map(Word::patterns).collect();
            let mut item = Word::like(format!("${}", variable.trim_start_matches('$')), Origin::Supplied, patterns);
            item.may_split = items.iter().any(|it| it.may_split);
            items = vec![item];
        }
        let round = Round { body, variable, items, repeats, known: self.state.clone(), began: None };
        self.tasks.push(Task::Round(context, round));
    }

    pub(super) fn round(&mut self, context: Context<'a>, mut round: Round<'a>) {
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
